"""What followed the latest text where it stood before. Unlike the counts, this knows strings, numbers and comments."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from stenocode.engine.retrieval import passages
from stenocode.engine.retrieval.index import names, unindented
from stenocode.engine.retrieval.passages import Source
from stenocode.engine.suggestion import units
from stenocode.engine.suggestion.units import Spot

SCOPES = ("near", "far", "checkout")
_LENGTHS = (0, 1, 2, 3, 5, 8, 13, 21)  # Of the text that is looked for, in units.
_LOOKED_AT, _KEPT = 40, 10  # Places, for each length.
_NEAREST_WEIGHT = 1.5
_LATEST_CHARS, _GUESSED_CHARS = 240, 40


@dataclass
class Seen:
    """In one scope, by token."""

    chances: dict[str, float] = field(default_factory=dict)
    lengths: dict[str, int] = field(default_factory=dict)  # Of the longest text that it followed.
    texts: dict[str, str] = field(default_factory=dict)  # From its spaces on, at the nearest such place.
    places: int = 0  # Of the longest text that was found.


class Repeats:
    def __init__(self, above: str, below: str, far: str, checkout: Source | None) -> None:
        """`far` is unindented."""
        self._above, self._below, self._far = unindented(f"\n{above}"), unindented(f"\n{below}\0"), far
        self._checkout, self._uses = checkout, dict[tuple[int, ...], str]()

    def seen(self, spot: Spot) -> list[Seen]:
        written = unindented(self._above[-1:] + spot.stem)[1:]
        latest, unit = (self._above[-_LATEST_CHARS:] + written)[-_LATEST_CHARS:], units.pattern(spot.cursor.language)
        starts = [len(latest), *reversed([each.start(1) for each in unit.finditer(latest)])]
        stems = [latest[starts[length] :] for length in _LENGTHS if length < len(starts)]
        texts = self._below + self._above + written, self._far, self._used(latest)
        return [_seen(text, stems, spot) for text in texts]

    def _used(self, latest: str) -> str:
        """The checkout's lines that have the latest names."""
        if self._checkout is None:
            return ""
        key = tuple(names(latest[latest.rfind("\n", 0, -1) + 1 :])[-6:])
        if key not in self._uses:
            self._uses[key] = unindented("\n" + passages.uses(self._checkout, key))
        return self._uses[key]


def _following(text: str, stem: str, spot: Spot) -> Iterator[re.Match[str]]:
    """The units that fit what is typed, after each place of `stem`, from the last."""
    language = spot.cursor.language
    typed = "" if spot.is_loose and stem else spot.token if spot.starts_line or not stem else spot.typed
    needle, is_letter, unit = stem + typed, units.letter(language).match, units.pattern(language).match
    end, left = len(text), _KEPT
    for _ in range(_LOOKED_AT):
        if not (needle and left) or (at := text.rfind(needle, 0, end)) < 0:
            return
        end, after = at + len(needle) - 1, at + len(stem)
        if (at and is_letter(needle) and is_letter(text, at - 1)) or not (found := unit(text, after)):
            continue
        if spot.allows(found[0]) if stem and not spot.starts_line else spot.fits(found[1]):
            left -= 1
            yield found


def _seen(text: str, stems: list[str], spot: Spot) -> Seen:
    """Each longer text sharpens what the shorter ones gave."""
    seen = Seen()
    for length, stem in zip(_LENGTHS, stems, strict=False):
        counts: dict[str, float] = {}
        for found in _following(text, stem, spot):
            if (token := found[1]) not in counts:
                seen.lengths[token], seen.texts[token] = length, text[found.start() : found.end() + _GUESSED_CHARS]
            counts[token] = counts.get(token, 0) + (1 if counts else _NEAREST_WEIGHT)
        if not counts and length > 1:
            break
        if counts:
            doubt, total = 1 + len(counts) / 2 + 3 * (not length), sum(counts.values())
            seen.chances = {
                token: (counts.get(token, 0) + doubt * seen.chances.get(token, 0)) / (total + doubt)
                for token in seen.lengths
            }
            seen.places = int(total)
    return seen
