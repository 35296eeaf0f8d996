"""The local model folder. It is all that `load()` and the editor read, so they start fast and work offline.

models/<name>/champion    the current version's number
models/<name>/<version>/  its bundle
models/<name>/repository.json  where a personal model's repository is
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
from stenocode.corpus.identity import addresses, folder_of, places
from stenocode.errors import StenoError
from stenocode.registry import naming

BASE = "steno-base"
GATES = "steno-gates"
RECEIPT = "published.json"
_SHARED_BYTES = 1 << 16
_VERSIONS_KEPT = 2  # The one before the champion may still be open in an editor.


def _root() -> Path:
    return settings.home() / "models"


def pool() -> Path:
    return _root() / ".shared"


def records() -> list[naming.Record]:
    return [naming.read(folder) for name in names() if name.startswith(naming.PERSONAL) and (folder := current(name))]


def keep_record(record: naming.Record) -> None:
    with storage.locked("shelf"):
        if (champion := current(record.name)) and naming.read(champion) != record:
            storage.write_json(_root() / record.name / naming.FILE, record.stored())


def name_for(repo: str | os.PathLike[str], borrowing: bool = False) -> str:
    """The name that a repository's model has here, or would get. A fork may borrow its original's."""
    chain = places(repo)
    if current(name := naming.after(addresses(chain)[0])):
        return name
    found = naming.own(chain, known := records()) or (naming.kin(chain, known) if borrowing else [])
    return found[0].name if found else name


def current(name: str) -> Path | None:
    try:
        return _root() / name / storage.read_text(_root() / name / "champion").strip()
    except FileNotFoundError:
        return None


def names() -> list[str]:
    return sorted(folder.name for folder in layout.entries(_root()) if (folder / "champion").exists())


def find(repo: str | os.PathLike[str] | None = None) -> Path:
    """The repository's champion, or else the base champion."""
    if found := (repo is not None and current(name_for(folder_of(repo), borrowing=True))) or current(BASE):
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


def link_shared(digest: str, target: Path, shared: Path) -> bool:
    """Make `target` a link to the copy in `shared` of the file with this digest, if there is a sound one."""
    with suppress(OSError):
        if digest.isalnum() and _digest(shared / digest) == digest:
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


def is_whole(folder: Path, origin: str | None = None) -> bool:
    """Whether the folder has the files of its receipt, and was published from `origin` if that is given."""
    try:
        receipt = storage.read_json(folder / RECEIPT)
        return origin in (None, receipt["origin"]) and receipt["files"] == contents(folder)
    except (OSError, ValueError, LookupError, TypeError):
        return False


def verified(folder: Path) -> Path:
    """Refuse a bundle in which a file was changed. Only those that are newer than the receipt have to be read."""
    receipt = folder / RECEIPT
    try:
        checked_ns, files = receipt.stat().st_mtime_ns, storage.read_json(receipt)["files"]
        touched = [name for name in files if (folder / name).stat().st_mtime_ns > checked_ns]
    except (OSError, ValueError, LookupError, TypeError):
        return folder  # Loading it names what is missing.
    if changed := next((name for name in touched if _digest(folder / name) != files[name]), None):
        remedy = "steno personalize" if folder.parents[1] != _root() else "steno models pull"
        raise StenoError(f"The model in {folder} is damaged ({changed} has changed); run `{remedy}` to restore it.")
    if touched:  # As after a copy of the home.
        with suppress(OSError):
            os.utime(receipt)
    return folder


def drop_unshared(shared: Path) -> None:
    """Delete the large files that no bundle holds any more."""
    for file in shared.glob("*"):
        with suppress(FileNotFoundError):
            if file.stat().st_nlink == 1 or file.name.startswith("."):
                file.unlink()


def publish(name: str, version: str | int, folder: Path, origin: str = "") -> Path:
    """Make a copy of `folder` the champion. A reader sees the old one or the new one, whole."""
    home, target = _root() / name, _root() / name / str(version)
    with storage.locked("shelf"):
        if not (is_whole(target, origin) and contents(target) == contents(folder)):
            with storage.atomic(target) as partial:
                copy_bundle(folder, partial, origin, pool())
                if target.exists():  # From another registry, or damaged.
                    target.rename(target.with_name(f".{os.urandom(6).hex()}.replaced"))
        os.utime(target)
        storage.write_text(home / "champion", f"{version}\n")
        folders = sorted((path for path in home.iterdir() if path.is_dir()), key=lambda path: -path.stat().st_mtime_ns)
        kept = [path for path in folders if not path.name.startswith(".")][:_VERSIONS_KEPT]
        for path in set(folders) - {target, *kept}:
            storage.remove(path, ignore_errors=True)
        drop_unshared(pool())
    return target


def drop_versions(name: str, origins: set[str]) -> None:
    """Delete the earlier champions that came from these runs."""
    with storage.locked("shelf"):
        for receipt in list((_root() / name).glob(f"*/{RECEIPT}")):
            with suppress(ValueError, LookupError):
                if receipt.parent != current(name) and storage.read_json(receipt)["origin"] in origins:
                    storage.remove(receipt.parent, ignore_errors=True)
        drop_unshared(pool())


def remove(name: str) -> None:
    with storage.locked("shelf"):
        (_root() / name / "champion").unlink(missing_ok=True)
        storage.remove(_root() / name, ignore_errors=True)
        drop_unshared(pool())
