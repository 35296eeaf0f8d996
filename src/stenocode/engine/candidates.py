"""What the engine answers with."""

from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Doubt:
    """`text` is the candidate's text from `start` to `end`. The alternatives to it come likeliest first."""

    start: int
    end: int
    text: str
    alternatives: tuple[str, ...]
    probability: float | None = field(default=None, compare=False)  # Of a word: the chance that it is right.


@dataclass(frozen=True)
class Candidate:
    text: str
    probability: float
    doubts: tuple[Doubt, ...] = ()  # Of an expansion or a preview: the places that may be wrong.

    def without_start(self, size: int, ending: str = "") -> "Candidate":
        doubts = tuple(replace(each, start=each.start - size, end=each.end - size) for each in self.doubts)
        return Candidate(self.text[size:] + ending, self.probability, doubts)
