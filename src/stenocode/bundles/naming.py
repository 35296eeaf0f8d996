"""Which personal model is a repository's, as far as this machine can tell without asking a server.

A model is named after the first id of its repository, and keeps that name. Its record lists the ids that followed.
"""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from stenocode import storage
from stenocode.repos import git, identity, spellings
from stenocode.repos.identity import Location

BASE = "steno-base"
STARTER = ".local/starter"  # A base that an editor has built for itself. No registry has it.
GATES = "steno-gates"
PERSONAL = "steno-repo-"
FILE = "repository.json"
FORMAT = 1
_MOST_ADDRESSES = 20


@dataclass(frozen=True)
class Record:
    name: str
    addresses: tuple[str, ...] = ()  # The first is the one that the model is named after.
    root: str | None = None
    commit: str | None = None  # That the champion was built from.

    @staticmethod
    def parse(name: str, stored: dict[str, Any]) -> "Record":
        return Record(name, tuple(stored["addresses"]), stored["root"], stored["commit"])

    def stored(self) -> dict[str, Any]:
        return {"format": FORMAT, **asdict(self)}

    def also_at(self, addresses: Iterable[str]) -> "Record":
        first, *later = dict.fromkeys([*self.addresses, *addresses])
        return replace(self, addresses=(first, *later[-_MOST_ADDRESSES:]))


def is_name(given: str | os.PathLike[str]) -> bool:
    """Whether a user means a model, and not a repository. A folder of that name is `./name`."""
    return isinstance(given, str) and bool(re.fullmatch(f"{BASE}|{GATES}|{PERSONAL}[a-z0-9-]+", given))


def after(id: str) -> str:
    return f"{PERSONAL}{identity.slug(id)}"


@lru_cache(1024)
def _of_manifest(name: str, manifest: Path, modified_ns: int) -> Record:
    source = storage.read_json(manifest)["lineage"]["sources"][0]
    return Record(name, (source["id"],), source["root"], source["commit"])


def of_bundle(folder: Path) -> Record:
    manifest = folder / "manifest.json"
    return _of_manifest(folder.parent.name, manifest, manifest.stat().st_mtime_ns)


def read(champion: Path) -> Record:
    """The record of a model in the local folder. One that has none is described by its champion's lineage."""
    name, file = champion.parent.name, champion.with_name(FILE)
    try:
        return Record.parse(name, storage.read_json(file)) if file.exists() else of_bundle(champion)
    except (OSError, ValueError, LookupError, TypeError):  # It is still found by its name.
        return Record(name)


def held_commits(chain: Sequence[Location], records: Sequence[Record]) -> set[str]:
    """Those of the records' commits that the repository has."""
    wanted = {commit for record in records for commit in (record.root, record.commit) if commit}
    return git.among(chain[0].directory, wanted) if chain[0].directory and wanted else set()


def own(chain: Sequence[Location], records: Sequence[Record]) -> list[Record]:
    """The models that were built from this repository, under any id. The one to use comes first."""
    ids, held = identity.addresses(chain), held_commits(chain, records)

    def is_at(record: Record, id: str) -> bool:
        if record.name != after(id) and id not in map(spellings.usual, record.addresses):
            return False
        # A folder may have been given to another project since.
        return not os.path.isabs(id) or record.name == after(ids[0]) or not record.root or is_related(record)

    def is_related(record: Record) -> bool:
        return bool(held & {record.root, record.commit})

    def has_moved_here(record: Record) -> bool:
        """Its folder has been moved here, or has got this repository as its remote."""
        if not record.addresses or not os.path.isabs(folder := record.addresses[0]):
            return False
        if not os.path.exists(folder):
            return record.commit in held
        return (chain[0].is_url or is_related(record)) and identity.repository_id(folder) == ids[0]

    by_name = sorted(records, key=lambda record: record.name != after(ids[0]))
    found = [record for id in ids for record in by_name if is_at(record, id)]
    return list(dict.fromkeys([*found, *filter(has_moved_here, records)]))


def kin(chain: Sequence[Location], records: Sequence[Record]) -> list[Record]:
    """The models that were built from a commit which this repository has: it may be a fork, or have a new address."""
    held = held_commits(chain, records)
    return [record for record in records if record.commit in held]
