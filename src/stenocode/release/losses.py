"""Noticing that a build has lost most of the champion's code, as after a bad merge, a wrong branch or an outage."""

from pathlib import Path
from typing import Any

from stenocode.bundles.manifest import read_manifest
from stenocode.corpus.snapshot import Snapshot
from stenocode.datasets.documents import LEAST_FILES
from stenocode.errors import StenoError

_EMPTIED = 10  # Files that stay, with a tenth of their text, are as good as gone.
Lineage = dict[str, Any]


def _files(history: Lineage, ids: set[str] | None = None) -> int:
    return sum(source["files"] for source in history["sources"] if ids is None or source["id"] in ids)


def find(new: Lineage, old: Lineage) -> str | None:
    """A base that is trained on other sources than the champion has lost only what those of both have lost."""
    alike = "base" in new or new.get("request", "") == old.get("request")
    ids = None if alike else {each["id"] for each in new["sources"]} & {each["id"] for each in old["sources"]}
    now, before = _files(new, ids), _files(old, ids)
    if before < LEAST_FILES:
        return None
    if 2 * now < before:
        return f"it has {now:,} files where the champion has {before:,}"
    if alike and _EMPTIED * new.get("size_bytes", 0) < old.get("size_bytes", 0):
        return f"it has {new['size_bytes']:,} bytes of code where the champion has {old['size_bytes']:,}"
    return None


def refuse_outage(snapshot: Snapshot, champion: Path) -> None:
    """Before hours go into training a base that could only be held."""
    old = read_manifest(champion)["lineage"]
    skipped = {each.source for each in snapshot.skipped}
    if 2 * sum(each["files"] for each in old["sources"] if each["source"] in skipped) > _files(old):
        raise StenoError(
            "The sources of most of the champion's code could not be read, so it stays; "
            "run again when they can, or take them off the list."
        )
