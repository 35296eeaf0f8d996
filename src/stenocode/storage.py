"""Writing, locking and deleting files, so that a kill or a second process never leaves half of one."""

import json
import os
import shutil
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import quote

from stenocode import layout, settings

if TYPE_CHECKING:
    from filelock import BaseFileLock

R = TypeVar("R")

# Windows refuses to replace a file that is open, and to open one that is being replaced. Both last a moment.
_PAUSES_SECONDS = [0.001 * 2**n for n in range(12)] if os.name == "nt" else []


def _patiently(action: Callable[[], R]) -> R:
    for seconds in _PAUSES_SECONDS:
        with suppress(PermissionError):
            return action()
        time.sleep(seconds)
    return action()


def _allow_deleting(path: Path) -> None:
    with suppress(OSError):
        about = path.lstat()
        if stat.S_ISLNK(about.st_mode) or getattr(about, "st_reparse_tag", None):  # A link, or a junction of Windows.
            return
        if path.is_dir():
            path.chmod(about.st_mode | stat.S_IRWXU)
            for child in path.iterdir():
                _allow_deleting(child)
        elif not about.st_mode & stat.S_IWUSR:
            path.chmod(about.st_mode | stat.S_IWUSR)


def remove(path: Path, ignore_errors: bool = False) -> None:
    """Delete a file or folder if it is there, with read-only parts such as git's packs. Links are not followed."""

    def delete(ignoring: bool) -> None:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path, ignore_errors=ignoring)
        else:
            path.unlink(missing_ok=True)

    try:
        delete(False)
    except OSError:
        _allow_deleting(path)
        with suppress(OSError if ignore_errors else FileNotFoundError):
            delete(ignore_errors)


def discard(path: Path) -> None:
    """Delete what can be deleted. A kill never leaves half of a folder under its real name."""
    if path.is_dir():
        path = path.rename(path.with_name(f".{os.urandom(6).hex()}.removed"))
    remove(path, ignore_errors=True)


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a path to write a file or a new folder at. It becomes `path` if the block succeeds."""
    partial = layout.make_folder(path.parent) / f".{path.name}.{os.urandom(6).hex()}.partial"
    try:
        yield partial
        if layout.is_exposed(path):
            layout.close(partial)
        _patiently(lambda: partial.replace(path))
    finally:
        remove(partial)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as partial, open(partial, "w", encoding="utf-8", newline="", opener=layout.opener) as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=1))


def read_text(path: Path) -> str:
    """A file that `write_text` may be replacing."""
    return _patiently(path.read_bytes).decode()


def read_json(path: Path) -> Any:
    return json.loads(_patiently(path.read_bytes))


def _lock(name: str) -> "BaseFileLock":
    from filelock import FileLock

    return FileLock(layout.make_folder(settings.home() / "locks") / f"{name}.lock", mode=0o600)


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


def sqlite_url(path: Path, driver: str = "sqlite") -> str:
    """SQLAlchemy decodes the path, and ends it at a question mark."""
    return f"{driver}:///{quote(path.as_posix(), safe='/:')}"


@contextmanager
def opening_database(path: Path) -> Iterator[None]:
    """Around the first use of a SQLite file by a library whose migrations can neither race nor resume."""
    unfinished = path.with_name(f".{path.name}.unfinished")
    layout.make_folder(path.parent)
    with locked(f"schema-{path.name}"):
        if unfinished.exists() or not path.exists():
            unfinished.touch(0o600)
            for suffix in ("", "-wal", "-shm", "-journal"):
                path.with_name(path.name + suffix).unlink(missing_ok=True)
            path.touch(0o600)  # SQLite gives its journals the same mode.
        yield
        unfinished.unlink(missing_ok=True)


@contextmanager
def scratch(name: str) -> Iterator[Path]:
    """An empty folder in the home, for one process at a time. What a kill leaves there goes at its next use."""
    folder = settings.home() / "work" / name
    with locked(f"scratch-{name}"):
        remove(folder)
        try:
            yield layout.make_folder(folder / "files")  # One level down, where a copy may bring its source's mode.
        finally:
            remove(folder, ignore_errors=True)


def clear_scratch(name: str) -> None:
    """Delete what a kill has left in a scratch folder, unless that is in use."""
    if (folder := settings.home() / "work" / name).exists():
        with locked_if_free(f"scratch-{name}") as is_idle:
            if is_idle:
                remove(folder, ignore_errors=True)
