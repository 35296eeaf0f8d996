"""The local model folder. It is all that `load()` and the editor read, so they start fast and work offline.

models/<name>/champion    the current version's number
models/<name>/<version>/  its bundle
models/<name>/repository.json  where a personal model's repository is
models/.shared/<digest>   large files, which bundles hold as hard links
"""

import os
from contextlib import suppress
from pathlib import Path

from stenocode import layout, settings, storage
from stenocode.bundles import naming
from stenocode.bundles.bundle_files import RECEIPT, contents, copy_bundle, digest_of, drop_unshared, is_whole
from stenocode.errors import StenoError
from stenocode.repos.identity import addresses, folder_of, places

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


def find(repo: str | os.PathLike[str] | None = None, starter_too: bool = False) -> Path:
    """The champion of a named model, or the repository's, or else the base champion."""
    if repo is not None and naming.is_name(repo):
        if repo != naming.GATES and (named := current(str(repo))):
            return named
        raise StenoError(
            f"There is no typing model named {repo} here; see `steno models list`, and `steno models pull`."
        )
    if found := (repo is not None and current(name_for(folder_of(repo), borrowing=True))) or current(naming.BASE):
        return found
    if starter_too and (found := current(naming.STARTER)):
        return found
    raise StenoError(
        "There is no model yet; run `steno personalize SOURCE` or `steno train SOURCE`, "
        "or `steno models pull` if your team has a registry."
    )


def verified(folder: Path) -> Path:
    """Refuse a bundle in which a file was changed. Only those that are newer than the receipt have to be read."""
    receipt = folder / RECEIPT
    try:
        checked_ns, files = receipt.stat().st_mtime_ns, storage.read_json(receipt)["files"]
        touched = [name for name in files if (folder / name).stat().st_mtime_ns > checked_ns]
    except (OSError, ValueError, LookupError, TypeError):
        return folder  # Loading it names what is missing.
    if changed := next((name for name in touched if digest_of(folder / name) != files[name]), None):
        remedy = "steno personalize" if folder.parents[1] != _root() else "steno models pull"
        raise StenoError(f"The model in {folder} is damaged ({changed} has changed); run `{remedy}` to restore it.")
    if touched:  # As after a copy of the home.
        with suppress(OSError):
            os.utime(receipt)
    return folder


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
    if name == naming.BASE and current(naming.STARTER):
        remove(naming.STARTER)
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
