"""How one person differs from those that a gate was fitted on, learned from each outcome as it comes."""

import math

import numpy as np

from stenocode.engine.arrays import Floats
from stenocode.gates.features import Features
from stenocode.telemetry.events import PREVIEW

_MOST = 1.2  # In log odds, so that a sure suggestion is still shown to someone who has taken none lately.
_RATE, _FORGETTING = 0.03, 0.002
_SHORT_CHARS = 3
_TRAITS = 7


def _traits(values: Features) -> Floats:
    """Those of the result are 0 before there is one."""
    size, lines = values.get("suggestion_chars"), values.get("suggestion_lines")
    of_request = True, values["scope"] in ("string", "comment"), bool(values["word_chars"]), not values["line_chars"]
    of_result = values.get("suggestion_start") == PREVIEW, lines not in (None, 1), size in range(_SHORT_CHARS)
    return np.array([*of_request, *of_result], np.float32)


class Leaning:
    """A logistic regression on top of a gate's score. It starts at nothing, and goes back to that unless upheld."""

    def __init__(self) -> None:
        self._weights = np.zeros(_TRAITS, np.float32)

    def shift(self, values: Features) -> float:
        return min(max(float(self._weights @ _traits(values)), -_MOST), _MOST)

    def add(self, values: Features, score: float, accepted: bool) -> None:
        """`score` is the gate's own log odds of acceptance."""
        expected = 1 / (1 + math.exp(-min(max(score + self.shift(values), -20), 20)))
        step = _RATE * (accepted - expected) * _traits(values) - _FORGETTING * self._weights
        self._weights = np.clip(self._weights + step, -_MOST, _MOST).astype(np.float32)
