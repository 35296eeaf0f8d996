"""The repositories of an export, under names that say nothing of this machine."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath

from stenocode.corpus.licences import PERMISSIVE
from stenocode.corpus.snapshot import Snapshot
from stenocode.errors import StenoError


@dataclass(frozen=True)
class Origin:
    repository: str
    family: str
    split: str
    licence: str | None
    commit: str | None
    files: int


def _names(ids: Sequence[str]) -> dict[str, str]:
    """A folder goes by as little of the end of its path as tells it from the others."""
    names = {id: id for id in ids if not os.path.isabs(id)}
    depth = 1
    while len(names) < len(ids):
        ends = {id: PurePath(*PurePath(id).parts[-depth:]).as_posix() for id in ids if id not in names}
        uses = Counter([*names.values(), *ends.values()])
        names |= {id: end for id, end in ends.items() if uses[end] == 1}
        depth += 1
    return names


def of(snapshot: Snapshot, permissive_only: bool) -> dict[str, Origin]:
    """By their id in the snapshot. A family is named after the first of its repositories."""
    kept = [
        each for each in snapshot.repositories if each.files and (each.licence in PERMISSIVE or not permissive_only)
    ]
    if not kept:
        raise StenoError("None of these repositories has a permissive licence; add others, or leave out --permissive.")
    names, families = _names([each.id for each in kept]), dict[str, str]()
    return {
        each.id: Origin(
            names[each.id],
            families.setdefault(each.family, names[each.id]),
            each.split,
            each.licence,
            each.commit,
            each.files,
        )
        for each in sorted(kept, key=lambda each: names[each.id])
    }
