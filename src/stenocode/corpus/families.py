"""Which repositories are copies of one project."""

import os
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TypeAlias
from zlib import crc32

import polars as pl

from stenocode.corpus import old_releases
from stenocode.corpus.disjoint_sets import Groups
from stenocode.corpus.repositories import Survey
from stenocode.repos import git

_SKETCH = 24  # Repositories that share half of their files all but surely share some of their lowest 24 hashes.
_MOST_RIVALS = 30  # Unrelated projects that one repository is compared with for any one shared key.
_FEWEST_SHINGLES = 3  # A one-line file is in too many projects to tell anything.
_FEWEST_SAMPLES = 30  # In a smaller sample of runs, a few new ones say little.
_FEWEST_NAMES = 4  # Fewer file names than this are alike by chance.
_SHARED_SHARE = 0.5
_KEPT_SHARE = 0.8  # A repository with less than this in the other has code of its own.

_Shares: TypeAlias = tuple[float, float]  # How much of each of two repositories lives on in the other.
_UNRELATED = (0.0, 0.0)


def _continues(first: Sequence[str], second: Sequence[str], paths: Callable[[], tuple[set[str], set[str]]]) -> bool:
    """Whether two histories with one root are of one project, and not two that began from the same template."""
    shared = sum(a == b for a, b in zip(first, second, strict=False))
    if shared >= min(git.HISTORY_COMMITS, len(first), len(second)):
        return True
    ours, theirs = paths()
    return len(ours & theirs) > _SHARED_SHARE * min(len(ours), len(theirs))


def _own(unshared: pl.DataFrame, theirs: pl.DataFrame) -> pl.Series:
    """Paths of the files that are no edited version of one of theirs: the name is new, or all of the code is."""
    names, known = set(theirs["name"]), set(theirs["sample"].explode())
    rows = unshared.select("name", "sample").iter_rows()
    is_own = [name not in names or (bool(sample) and known.isdisjoint(sample)) for name, sample in rows]
    return unshared["path"].filter(pl.Series(is_own, dtype=pl.Boolean))


def _as_copies(first: pl.DataFrame, second: pl.DataFrame) -> _Shares | None:
    """None unless most of each repository is duplicated in the other."""
    kept, around_a_library = [], []
    for ours, theirs in ((first, second), (second, first)):
        shared = ours["cluster"].is_in(theirs["cluster"].implode())
        sizes = ours["size_bytes"].to_numpy()
        if shared.sum() < _SHARED_SHARE * len(ours) or sizes[shared.to_numpy()].sum() < _SHARED_SHARE * sizes.sum():
            return None
        own = _own(ours.filter(~shared), theirs)
        # A project may write its own code into a few of its template's files.
        new_runs = ours.filter(~shared)["sample"].explode().drop_nulls()
        new = int((~new_runs.is_in(theirs["sample"].explode().implode())).sum())
        kept.append(1 - max(len(own) / len(ours), new / max(_FEWEST_SAMPLES, int(ours["sample"].list.len().sum()))))
        library = os.path.commonprefix(ours.filter(shared)["path"].to_list()).rpartition("/")[0]
        around_a_library.append(bool(library) and not own.str.starts_with(f"{library}/").all())
    return _UNRELATED if all(around_a_library) else (kept[0], kept[1])


def _link(groups: Groups, keys: Iterable[tuple[Hashable, int]], related: Callable[[int, int], bool]) -> None:
    """Join related repositories among those that share a key."""
    buckets: defaultdict[Hashable, list[int]] = defaultdict(list)
    related = lru_cache(maxsize=100_000)(related)
    for key, member in keys:
        rivals = buckets[key]
        for rival in rivals:
            if groups.find(rival) != groups.find(member) and related(rival, member):
                groups.join(rival, member)
        rivals.append(member)
        del rivals[:-_MOST_RIVALS]


def _link_by_sketch(groups: Groups, keys: pl.DataFrame, related: Callable[[int, int], bool]) -> None:
    """Join related repositories among those that seem to share half of their `key` column."""
    lowest = pl.col("key").unique().sort().head(_SKETCH)
    sketches = {index: set(found) for index, found in keys.group_by("index", maintain_order=True).agg(lowest).rows()}

    def alike(a: int, b: int) -> bool:
        # Most pairs that meet have one boilerplate file in common, and their sketches show it.
        size = max(len(sketches[a]), len(sketches[b]))
        least = size * _SHARED_SHARE / (2 if size == _SKETCH else 1)  # A full sketch is only a sample.
        return len(sketches[a] & sketches[b]) >= least and related(a, b)

    _link(groups, ((key, index) for index, sketch in sketches.items() for key in sorted(sketch)), alike)


def _of(files: pl.DataFrame, index: int) -> pl.DataFrame:
    return files[files["index"].search_sorted(index, "left") : files["index"].search_sorted(index, "right")]


def _link_by_content(groups: Groups, parts: Sequence[Path], files: pl.DataFrame) -> None:
    files = files.with_columns(name=pl.col("path").str.split("/").list.last())
    core = files.filter(~pl.col("path").str.contains(old_releases.EXTRAS))
    core = core.filter(pl.col("name").n_unique().over("index") >= _FEWEST_NAMES)
    words = lru_cache(maxsize=2 * _MOST_RIVALS)(lambda index: old_releases.read(parts, _of(core, index)))
    outgrown: list[tuple[float, int, int]] = []

    def are_equals(a: int, b: int, shares: _Shares | None) -> bool:
        (less, outer), (more, inner) = sorted(zip(shares or _UNRELATED, (a, b), strict=True))
        if _SHARED_SHARE <= less <= _KEPT_SHARE < more:
            outgrown.append((less, inner, outer))
        return less > _KEPT_SHARE

    def are_copies(a: int, b: int) -> bool:
        return are_equals(a, b, _as_copies(_of(files, a), _of(files, b)))

    def are_releases(a: int, b: int) -> bool:
        if _as_copies(_of(files, a), _of(files, b)) == _UNRELATED:
            return False
        return are_equals(a, b, (old_releases.share_in(words(a), words(b)), old_releases.share_in(words(b), words(a))))

    # Multiplying by an odd number shuffles the clusters, the same way on every machine.
    _link_by_sketch(groups, files.select("index", key=pl.col("cluster") * 2654435761 % 2**32), are_copies)
    names = pl.Series([crc32(old_releases.plain(name).encode()) for name in core["name"]], dtype=pl.Int64)
    _link_by_sketch(groups, core.select("index", key=names), are_releases)
    # A bare template lives on in every project that was made from it, so it joins only the one that is most like it.
    nearest = {
        groups.find(inner): outer for _, inner, outer in sorted(outgrown) if groups.find(inner) != groups.find(outer)
    }
    for inner, outer in nearest.items():
        groups.join(inner, outer)


def find(surveys: Sequence[Survey], parts: Sequence[Path], files: pl.DataFrame) -> list[int]:
    """A family number for each repository. `files` are those that passed the filters, sorted by repository."""

    def same_history(a: int, b: int) -> bool:
        def paths() -> tuple[set[str], set[str]]:
            return set(_of(files, a)["path"]), set(_of(files, b)["path"])

        return _continues(surveys[a].history, surveys[b].history, paths)

    groups = Groups()
    names = ((name, index) for index, s in enumerate(surveys) for name in (s.id, s.source.network) if name)
    _link(groups, names, lambda a, b: True)
    _link(groups, ((s.history[0], index) for index, s in enumerate(surveys) if s.history), same_history)
    _link_by_content(groups, parts, files.filter(pl.col("shingles") >= _FEWEST_SHINGLES))
    return [groups.find(index) for index in range(len(surveys))]
