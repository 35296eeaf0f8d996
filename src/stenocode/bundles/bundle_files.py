"""A bundle's files: their digests, the receipt that lists them, and copies that share the large ones."""

import hashlib
import json
import os
import shutil
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from stenocode import layout, storage

RECEIPT = "published.json"
_SHARED_BYTES = 1 << 16


def _read_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@lru_cache(maxsize=4096)
def _memo(device: int, inode: int, size: int, modified_ns: int) -> list[str]:
    return []


def digest_of(path: Path) -> str:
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
    return {path.relative_to(folder).as_posix(): digest_of(path) for path in paths}


def identity(folder: Path) -> str:
    """The same for two bundles with the same files, in whichever registry."""
    return hashlib.sha256(json.dumps(contents(folder), sort_keys=True).encode()).hexdigest()


def link_shared(digest: str, target: Path, shared: Path) -> bool:
    """Make `target` a link to the copy in `shared` of the file with this digest, if there is a sound one."""
    with suppress(OSError):
        if digest.isalnum() and digest_of(shared / digest) == digest:
            os.link(shared / digest, target)
            return True
    return False


def copy_file(source: Path, target: Path, digest: str, shared: Path) -> None:
    """A large file becomes a link to the one copy of it in `shared`, and never to its source."""
    if link_shared(digest, target, shared):
        return
    shutil.copyfile(source, target)
    if target.stat().st_size > _SHARED_BYTES:
        # Where the file system has no links, the copy simply stays.
        with suppress(OSError), storage.atomic(shared / digest) as partial:
            os.link(target, partial)


def copy_bundle(source: Path, target: Path, origin: str, shared: Path) -> None:
    """Copy the files with a receipt for them."""
    files = contents(source)
    layout.make_folder(shared)
    for name, digest in files.items():
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        copy_file(source / name, target / name, digest, shared)
    storage.write_json(target / RECEIPT, {"origin": origin, "files": files})


def link_or_copy(source: str | Path, target: str | Path) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copyfile(source, target)


def lay(source: Path, target: Path, *without: str) -> Path:
    """Link a folder's files into another, but for those that match a pattern. They replace files of the same name."""

    def place(file: str, link: str) -> None:
        Path(link).unlink(missing_ok=True)  # Writing to it would change the bundle that it is linked from.
        link_or_copy(file, link)

    shutil.copytree(
        source, target, copy_function=place, ignore=shutil.ignore_patterns(RECEIPT, *without), dirs_exist_ok=True
    )
    return target


def is_whole(folder: Path, origin: str | None = None) -> bool:
    """Whether the folder has the files of its receipt, and was published from `origin` if that is given."""
    try:
        receipt = storage.read_json(folder / RECEIPT)
        return origin in (None, receipt["origin"]) and receipt["files"] == contents(folder)
    except (OSError, ValueError, LookupError, TypeError):
        return False


def drop_unshared(shared: Path) -> None:
    """Delete the large files that no bundle holds any more."""
    for file in shared.glob("*"):
        with suppress(FileNotFoundError):
            if file.stat().st_nlink == 1 or file.name.startswith("."):
                file.unlink()
