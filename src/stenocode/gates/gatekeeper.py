"""The language server's side of the gates: it decides on each request and records what came of it.

    event = keeper.begin("suggest", before, after, "python", model=engine.version, pause_ms=120)
    if keeper.trigger(event):
        candidate = engine.suggest(before, language="python", after=after, threshold=0)
        if keeper.filter(event, candidate, latency_ms):
            ...  # Show it, and later:
            keeper.finish(event, "accepted", inserted_chars=len(candidate.text))

A trigger or filter that says no has finished the event itself. Call everything from one thread.
"""

import hashlib
import json
import random
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Protocol

from stenocode.gates import features
from stenocode.gates.gate import PLAIN, Champion, Gate
from stenocode.gates.leaning import Leaning
from stenocode.telemetry import consent, events, shapes
from stenocode.telemetry.events import Event, Kind, Outcome, Stop

EXPLORE_PROBABILITY = 0.03
_PRIOR_BYTES = 1 << 20
_RECALLED = 600
_STAGES = "trigger", "filter"
_MOST_OPEN = 64  # Requests that wait for an outcome. Past this, the oldest is closed as unknown.


class Scored(Protocol):
    @property
    def text(self) -> str: ...
    @property
    def probability(self) -> float: ...


@dataclass(frozen=True)
class _Open:
    event: Event
    gate: Gate
    values: features.Features
    keeps_code: bool


def arm(experiment: str, user: str) -> str:
    """The same for a person on every request, and drawn afresh for each experiment."""
    return "treatment" if hashlib.sha256(f"{experiment}:{user}".encode()).digest()[0] & 1 else "control"


def _earlier(user: str) -> list[Event]:
    """This person's requests for suggestions, in the newest megabyte of their events. The oldest first."""
    found, budget = [], _PRIOR_BYTES
    with suppress(OSError):
        for path in sorted(events.folder().glob("*.jsonl"), reverse=True)[:20]:
            with path.open("rb") as file:
                file.seek(max(0, path.stat().st_size - budget))
                tail = file.read(budget)
            budget -= len(tail)
            for line in tail.splitlines():
                with suppress(ValueError, KeyError, TypeError):
                    record = json.loads(line)
                    if record["user"] == user and record["kind"] == "suggest":
                        found.append(Event(**{name: record[name] for name in record.keys() & Event.__slots__}))
    return sorted(found, key=lambda event: str(event.ended_us).zfill(20))


class Gatekeeper:
    """One editor's gates and telemetry. `clock` gives Unix seconds; `gates` is "champion", "threshold" or "none"."""

    def __init__(
        self,
        clock: Callable[[], float] = time.time,
        *,
        record: bool = True,
        adapts: bool = True,
        gates: str = "champion",
        simulated_user: str | None = None,
    ) -> None:
        self.record = record  # An editor's own off switch. It cannot switch on what `steno telemetry off` has stopped.
        self.gates, self.adapts = gates, adapts
        self._clock = clock
        self._typist = simulated_user
        self._champion = Champion()
        self._random = random.Random(self._typist)
        self._writer = events.Writer()
        self._stamp_us = self._seq = self._typed = 0
        self._open: dict[int, _Open] = {}
        self._last_shown = ""
        self._user: str | None = None
        self._identify()

    def typed(self, characters: int) -> None:
        """Count characters typed by hand: not pasted, and not inserted by us."""
        self._typed += characters

    def begin(
        self, kind: Kind, before: str, after: str, language: str, *, model: str, private: bool = False, **known: Any
    ) -> Event:
        """Open a request. `known` are fields of Event. A `private` (ignored) file never has its code kept."""
        choice = self._identify()
        event = Event(kind, language, caret_offset=len(before), document_chars=len(before) + len(after), **known)
        # A personal model is named after its repository.
        event.model = f"steno-repo/{model.rpartition('/')[2]}" if model.startswith("steno-repo") else model
        gate = self._start(event)
        shapes.describe_caret(event, before, after)
        if keeps_code := choice.enabled and choice.context and not private:
            event.context = events.kept_text(before)
        if kind == "suggest" and not event.explicit:
            event.explore_probability = EXPLORE_PROBABILITY if choice.enabled else 0
            event.explored = self._random.random() < event.explore_probability
        if len(self._open) >= _MOST_OPEN:
            self.finish(next(iter(self._open.values())).event, "unknown")
        self._open[event.seq] = _Open(event, gate, self._history.at_request(event), keeps_code)
        return event

    def trigger(self, event: Event) -> bool:
        """Whether to run the model."""
        request = self._open.get(event.seq)
        if (
            request
            and not event.explicit
            and not request.gate.triggers(request.values, self._shift("trigger", request))
        ):
            event.gated_by = "trigger"
            if not event.explored:
                self.drop(event, "trigger")
        return event.seq in self._open

    def result(self, event: Event, candidate: Scored | None, latency_ms: float) -> None:
        """Record the model's best answer. `filter` does this for suggestions."""
        event.generated, event.latency_ms = True, round(latency_ms, 1)
        if candidate is not None:
            event.probability = round(float(candidate.probability), 5)
            shapes.describe_suggestion(event, candidate.text)
            if (request := self._open.get(event.seq)) and request.keeps_code:
                event.suggestion = events.kept_text(candidate.text)

    def filter(
        self,
        event: Event,
        candidate: Scored | None,
        latency_ms: float,
        *,
        broken: bool = False,
        is_preview: bool = False,
    ) -> bool:
        """Whether to show the result. `broken` says that a hard rule has refused it.

        Of a preview, the candidate has as many of its last characters as it adds to the line.
        """
        if (request := self._open.get(event.seq)) is None:
            return False
        self.result(event, candidate, latency_ms)
        if candidate is None or broken:
            self.drop(event, "empty" if candidate is None else "rule")
            return False
        event.suggestion_start = events.PREVIEW if is_preview else event.suggestion_start
        event.is_repeat = bool(self._last_shown) and self._last_shown.endswith(candidate.text)
        request.values.update(features.of_result(event))
        if not event.explicit and not request.gate.shows(request.values, self._shift("filter", request)):
            event.gated_by = event.gated_by or "filter"
            if not event.explored:
                self.drop(event, "filter")
                return False
        self._last_shown = candidate.text
        return True

    def drop(self, event: Event, reason: Stop) -> None:
        """Finish a request that showed nothing, such as a "stale" one."""
        event.stopped_by = reason
        self.finish(event, "hidden" if event.suggestion_chars else "not_generated")

    def finish(
        self, event: Event, outcome: Outcome, inserted_chars: int = 0, repaired: Sequence[tuple[str, str]] = ()
    ) -> None:
        """Record the outcome, once. `repaired` has (typed, expanded) for each word that the person then changed."""
        choice = self._identify()
        if (request := self._open.pop(event.seq, None)) is None or event.session != self._session:
            return
        event.outcome, event.inserted_chars, event.ended_us = outcome, inserted_chars, self._stamp()
        self._history.add(event)
        self._adapt(event, request.gate, request.values)
        if not (keeps_code := request.keeps_code and choice.context):
            event.context = event.suggestion = None
        event.repaired = [shapes.describe_repair(*pair, event.language, keeps_code) for pair in repaired] or None
        if choice.enabled:
            self._writer.write(event)

    def close(self) -> None:
        """Record what is still open, and the characters typed since the last request."""
        if self._typed:
            self._identify()
            event = Event("typing")
            gate = self._start(event)
            self._open[event.seq] = _Open(event, gate, {}, keeps_code=False)
        for request in list(self._open.values()):
            self.finish(request.event, "unknown")

    def _identify(self) -> consent.Consent:
        """Follow the switches, and start afresh when `steno telemetry delete` has taken the user id."""
        choice, user = consent.current(), ""
        if self.record and choice.enabled:
            with suppress(OSError):
                user = self._typist or consent.user_id()
        if user != self._user:
            self._user, self._session, self._history, self._typed = user, consent.random_id(), features.History(), 0
            self._recall(_earlier(user) if user and not self._typist else [])
        return choice if user else consent.Consent(enabled=False)

    def _recall(self, earlier: list[Event]) -> None:
        """Go on from what this person did before, as today's gate sees it."""
        outcomes: list[str] = [event.outcome for event in earlier]
        self._prior = sum(map(outcomes.count, events.SHOWN)), sum(map(outcomes.count, events.ACCEPTED))
        self._leanings, histories = (
            {stage: Leaning() for stage in _STAGES},
            defaultdict[str, features.History](features.History),
        )
        for event in earlier[-_RECALLED:]:
            with suppress(TypeError, ValueError):  # A line that was damaged.
                values = histories[event.session].at_request(event) | features.of_result(event)
                self._adapt(event, self._champion.current(), values)
                histories[event.session].add(event)

    def _adapt(self, event: Event, gate: Gate, values: features.Features) -> None:
        if event.kind == "suggest" and not event.explicit and event.generated and event.outcome != "unknown":
            accepted, asked = event.outcome in events.ACCEPTED, {name: values[name] for name in features.TRIGGER}
            if gate.scorers and event.stopped_by != "stale":
                self._leanings["trigger"].add(asked, gate.score("trigger", asked), accepted)
            if event.outcome in events.SHOWN:
                self._leanings["filter"].add(values, gate.score("filter", values), accepted)

    def _shift(self, stage: str, request: _Open) -> float:
        return self._leanings[stage].shift(request.values) if self.adapts and self.gates not in PLAIN else 0

    def _start(self, event: Event) -> Gate:
        """Fill in who and when, and return the gate for this person."""
        self._seq += 1
        event.user, event.session, event.seq, event.at_us = self._user or "", self._session, self._seq, self._stamp()
        event.simulated, (event.prior_shown, event.prior_accepted) = bool(self._typist), self._prior
        event.typed_chars, self._typed = self._typed, 0
        gate = PLAIN.get(self.gates) or self._champion.current()
        event.gate, event.arm = gate.name, arm(gate.name, event.user) if gate.on_trial else None
        return PLAIN["threshold"] if event.arm == "control" else gate

    def _stamp(self) -> int:
        """Strictly rising times, from which training can tell exactly which outcomes a request had seen."""
        self._stamp_us = max(self._stamp_us + 1, int(self._clock() * 1_000_000))
        return self._stamp_us
