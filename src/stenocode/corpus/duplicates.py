"""Files that are the same or nearly so. MinHash proposes pairs, and their true similarity decides."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from stenocode.corpus import minhash
from stenocode.corpus.disjoint_sets import Groups
from stenocode.corpus.shards import BAND_COLUMNS

# A file is compared with this many of its neighbours by size in each bucket. That is all of an ordinary bucket,
# and keeps the time linear in one of thousands of boilerplate files.
_NEIGHBOURS = 12
_BANDS_IN_MEMORY = 7

Rows = NDArray[np.int64]


def _bands(parts: Sequence[Path]) -> Iterator[minhash.Hashes]:
    for start in range(0, len(BAND_COLUMNS), _BANDS_IN_MEMORY):
        table = pl.scan_parquet(list(parts), glob=False).select(BAND_COLUMNS[start : start + _BANDS_IN_MEMORY])
        yield from (column.to_numpy() for column in table.collect())


def _candidates(parts: Sequence[Path], rows: Rows, sizes: Rows) -> Rows:
    """[pairs, 2] of rows that share a band."""
    total = len(sizes)
    pairs = np.empty(0, np.int64)
    rows = rows[np.argsort(sizes[rows], kind="stable")]
    for band in _bands(parts):
        ordered = rows[np.argsort(band[rows], kind="stable")]
        keys, found = band[ordered], [pairs]
        for distance in range(1, _NEIGHBOURS + 1):
            same = np.flatnonzero(keys[distance:] == keys[:-distance])
            smaller, larger = ordered[same], ordered[same + distance]
            possible = sizes[smaller] >= minhash.THRESHOLD * sizes[larger] - 1e-9
            found.append(smaller[possible] * total + larger[possible])
        pairs = np.unique(np.concatenate(found))
    return np.stack(np.divmod(pairs, total), axis=1)


class Likeness:
    """Which rows of `files` are alike. Of several with the same text, the first stands for all."""

    def __init__(self, originals: Rows, pairs: Rows, shingles: dict[int, minhash.Hashes]) -> None:
        self._originals, self._shingles = originals, shingles
        groups = Groups()
        for start in range(0, len(pairs), 100_000):
            for first, second in pairs[start : start + 100_000].tolist():
                if groups.find(first) != groups.find(second) and self._are_near(first, second):
                    groups.join(first, second)
        self._clusters = np.arange(len(originals))
        for row in groups.joined():
            self._clusters[row] = groups.find(row)
        inside = pairs[self._clusters[pairs[:, 0]] == self._clusters[pairs[:, 1]]]
        both_ways = np.concatenate((inside, inside[:, ::-1]))
        self._rows, self._neighbours = both_ways[np.argsort(both_ways[:, 0], kind="stable")].T.copy()

    def _are_near(self, first: int, second: int) -> bool:
        return minhash.jaccard(self._shingles[first], self._shingles[second]) >= minhash.THRESHOLD

    def clusters(self) -> pl.Series:
        """A number for each row, which a chain of likenesses shares."""
        return pl.Series("cluster", self._clusters[self._originals])

    def keepers(self, ranked: Rows) -> Rows:
        """For each of these rows, best first: a better one that is kept and is near it, or else itself.

        Likeness is not transitive, so a cluster may keep several files.
        """
        distinct, firsts = np.unique(self._originals[ranked], return_index=True)
        best = np.zeros(len(self._originals), np.int64)
        best[distinct] = ranked[firsts]
        linked = self._originals[ranked[np.sort(firsts[np.isin(distinct, self._rows)])]]
        starts, ends = (np.searchsorted(self._rows, linked, side).tolist() for side in ("left", "right"))
        keeper: dict[int, int] = {}
        kept: defaultdict[int, list[int]] = defaultdict(list)
        for row, start, end in zip(linked.tolist(), starts, ends, strict=True):
            earlier = kept[self._clusters[row]]
            nearby = (keeper[other] for other in self._neighbours[start:end].tolist() if other in keeper)
            rivals = dict.fromkeys([*earlier[:_NEIGHBOURS], *nearby])
            keeper[row] = next((rival for rival in rivals if self._are_near(row, rival)), row)
            if keeper[row] == row:
                earlier.append(row)
            best[row] = best[keeper[row]]
        return best[self._originals[ranked]]


@contextmanager
def compared(parts: Sequence[Path], files: pl.DataFrame) -> Iterator[Likeness]:
    """`files` lists the rows of all parts in order. The shingles of the proposed pairs wait on disk."""
    originals = files.select(pl.col("row").min().over("digest")).to_series().to_numpy()
    eligible = (pl.col("shingles") >= minhash.FEWEST_SHINGLES) & pl.col("digest").is_first_distinct()
    pairs = _candidates(parts, files.filter(eligible)["row"].to_numpy(), files["shingles"].to_numpy())
    languages = files["language"].rank("dense").fill_null(0).to_numpy()
    pairs = pairs[languages[pairs[:, 0]] == languages[pairs[:, 1]]]
    spans: dict[int, slice] = {}
    with tempfile.TemporaryFile(dir=parts[0].parent) as scratch:
        written = 0
        for row, text in texts(parts, files[np.unique(pairs)], "row"):
            hashes = minhash.shingles(text)
            scratch.write(hashes.tobytes())
            spans[row] = slice(written, written := written + len(hashes))
        scratch.flush()
        stored = np.asarray(np.memmap(scratch, np.uint64, "r")) if written else np.empty(0, np.uint64)
        yield Likeness(originals, pairs, {row: stored[span] for row, span in spans.items()})


def texts(parts: Sequence[Path], files: pl.DataFrame, label: str) -> Iterator[tuple[Any, str]]:
    """Each file's `label` column and its text, with one part in memory at a time."""
    for (part,), wanted in files.group_by("part", maintain_order=True):
        column = pl.read_parquet(parts[part], columns=["text"], glob=False).to_series()
        yield from zip(wanted[label], column.gather(wanted["position"]), strict=True)
