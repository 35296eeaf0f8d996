"""Counts of symbols in their contexts, as sorted arrays that can be memory-mapped."""

import json
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stenocode import storage
from stenocode.engine import shortening
from stenocode.engine.counts.symbols import (
    END_OF_LINE,
    FIRST_WORD,
    ID_BITS,
    NO_CONTEXT,
    VIEW_SHIFT,
    VIEWS,
    Codes,
    Indices,
    contexts,
    encode,
    sources,
)
from stenocode.languages import Language

ABSENT = 2**ID_BITS - 2  # An id that no symbol has.
_LAST_ID = np.uint64(2**ID_BITS - 1)
_ARRAYS = ("keys", "cumulative", "shorthands")
_WORTH = np.array([1000, 16, 5, 1, 0, 7, 6, 4, 3])  # Per view.
Symbols = Sequence[str]


class Table:
    """A key is a context above a symbol's id. Ids follow the sorted vocabulary, so a prefix is a range."""

    def __init__(self, vocabulary: list[str] | bytes, keys: Codes, cumulative: NDArray[np.uint32]) -> None:
        """A vocabulary given as JSON is parsed on first use, since most users need one language of the four."""
        self._vocabulary, self.keys, self.cumulative = vocabulary, keys, cumulative
        self._by_initial: dict[str, str] = {}

    @cached_property
    def vocabulary(self) -> list[str]:
        if isinstance(self._vocabulary, bytes):
            self._vocabulary = list(json.loads(self._vocabulary))
        return self._vocabulary

    def save(self, folder: Path) -> None:
        storage.write_json(folder / "vocabulary.json", self.vocabulary)
        for name in _ARRAYS:
            np.save(folder / f"{name}.npy", getattr(self, name))

    @staticmethod
    def load(folder: Path) -> "Table":
        keys, cumulative, shorthands = (np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r")) for name in _ARRAYS)
        table = Table((folder / "vocabulary.json").read_bytes(), keys, cumulative)
        table.shorthands = shorthands
        return table

    @cached_property
    def shorthands(self) -> NDArray[np.uint32]:
        return np.array(
            [shortening.shorthand_key(shortening.shorthand(symbol)) for symbol in self.vocabulary], np.uint32
        )

    @cached_property
    def frequencies(self) -> NDArray[np.uint32]:
        ids, counts = self.followers(NO_CONTEXT, (0, ABSENT))
        frequencies = np.zeros(len(self.vocabulary), np.uint32)
        frequencies[ids] = counts
        return frequencies

    def id(self, symbol: str) -> int:
        at = bisect_left(self.vocabulary, symbol)
        return at if at < len(self.vocabulary) and self.vocabulary[at] == symbol else ABSENT

    def words_from(self, prefix: str) -> tuple[int, int]:
        """The range of ids of the words that start with `prefix`."""
        return bisect_left(self.vocabulary, prefix or FIRST_WORD), bisect_left(self.vocabulary, prefix + "\U0010ffff")

    def followers(self, context: np.uint64, ids: tuple[int, int]) -> tuple[Indices, NDArray[np.uint32]]:
        """The symbols within a range of ids that were seen in a context, and their counts."""
        low, high = self.keys.searchsorted(context + np.array(ids, np.uint64))
        counts = self.cumulative[low + 1 : high + 1] - self.cumulative[low:high]
        return (self.keys[low:high] & _LAST_ID).astype(np.intp), counts

    def look_up(self, hashes: Codes, ids: Codes, counts: NDArray[np.float32], sizes: NDArray[np.float32]) -> None:
        """For contexts [row, view] and ids [row or 1, option], fill counts [row, view, option] and sizes.

        `sizes` is [row, view, 2]: how often each context was seen, and before how many different symbols.
        """
        low, high = self.keys.searchsorted(hashes), self.keys.searchsorted(hashes | _LAST_ID)
        sizes[..., 0], sizes[..., 1] = self.cumulative[high] - self.cumulative[low], high - low
        rows, views = (high > low).nonzero()
        if len(rows):
            wanted = hashes[rows, views, None] | (ids if len(ids) == 1 else ids[rows])
            at = np.minimum(self.keys.searchsorted(wanted), len(self.keys) - 1)
            counts[rows, views] = (self.cumulative[at + 1] - self.cumulative[at]) * (self.keys[at] == wanted)

    def _commonest(self, ids: Indices, limit: int | None) -> list[str]:
        ids = ids[np.argsort(~self.frequencies[ids], kind="stable")[:limit]]
        return [self.vocabulary[index] for index in ids.tolist()]

    @cached_property
    def initials(self) -> NDArray[np.uint32]:
        """Of each symbol, the code of its first letter in lower case."""
        firsts = "".join([symbol.lstrip(shortening.SIGILS)[:1].lower()[:1] or " " for symbol in self.vocabulary])
        return np.frombuffer(firsts.encode("utf-32-le", "replace"), "<u4")

    def with_shorthand(self, typed: str, limit: int) -> list[str]:
        """The commonest words whose standard shorthand this is."""
        return self._commonest((self.shorthands == shortening.shorthand_key(typed)).nonzero()[0], limit)

    def starting_with(self, typed: str, limit: int | None = None) -> list[str]:
        """The commonest words that start so, but for a capital or a sigil."""
        cases = dict.fromkeys([typed, typed[0].upper() + typed[1:], typed.upper()])
        spans = [self.words_from(sigils + case) for case in cases for sigils in ("", "_", "__", "$", ".")]
        return self._commonest(np.concatenate([np.arange(*span) for span in spans]), limit)

    def listed(self, initial: str) -> str:
        """The words with this first letter, the commonest first, each after a line break."""
        if initial not in self._by_initial:
            self._by_initial[initial] = "\n".join(["", *self.starting_with(initial)])
        return self._by_initial[initial]


def _runs(keys: Codes) -> tuple[Codes, Indices]:
    """The distinct keys, sorted, and how often each occurs."""
    keys.sort()
    starts = np.ones(len(keys) + 1, bool)
    starts[1:-1] = keys[1:] != keys[:-1]
    edges = starts.nonzero()[0]
    return keys[edges[:-1]], edges[1:] - edges[:-1]


def _keys(document: Symbols, language: Language, ids: dict[str, int]) -> Codes:
    codes = encode([END_OF_LINE, *document], language)
    targets = np.fromiter(map(ids.__getitem__, document), np.uint64, len(document))
    return (contexts(codes, sources(codes)[1:]) | targets[:, None]).ravel()


def from_counts(vocabulary: list[str], keys: Codes, counts: NDArray[Any]) -> Table:
    cumulative = np.zeros(len(keys) + 1, np.uint32)
    np.cumsum(counts, out=cumulative[1:])
    return Table(vocabulary, keys, cumulative)


def _joined(arrays: Sequence[Codes]) -> Codes:
    return np.concatenate([np.empty(0, np.uint64), *arrays])


def from_keys(vocabulary: list[str], keys: Sequence[Codes]) -> Table:
    return from_counts(vocabulary, *_runs(_joined(keys)))


def count_occurrences(documents: Sequence[Symbols], language: Language) -> Table:
    """Every occurrence counts. This suits open files, and is quick enough to redo for each request."""
    vocabulary = sorted(set().union(*documents))
    ids = dict(zip(vocabulary, range(len(vocabulary)), strict=True))
    return from_keys(vocabulary, [_keys(document, language, ids) for document in documents if document])


def count_files(projects: Sequence[Sequence[Symbols]], language: Language, limit: int) -> Table:
    """Count the files in which a symbol follows a context, keeping at most about `limit` entries.

    With several projects, each adds the square root of its count, so that habits shared by many come first.
    """
    spread = Counter(symbol for project in projects for document in project for symbol in set(document))
    vocabulary = sorted(symbol for symbol, _ in spread.most_common(min(ABSENT, limit // len(VIEWS))))
    ids = dict.fromkeys(spread, ABSENT) | dict(zip(vocabulary, range(len(vocabulary)), strict=True))
    shares = [_joined([_runs(_keys(document, language, ids))[0] for document in project]) for project in projects]
    if len(shares) > 1:
        shares = [np.repeat(keys, np.sqrt(counts + 0.75).astype(np.intp)) for keys, counts in map(_runs, shares)]
    keys, counts = _runs(_joined(shares))
    known = keys & _LAST_ID != ABSENT
    keys, counts = keys[known], counts[known]
    # The rarest go first, and among equals those of the longest contexts. Plain frequencies stay, to offer every word.
    worth = np.minimum(counts, 99) * len(VIEWS) + _WORTH[keys >> np.uint64(VIEW_SHIFT)]
    floor = (np.bincount(worth, minlength=1)[::-1].cumsum() > limit).sum()
    return from_counts(vocabulary, keys[worth >= floor], counts[worth >= floor])


def union(first: Table, second: Table) -> Table:
    """The larger count of each entry, since most files are in both."""
    vocabulary = sorted({*first.vocabulary, *second.vocabulary})
    ids = dict(zip(vocabulary, range(len(vocabulary)), strict=True))
    shorthands, renumbered = np.zeros(len(vocabulary), np.uint32), []
    for table in (first, second):
        places = np.fromiter(map(ids.__getitem__, table.vocabulary), np.uint64, len(table.vocabulary))
        shorthands[places] = table.shorthands
        renumbered.append(table.keys & ~_LAST_ID | places[table.keys & _LAST_ID])  # They stay in order.
    keys, others = renumbered
    counts, at = np.diff(first.cumulative), keys.searchsorted(others)
    both = at < len(keys)
    both[both] = keys[at[both]] == others[both]
    other_counts = np.diff(second.cumulative)
    counts[at[both]] = np.maximum(counts[at[both]], other_counts[both])
    joined = from_counts(
        vocabulary, np.insert(keys, at[~both], others[~both]), np.insert(counts, at[~both], other_counts[~both])
    )
    joined.shorthands = shorthands
    return joined


EMPTY = from_counts([], _joined([]), np.zeros(0, np.uint32))
