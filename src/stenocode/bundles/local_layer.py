"""Where a working tree's local layer is kept: `models/.local/`, which no registry ever reads.

With a shared registry, this is how uncommitted, untracked and unpushed code serves its owner.
"""

import os
from pathlib import Path

from stenocode import settings, storage
from stenocode.bundles import bundle_files, local_models
from stenocode.repos import git_folders, identity

_FOLDER = ".local"
_TREE = "tree"  # Beside a layer's versions: the path of its working tree.


def tree_of(source: str | os.PathLike[str]) -> Path | None:
    """The top of the working tree, or the plain folder. None for a URL or a bare repository."""
    if identity.is_remote(os.fspath(source)) or git_folders.is_git_directory(
        path := Path(os.path.expanduser(source)).resolve()
    ):
        return None
    return (identity.checkout_of(path) if path.is_dir() else None) or path


def readable_tree(source: str | os.PathLike[str]) -> Path | None:
    """The tree whose files a model may draw on. A home or a folder outside git only once it is personalized."""
    if (tree := tree_of(source)) is None or not tree.is_dir():
        return None
    is_project = identity.checkout_of(tree) and not Path.home().resolve().is_relative_to(tree)
    return tree if is_project or find(tree) or local_models.current(local_models.name_for(tree)) else None


def name_for(tree: Path) -> str:
    """As `shelf` knows it. Two clones of one repository have a layer each."""
    return f"{_FOLDER}/{identity.slug(str(tree))}"


def find(source: str | os.PathLike[str] | None) -> Path | None:
    return local_models.current(name_for(tree)) if source is not None and (tree := tree_of(source)) else None


def _trees() -> dict[str, Path]:
    notes = (settings.home() / "models" / _FOLDER).glob(f"*/{_TREE}")
    return {f"{_FOLDER}/{note.parent.name}": Path(storage.read_json(note)) for note in notes}


def publish(tree: Path, folder: Path) -> Path:
    """Put a layer in use, and delete those of working trees that are gone."""
    for name, other in _trees().items():
        if not other.exists():
            local_models.remove(name)
    storage.write_json(settings.home() / "models" / name_for(tree) / _TREE, str(tree))
    return local_models.publish(name_for(tree), bundle_files.identity(folder)[:16], folder)


def remove(ids: set[str]) -> list[Path]:
    """Delete the layers of the working trees that go by one of these ids, and return those trees."""
    found = {name: tree for name, tree in _trees().items() if ids & {*identity.addresses(identity.places(tree))}}
    for name in found:
        local_models.remove(name)
    return list(found.values())
