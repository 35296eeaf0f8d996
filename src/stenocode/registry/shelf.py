"""The local model folder. It is all that `load()` and the editor read, so they start fast and work offline.

models/<name>/champion    the current version's number
models/<name>/<version>/  its bundle
models/.shared/<digest>   large files, which bundles hold as hard links
"""

import hashlib
import os
import shutil
from contextlib import suppress
from pathlib import Path

from stenocode import settings, storage
from stenocode.corpus.identity import repository_id, slug
from stenocode.errors import StenoError

BASE = "steno-base"
RECEIPT = "published.json"
_SHARED_BYTES = 1 << 16
_VERSIONS_KEPT = 2  # The one before the champion may still be open in an editor.


def _root() -> Path:
    return settings.home() / "models"


def name_for(repo: str | os.PathLike[str]) -> str:
    return f"steno-repo-{slug(repository_id(os.fspath(repo)))}"


def current(name: str) -> Path | None:
    try:
        return _root() / name / (_root() / name / "champion").read_text(encoding="utf-8").strip()
    except FileNotFoundError:
        return None


def names() -> list[str]:
    return sorted(pointer.parent.name for pointer in _root().glob("*/champion"))


def find(repo: str | os.PathLike[str] | None = None) -> Path:
    """The repository's champion, or else the base champion."""
    if found := (repo is not None and current(name_for(repo))) or current(BASE):
        return found
    raise StenoError(
        "There is no model yet; run `steno personalize SOURCE` or `steno train SOURCE`, "
        "or `steno models pull` if your team has a registry."
    )


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def share(folder: Path) -> None:
    """Replace the folder's large files by links to one copy of each."""
    (_root() / ".shared").mkdir(parents=True, exist_ok=True)
    for path in [path for path in folder.rglob("*") if path.is_file() and path.stat().st_size > _SHARED_BYTES]:
        shared = _root() / ".shared" / _digest(path)
        with suppress(OSError):  # Where the file system has no links, the copy simply stays.
            source, target = (shared, path) if shared.exists() and _digest(shared) == shared.name else (path, shared)
            with storage.atomic(target) as partial:
                os.link(source, partial)


def link_or_copy(source: str | Path, target: str | Path) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copyfile(source, target)


def _contents(folder: Path) -> dict[str, str]:
    digests = {}
    for path in sorted(path for path in folder.rglob("*") if path.is_file() and path != folder / RECEIPT):
        digests[path.relative_to(folder).as_posix()] = _digest(path)
    return digests


def is_whole(folder: Path, origin: str) -> bool:
    """Whether the folder was published from `origin`, and has not changed since."""
    try:
        return bool(storage.read_json(folder / RECEIPT) == {"origin": origin, "files": _contents(folder)})
    except (OSError, ValueError):
        return False


def publish(name: str, version: str | int, folder: Path, origin: str = "") -> Path:
    """Make a copy of `folder` the champion. A reader sees the old one or the new one, whole."""
    home, target = _root() / name, _root() / name / str(version)
    with storage.locked("shelf"):
        with storage.atomic(target) as partial:
            shutil.copytree(folder, partial)
            share(partial)
            storage.write_json(partial / RECEIPT, {"origin": origin, "files": _contents(partial)})
            if target.exists():  # From another registry, or damaged.
                target.rename(target.with_name(f".{os.urandom(6).hex()}.replaced"))
        os.utime(target)
        storage.write_text(home / "champion", f"{version}\n")
        folders = sorted((path for path in home.iterdir() if path.is_dir()), key=lambda path: -path.stat().st_mtime_ns)
        kept = [path for path in folders if not path.name.startswith(".")][:_VERSIONS_KEPT]
        for path in set(folders) - {target, *kept}:
            shutil.rmtree(path, ignore_errors=True)
        for shared in (_root() / ".shared").iterdir():
            if shared.stat().st_nlink == 1:
                shared.unlink()
    return target
