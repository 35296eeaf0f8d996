"""The local model folder. It is all that `load()` and the editor read, so they start fast and work offline.

models/<name>/champion    the current version's number
models/<name>/<version>/  its bundle
models/.shared/<digest>   large files, which bundles hold as hard links
"""

import hashlib
import json
import os
import shutil
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from stenocode import layout, settings, storage
from stenocode.corpus.identity import repository_id, slug
from stenocode.errors import StenoError

BASE = "steno-base"
GATES = "steno-gates"
PERSONAL = "steno-repo-"
RECEIPT = "published.json"
_SHARED_BYTES = 1 << 16
_VERSIONS_KEPT = 2  # The one before the champion may still be open in an editor.


def _root() -> Path:
    return settings.home() / "models"


def name_for(repo: str | os.PathLike[str]) -> str:
    return f"{PERSONAL}{slug(repository_id(os.fspath(repo)))}"


def current(name: str) -> Path | None:
    try:
        return _root() / name / storage.read_text(_root() / name / "champion").strip()
    except FileNotFoundError:
        return None


def names() -> list[str]:
    return sorted(folder.name for folder in layout.entries(_root()) if (folder / "champion").exists())


def find(repo: str | os.PathLike[str] | None = None) -> Path:
    """The repository's champion, or else the base champion."""
    if found := (repo is not None and current(name_for(repo))) or current(BASE):
        return found
    raise StenoError(
        "There is no model yet; run `steno personalize SOURCE` or `steno train SOURCE`, "
        "or `steno models pull` if your team has a registry."
    )


def _read_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@lru_cache(maxsize=4096)
def _memo(device: int, inode: int, size: int, modified_ns: int) -> list[str]:
    return []


def _digest(path: Path) -> str:
    """A large file is read once, though a run meets it under many names."""
    about = path.stat()
    if about.st_size <= _SHARED_BYTES or not about.st_ino:
        return _read_digest(path)
    if not (known := _memo(about.st_dev, about.st_ino, about.st_size, about.st_mtime_ns)):
        known.append(_read_digest(path))
    return known[0]


def contents(folder: Path) -> dict[str, str]:
    """The SHA-256 of each file of a bundle."""
    paths = sorted(path for path in folder.rglob("*") if path.is_file() and path != folder / RECEIPT)
    return {path.relative_to(folder).as_posix(): _digest(path) for path in paths}


def identity(folder: Path) -> str:
    """The same for two bundles with the same files, in whichever registry."""
    return hashlib.sha256(json.dumps(contents(folder), sort_keys=True).encode()).hexdigest()


def link_shared(digest: str, target: Path) -> bool:
    """Make `target` a link to the copy that is here of the file with this digest, if there is a sound one."""
    shared = _root() / ".shared" / digest
    with suppress(OSError):
        if digest.isalnum() and _digest(shared) == digest:
            os.link(shared, target)
            return True
    return False


def copy_bundle(source: Path, target: Path, origin: str) -> None:
    """Copy the files with a receipt for them. Large ones become links to one copy of each."""
    files = contents(source)
    layout.make_folder(_root() / ".shared")
    for name, digest in files.items():
        (copy := target / name).parent.mkdir(parents=True, exist_ok=True)
        if link_shared(digest, copy):
            continue
        shutil.copyfile(source / name, copy)
        if copy.stat().st_size > _SHARED_BYTES:
            # Where the file system has no links, the copy simply stays.
            with suppress(OSError), storage.atomic(_root() / ".shared" / digest) as partial:
                os.link(copy, partial)
    storage.write_json(target / RECEIPT, {"origin": origin, "files": files})


def link_or_copy(source: str | Path, target: str | Path) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copyfile(source, target)


def is_whole(folder: Path, origin: str | None = None) -> bool:
    """Whether the folder has the files of its receipt, and was published from `origin` if that is given."""
    try:
        receipt = storage.read_json(folder / RECEIPT)
        return origin in (None, receipt["origin"]) and receipt["files"] == contents(folder)
    except (OSError, ValueError, LookupError, TypeError):
        return False


def drop_unshared() -> None:
    """Delete the large files that no bundle holds any more."""
    for shared in (_root() / ".shared").glob("*"):
        with suppress(FileNotFoundError):
            if shared.stat().st_nlink == 1 or shared.name.startswith("."):
                shared.unlink()


def publish(name: str, version: str | int, folder: Path, origin: str = "") -> Path:
    """Make a copy of `folder` the champion. A reader sees the old one or the new one, whole."""
    home, target = _root() / name, _root() / name / str(version)
    with storage.locked("shelf"):
        if not (is_whole(target, origin) and contents(target) == contents(folder)):
            with storage.atomic(target) as partial:
                copy_bundle(folder, partial, origin)
                if target.exists():  # From another registry, or damaged.
                    target.rename(target.with_name(f".{os.urandom(6).hex()}.replaced"))
        os.utime(target)
        storage.write_text(home / "champion", f"{version}\n")
        folders = sorted((path for path in home.iterdir() if path.is_dir()), key=lambda path: -path.stat().st_mtime_ns)
        kept = [path for path in folders if not path.name.startswith(".")][:_VERSIONS_KEPT]
        for path in set(folders) - {target, *kept}:
            storage.remove(path, ignore_errors=True)
        drop_unshared()
    return target


def remove(name: str) -> None:
    with storage.locked("shelf"):
        (_root() / name / "champion").unlink(missing_ok=True)
        storage.remove(_root() / name, ignore_errors=True)
        drop_unshared()
