"""Where to end a suggestion, by the keys that it is expected to save."""

from collections.abc import Sequence
from typing import NamedTuple

TAKING = 1.2  # In keys: one to take an offer, and a little for having to read another.


class Stop(NamedTuple):
    end: int  # In the text that is offered.
    chance: float  # That all up to there is right.
    keys: float  # That typing it would take.


def best(stops: Sequence[Stop], allowed: Sequence[Stop]) -> Stop:
    """A short offer risks less, and what it leaves is offered again, for one more key. `stops` are in order."""
    onward: dict[Stop, float] = {}
    for start in reversed(stops):
        gains = (
            stop.chance / start.chance * (stop.keys - start.keys - TAKING + later) for stop, later in onward.items()
        )
        onward[start] = max([0, *gains])
    return max(reversed(allowed), key=lambda stop: stop.chance * max(stop.keys - TAKING + onward[stop], 0.01))
