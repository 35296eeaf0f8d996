"""Writing files so that a kill or a second process never leaves half of one."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stenocode import settings

if TYPE_CHECKING:
    from filelock import BaseFileLock


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a path to write a file or a new folder at. It becomes `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.urandom(6).hex()}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        if partial.is_dir():
            shutil.rmtree(partial)
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=1))


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _lock(name: str) -> "BaseFileLock":
    from filelock import FileLock

    folder = settings.home() / "locks"
    folder.mkdir(parents=True, exist_ok=True)
    return FileLock(folder / f"{name}.lock")


@contextmanager
def locked(name: str) -> Iterator[None]:
    """Wait until no other process of this home holds the lock. The system frees it when its holder dies."""
    with _lock(name):
        yield


@contextmanager
def locked_if_free(name: str, patience_seconds: float = 0) -> Iterator[bool]:
    """Yield whether the lock was to be had."""
    lock = _lock(name)
    try:
        lock.acquire(timeout=patience_seconds)
    except TimeoutError:
        yield False
        return
    try:
        yield True
    finally:
        lock.release()


@contextmanager
def opening_database(path: Path) -> Iterator[None]:
    """Around the first use of a SQLite file by a library whose migrations can neither race nor resume."""
    unfinished = path.with_name(f".{path.name}.unfinished")
    path.parent.mkdir(parents=True, exist_ok=True)
    with locked(f"schema-{path.name}"):
        if unfinished.exists() or not path.exists():
            unfinished.touch()
            for suffix in ("", "-wal", "-shm", "-journal"):
                path.with_name(path.name + suffix).unlink(missing_ok=True)
        yield
        unfinished.unlink(missing_ok=True)


@contextmanager
def scratch(name: str) -> Iterator[Path]:
    """An empty folder in the home, for one process at a time. What a kill leaves there goes at its next use."""
    folder = settings.home() / "work" / name
    with locked(f"scratch-{name}"):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)
