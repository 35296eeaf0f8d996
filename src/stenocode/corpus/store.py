"""The corpus folder: which snapshots and repositories it keeps, and for how long.

repositories/<slug>/   cleaned files of each repository's newest version
snapshots/<name>/      finished corpora
requests/<digest>.json for each set of sources, its newest snapshot and its repositories
running/<number>.json  the repositories of each run that is under way, which no other run deletes from

Runs go on side by side. They take turns only to change these records and to delete.
"""

import os
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import Any

import psutil

from stenocode import layout, settings, storage
from stenocode.errors import StenoError
from stenocode.repos.identity import slug

FORMAT = 1
HISTORY = "steno-history"  # The scratch folder in which old commits are read.
MANIFEST = "manifest.json"  # Of a repository.
_IDLE_SECONDS = 90 * 24 * 3600


def folder() -> Path:
    return settings.home() / "corpus"


def read(path: Path) -> Any:
    record = storage.read_json(path)
    if record["format"] > FORMAT:
        raise StenoError(f"{path} was written by a newer Stenocode; upgrade Stenocode to read it.")
    return record


def hold(snapshot: Path) -> None:
    """Keep the snapshot for as long as this process lives, even if a newer one replaces it."""
    (snapshot / f"reader-{os.getpid()}").touch()


def turn() -> AbstractContextManager[None]:
    return storage.locked("corpus")


def hold_if_there(snapshot: Path) -> bool:
    with turn():
        if is_there := snapshot.exists():
            hold(snapshot)
    return is_there


def _is_held(snapshot: Path) -> bool:
    return any(psutil.pid_exists(int(mark.name.removeprefix("reader-"))) for mark in snapshot.glob("reader-*"))


def _requests() -> list[Path]:
    return [path for path in layout.entries(folder() / "requests") if path.suffix == ".json"]


def _remove_clones() -> None:
    """Those that a killed run has left."""
    for clone in layout.entries(folder() / "clones"):
        storage.remove(clone, ignore_errors=True)
    storage.clear_scratch(HISTORY)


def newest_snapshot() -> Path:
    for request in sorted(_requests(), key=os.path.getmtime, reverse=True):
        if (name := read(request)["snapshot"]) and (folder() / "snapshots" / name).is_dir():
            return folder() / "snapshots" / str(name)
    raise StenoError("There is no corpus yet; run `steno corpus SOURCE` first.")


def record(request: str, snapshot: str | None, repositories: Mapping[str, Sequence[str] | None]) -> None:
    """Note a request's snapshot, and the files of each of its repositories (None if they are not known)."""
    entry = {"format": FORMAT, "snapshot": snapshot, "repositories": repositories}
    storage.write_json(folder() / "requests" / f"{request}.json", entry)


def _is_over(mark: Path) -> AbstractContextManager[bool]:
    """A run holds its mark's lock. A process id would mean nothing in another container, and is given out again."""
    return storage.locked_if_free(f"corpus-run-{mark.stem}")


def _in_use() -> list[set[str]]:
    """The repositories of each run that is under way."""
    found = []
    for mark in (path for path in layout.entries(folder() / "running") if path.suffix == ".json"):
        with _is_over(mark) as is_over:
            if is_over:
                mark.unlink()
            else:
                found.append(set(read(mark)["repositories"]))
    return found


def _free_mark(held: ExitStack) -> Path:
    """The lowest number that no run has, so that lock files do not pile up."""
    number = 0
    while not held.enter_context(_is_over(mark := folder() / "running" / f"{number:016x}.json")):
        number += 1
    return mark


def _read_last(name: str) -> list[str] | None:
    """The files of the commit that was read last, by whichever run."""
    if not (path := folder() / "repositories" / name / MANIFEST).exists():
        return None
    known = storage.read_json(path)
    return [*known["parts"], known["unread"]]


@contextmanager
def running(request: str, repositories: Sequence[str]) -> Iterator[dict[str, list[str] | None]]:
    """Around a run, which enters the files that it has found for each repository. What is outdated goes afterwards."""
    files: dict[str, list[str] | None] = dict.fromkeys(repositories)
    path = folder() / "requests" / f"{request}.json"
    with ExitStack() as held:
        with turn():
            storage.write_json(mark := _free_mark(held), {"format": FORMAT, "repositories": repositories})
            # Claimed now, so that what a killed run has read is kept for the next.
            earlier = read(path) if path.exists() else {"snapshot": None, "repositories": {}}
            record(request, earlier["snapshot"], files | earlier["repositories"])
            others = {other: read(other)["repositories"] for other in _requests() if other != path}
        try:
            yield files
        finally:
            with turn():
                mark.unlink(missing_ok=True)
                for other in (other for other in _requests() if other != path):
                    for name, theirs in read(other)["repositories"].items():
                        if name in files and theirs and theirs != others.get(other, {}).get(name):
                            # A run that ended meanwhile may have read it before this one did, or after.
                            files[name] = files[name] if files[name] and files[name] == _read_last(name) else theirs
                _prune(files)


def _prune(current: Mapping[str, Sequence[str] | None]) -> None:
    """Delete older versions of the repositories just read, snapshots that hold those, and what no request needs."""
    if not (runs := _in_use()):
        _remove_clones()
    snapshots, repositories, busy = set(), set(), set[str]().union(*runs)
    for path in _requests():
        if time.time() - path.stat().st_mtime > _IDLE_SECONDS:
            path.unlink()
            continue
        request = read(path)
        repositories |= set(request["repositories"])
        if all(current.get(slug) in (None, files) or not files for slug, files in request["repositories"].items()):
            snapshots.add(request["snapshot"])
    for path in layout.entries(folder() / "snapshots"):
        is_being_written = runs and path.name.startswith(".")
        if path.name not in snapshots and not is_being_written and not _is_held(path):
            storage.discard(path)
    for path in (path for path in layout.entries(folder() / "repositories") if path.name not in busy):
        if path.name not in repositories:
            storage.discard(path)
        elif (files := current.get(path.name)) is not None:
            for name in set(os.listdir(path)) - {*files, MANIFEST}:
                storage.discard(path / name)


@contextmanager
def _alone() -> Iterator[None]:
    """A turn in which no run is under way."""
    while True:
        with turn():
            if not _in_use():
                yield
                return
        time.sleep(0.5)


def forget(ids: Iterable[str]) -> None:
    """Delete a repository's files, and every snapshot that has them, by its ids and the places it was read from."""
    places = set(ids)
    with _alone():
        for snapshot in layout.entries(folder() / "snapshots"):
            if snapshot.name.startswith("."):  # Left by a run that was killed.
                storage.discard(snapshot)
                continue
            roots = read(snapshot / "roots.json")["roots"]
            if found := {key for name, key in roots.items() if {name, key} & places}:
                places |= found
                storage.discard(snapshot)
        for key in places:
            storage.discard(folder() / "repositories" / slug(key))
        _remove_clones()
