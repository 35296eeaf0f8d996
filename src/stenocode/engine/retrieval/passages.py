"""The places whose neighbouring lines share the most rare names with the lines around the cursor."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from stenocode.engine.counts.symbols import Indices
from stenocode.engine.retrieval.index import Index, names

_LINES_ABOVE, _LINES_BELOW, _BELOW_WEIGHT = 12, 4, 0.6
_MOST_NAMES, _COMMONEST = 60, 400  # A name on more lines than that tells little.
# A name that stands n lines above the cursor votes for the line n below each of its own places, and less for others.
_OFFSETS = np.array([0, -1, 1, -2, 2, -3, 3, -4, -5, -6])
_VOTES = np.array([1, 0.75, 0.75, 0.6, 0.6, 0.6, 0.6, 0.6, 0.5, 0.4])
_FARTHEST = 6
_GRID = 3  # A passage starts at a multiple of it, so that the next line often finds the same one.
_BEFORE, _AFTER = (3, 130), (7, 330)  # Lines, and characters.
_MOST_KNOWN = 0.7  # The share of a passage's lines that the backbone may read elsewhere too.
_MOST_USES, _USED_NAMES = 30, 4


@dataclass(frozen=True)
class Source:
    index: Index
    hidden: Sequence[range] = ()  # The lines of files of which there is a newer text.

    def shown(self, lines: Indices) -> Indices:
        keep = (lines >= 0) & (lines < self.index.size)
        for span in self.hidden:
            keep &= (lines < span.start) | (lines >= span.stop)
        return keep.nonzero()[0]


def head(text: str, size: int) -> str:
    """Whole lines."""
    return text[: text.rfind("\n", 0, size) + 1]


def _tail(text: str, size: int) -> str:
    return text if len(text) <= size else text[text.find("\n", len(text) - size) + 1 :]


def _lines(text: str) -> list[str]:
    return [bare for line in text.split("\n") if (bare := line.strip())]


def _query(above: str, below: str) -> dict[int, int]:
    """Each name, with how many lines above the cursor it is."""
    found: dict[int, int] = {}
    for distance, line in enumerate(_lines(above)[::-1][:_LINES_ABOVE], 1):
        found = dict.fromkeys(names(line)[:_MOST_NAMES], distance) | found if len(found) < _MOST_NAMES else found
    for distance, line in enumerate(_lines(below)[:_LINES_BELOW], 1):
        found = dict.fromkeys(names(line)[: _MOST_NAMES // 2], -distance) | found
    return found


def _places(sources: Sequence[Source], query: dict[int, int], most: int) -> Iterator[tuple[float, int, int]]:
    """The best lines of each source, each with its score and the source's number."""
    distances, ranges = np.array(list(query.values())), [each.index.ranges(list(query)) for each in sources]
    counts = np.sum([high - low for low, high in ranges], axis=0)
    rarity = np.log((sum(each.index.size for each in sources) + 100) / (3 * counts + 1))
    weights = rarity * np.abs(distances) ** -0.7 * np.where(distances > 0, 1, _BELOW_WEIGHT)
    for number, (source, (low, high)) in enumerate(zip(sources, ranges, strict=True)):
        sizes = (high - low) * ((high - low <= _COMMONEST) & (weights > 0))
        if not sizes.any():
            continue
        name = np.repeat(np.arange(len(sizes)), sizes)
        lines = source.index.lines(np.arange(len(name)) + (low - sizes.cumsum() + sizes)[name])
        name, lines = name[shown := source.shown(lines)], lines[shown]
        away = distances[name]
        voted = np.maximum(lines + np.minimum(away, _FARTHEST) + _OFFSETS[:, None] * np.sign(away), 0)
        pairs, first = np.unique(voted << 8 | name, return_index=True)  # A name's highest vote for each line.
        places, which = np.unique(pairs >> 8, return_inverse=True)
        scores = np.bincount(which, _VOTES[first // max(len(name), 1)] * weights[name[first % max(len(name), 1)]])
        for _ in range(most):
            if len(scores) and scores[best := scores.argmax()] > 0:
                yield float(scores[best]), number, int(places[best])
                scores[np.abs(places - places[best]) <= _AFTER[0]] = 0


def find(sources: Sequence[Source], above: str, below: str, most: int) -> list[str]:
    """The best first. None mostly repeats a better one, or the text that is given."""
    if not (query := _query(above, below)):
        return []
    found, known = list[str](), [{*_lines(above), *_lines(below)}]
    for _, number, line in sorted(_places(sources, query, most), key=lambda place: -place[0]):
        index, start = sources[number].index, line // _GRID * _GRID
        text = _tail(index.text(start - _BEFORE[0], start), _BEFORE[1])
        text += head(index.text(start, start + _AFTER[0]), _AFTER[1])
        own = set(_lines(text))
        if len(found) < most and all(len(own & each) < _MOST_KNOWN * len(own) for each in known):
            found.append(text)
            known.append(own)
    return found


def uses(source: Source, hashes: Sequence[int]) -> str:
    """Lines that have the last of these names, and as many of the others as any has, each with the line after it."""
    index, lines = source.index, np.zeros(0, np.intp)
    for low, high in zip(*index.ranges(hashes[::-1][:_USED_NAMES]), strict=True):
        own = index.lines(slice(low, high))
        both = np.intersect1d(lines, own, assume_unique=True) if len(lines) else own[source.shown(own)]
        lines = both if len(both) else lines
        if 0 < len(lines) <= _MOST_USES:
            break
    return "".join([index.text(line, line + 2) for line in lines[:: len(lines) // _MOST_USES + 1].tolist()])
