"""Naming each family and putting it on one side, for good."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from stenocode import storage
from stenocode.corpus import store
from stenocode.corpus.repositories import Survey

TEST_SHARE = 0.1


def by_hash(anchor: str) -> str:
    return "test" if int.from_bytes(hashlib.sha256(anchor.encode()).digest()[:8]) < TEST_SHARE * 2**64 else "train"


def assign(surveys: Sequence[Survey], families: Sequence[int], folder: Path) -> list[tuple[str, str]]:
    """(family, split) for each repository.

    A new family is placed by the hash of its root commit, which its forks share, so any machine places it alike.
    The store then remembers the place, since a copy that joins later may bring another root.
    """
    ledger_file = folder / "splits.json"
    ledger: dict[str, list[str]] = store.read(ledger_file)["repositories"] if ledger_file.exists() else {}
    members = defaultdict(list)
    for survey, family in zip(surveys, families, strict=True):
        members[family].append(survey)
    placed: dict[int, tuple[str, str]] = {}
    taken = set()
    for family, group in members.items():
        eldest = min(group, key=lambda s: (s.source.network is not None, -len(s.history), s.id))
        if known := [ledger[s.source.key] for s in group if s.source.key in ledger]:
            # When families of both sides turn out to be one, a model may have seen it: it can no longer be a test.
            name, split = min(known, key=lambda place: (place[1] != "train", place[0]))
        else:
            name = eldest.source.network or eldest.id
            split = by_hash(eldest.history[0] if eldest.history else name)
        if name in taken:
            name = f"{eldest.id}#{family}"
        taken.add(name)
        placed[family] = name, split
    ledger |= {s.source.key: list(placed[family]) for s, family in zip(surveys, families, strict=True)}
    storage.write_json(ledger_file, {"format": store.FORMAT, "repositories": ledger})
    return [placed[family] for family in families]
