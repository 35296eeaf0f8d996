"""Which repositories are copies of one project."""

import os
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import lru_cache

import polars as pl

from stenocode.corpus import git
from stenocode.corpus.groups import Groups
from stenocode.corpus.repositories import Survey

_SKETCH = 24  # Repositories that share half of their files all but surely share some of their lowest 24 hashes.
_MOST_RIVALS = 30  # Unrelated projects that one repository is compared with for any one shared key.
_FEWEST_SHINGLES = 3  # A one-line file is in too many projects to tell anything.
_SHARED_SHARE = 0.5
_OWN_SHARE = 0.2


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


def _is_copy(first: pl.DataFrame, second: pl.DataFrame) -> bool:
    """Whether most of each repository is in the other, and they do not both build something of their own on it."""
    own_shares, around_a_library = [], []
    for ours, theirs in ((first, second), (second, first)):
        shared = ours["cluster"].is_in(theirs["cluster"].implode())
        sizes = ours["size_bytes"].to_numpy()
        if shared.sum() < _SHARED_SHARE * len(ours) or sizes[shared.to_numpy()].sum() < _SHARED_SHARE * sizes.sum():
            return False
        own = _own(ours.filter(~shared), theirs)
        own_shares.append(len(own) / len(ours))
        library = os.path.commonprefix(ours.filter(shared)["path"].to_list()).rpartition("/")[0]
        around_a_library.append(bool(library) and not own.str.starts_with(f"{library}/").all())
    return min(own_shares) < _OWN_SHARE and not all(around_a_library)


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


def find(surveys: Sequence[Survey], files: pl.DataFrame) -> list[int]:
    """A family number for each repository. `files` are those that passed the filters, sorted by repository."""
    files = files.select(
        "index", "path", "cluster", "size_bytes", "shingles", "sample", name=pl.col("path").str.split("/").list.last()
    )
    telling = files.filter(pl.col("shingles") >= _FEWEST_SHINGLES)

    def of(table: pl.DataFrame, index: int) -> pl.DataFrame:
        return table[table["index"].search_sorted(index, "left") : table["index"].search_sorted(index, "right")]

    def same_history(a: int, b: int) -> bool:
        def paths() -> tuple[set[str], set[str]]:
            return set(of(files, a)["path"]), set(of(files, b)["path"])

        return _continues(surveys[a].history, surveys[b].history, paths)

    groups = Groups()
    names = ((name, index) for index, s in enumerate(surveys) for name in (s.id, s.source.network) if name)
    _link(groups, names, lambda a, b: True)
    _link(groups, ((s.history[0], index) for index, s in enumerate(surveys) if s.history), same_history)
    # Multiplying by an odd number shuffles the clusters, the same way on every machine.
    key = (pl.col("cluster") * 2654435761 % 2**32).unique().sort().head(_SKETCH).alias("key")
    sketches = {index: set(keys) for index, keys in telling.group_by("index", maintain_order=True).agg(key).iter_rows()}

    def same_content(a: int, b: int) -> bool:
        # Most pairs that meet have one boilerplate file in common, and their sketches show it.
        size = max(len(sketches[a]), len(sketches[b]))
        least = size * _SHARED_SHARE / (2 if size == _SKETCH else 1)  # A full sketch is only a sample.
        return len(sketches[a] & sketches[b]) >= least and _is_copy(of(telling, a), of(telling, b))

    _link(groups, ((key, index) for index, keys in sketches.items() for key in sorted(keys)), same_content)
    return [groups.find(index) for index in range(len(surveys))]
