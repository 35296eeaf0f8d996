"""The gates' features as the server computes them. sql/features.sql computes the same values for training."""

import math
from collections import deque
from typing import TypeAlias

from stenocode.telemetry.events import ACCEPTED, SHOWN, Event

Features: TypeAlias = dict[str, float | str | None]

_REQUEST_CATEGORIES = "language", "scope", "previous_token", "follows", "line_above", "last_action", "previous_action"
_RESULT_CATEGORIES = "suggestion_start", "suggestion_end"
_AT_REQUEST = (
    *_REQUEST_CATEGORIES,
    *("line_chars", "indent_chars", "word_chars", "caret_offset", "chars_per_second", "pause_ms", "recent_deletes"),
)
_OF_RESULT = (
    *_RESULT_CATEGORIES,
    *("suggestion_chars", "suggestion_tokens", "suggestion_lines", "probability", "latency_ms", "is_repeat"),
)
_HISTORY = (
    *("accept_rate", "recent_accept_rate", "misses_in_a_row", "since_accept_ms"),
    *("last_outcome", "last_probability", "since_outcome_ms", "caret_moved", "document_grew"),
)
TRIGGER = (*_AT_REQUEST, "chars_below", *_HISTORY)
FILTER = (*TRIGGER, *_OF_RESULT, "mean_logprob", "logprob_margin", "total_logprob")
CATEGORICAL = frozenset((*_REQUEST_CATEGORIES, *_RESULT_CATEGORIES, "last_outcome"))


def _minus(left: int | None, right: int | None) -> int | None:
    return None if left is None or right is None else left - right


class History:
    """What became of the suggestions shown so far in one editor."""

    def __init__(self) -> None:
        self._shown = self._accepted = self._misses = 0
        self._recent: deque[bool] = deque(maxlen=8)
        self._accepted_us: int | None = None
        self._last: Event | None = None

    def add(self, event: Event) -> None:
        if event.kind != "suggest" or event.outcome not in SHOWN:
            return
        accepted = event.outcome in ACCEPTED
        self._shown += 1
        self._accepted += accepted
        self._misses = 0 if accepted else self._misses + 1
        self._recent.append(accepted)
        self._accepted_us = event.ended_us if accepted else self._accepted_us
        self._last = event

    def at_request(self, event: Event) -> Features:
        """The trigger's features."""
        values: Features = dict.fromkeys(_HISTORY) | {name: getattr(event, name) for name in _AT_REQUEST}
        values["chars_below"] = _minus(event.document_chars, event.caret_offset)
        values["accept_rate"] = (event.prior_accepted + self._accepted + 3) / (event.prior_shown + self._shown + 10)
        if last := self._last:
            values["recent_accept_rate"] = sum(self._recent) / len(self._recent)
            values["misses_in_a_row"] = self._misses
            values["last_outcome"], values["last_probability"] = last.outcome, last.probability
            values["since_outcome_ms"] = (event.at_us - last.ended_us) // 1000
            values["caret_moved"] = _minus(event.caret_offset, last.caret_offset)
            values["document_grew"] = _minus(event.document_chars, last.document_chars)
        if self._accepted_us is not None:
            values["since_accept_ms"] = (event.at_us - self._accepted_us) // 1000
        return values


def of_result(event: Event) -> Features:
    """What the filter sees beyond the trigger's features."""
    values: Features = {name: getattr(event, name) for name in _OF_RESULT}
    total = math.log(max(event.probability or 0, 1e-9))
    mean = total / max(event.suggestion_tokens or 0, 1)
    return values | {"total_logprob": total, "mean_logprob": mean, "logprob_margin": None}  # Other tools log a margin.
