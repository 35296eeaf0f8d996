"""Clusters of files that are the same or nearly so. MinHash proposes pairs, and their true similarity decides."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from stenocode.corpus import signatures
from stenocode.corpus.groups import Groups
from stenocode.corpus.shards import BAND_COLUMNS

# A file is compared with this many of its neighbours by size in each bucket. That is all of an ordinary bucket,
# and keeps the time linear in one of thousands of boilerplate files.
_NEIGHBOURS = 12
_BANDS_IN_MEMORY = 7

Rows = NDArray[np.int64]


def _bands(parts: Sequence[Path]) -> Iterator[signatures.Hashes]:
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
            possible = sizes[smaller] >= signatures.THRESHOLD * sizes[larger] - 1e-9
            found.append(smaller[possible] * total + larger[possible])
        pairs = np.unique(np.concatenate(found))
    return np.stack(np.divmod(pairs, total), axis=1)


def _verified(parts: Sequence[Path], files: pl.DataFrame, pairs: Rows) -> Groups:
    groups = Groups()
    if not len(pairs):
        return groups
    spans: dict[int, slice] = {}
    with tempfile.TemporaryFile(dir=parts[0].parent) as scratch:
        written = 0
        for (part,), wanted in files[np.unique(pairs)].group_by("part"):
            texts = pl.read_parquet(parts[part], columns=["text"], glob=False).to_series().gather(wanted["position"])
            for row, text in zip(wanted["row"], texts, strict=True):
                hashes = signatures.shingles(text)
                scratch.write(hashes.tobytes())
                spans[row] = slice(written, written := written + len(hashes))
        scratch.flush()
        stored = np.asarray(np.memmap(scratch, np.uint64, "r"))
        for start in range(0, len(pairs), 100_000):
            for first, second in pairs[start : start + 100_000].tolist():
                apart = groups.find(first) != groups.find(second)
                if apart and signatures.jaccard(stored[spans[first]], stored[spans[second]]) >= signatures.THRESHOLD:
                    groups.join(first, second)
    return groups


def clusters(parts: Sequence[Path], files: pl.DataFrame) -> pl.Series:
    """A cluster number for each row of `files`, which lists the rows of all parts in order."""
    original = files.select(pl.col("row").min().over("digest")).to_series().to_numpy()
    eligible = (pl.col("shingles") >= signatures.FEWEST_SHINGLES) & pl.col("digest").is_first_distinct()
    pairs = _candidates(parts, files.filter(eligible)["row"].to_numpy(), files["shingles"].to_numpy())
    languages = files["language"].rank("dense").fill_null(0).to_numpy()
    groups = _verified(parts, files, pairs[languages[pairs[:, 0]] == languages[pairs[:, 1]]])
    cluster = np.arange(len(files))
    for row in groups.joined():
        cluster[row] = groups.find(row)
    return pl.Series("cluster", cluster[original])
