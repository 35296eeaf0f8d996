"""Finding git's own folders on disk, without running git."""

import os
from pathlib import Path


def is_git_directory(folder: Path) -> bool:
    return (folder / "HEAD").is_file() and (folder / "objects").is_dir() and (folder / "refs").is_dir()


def git_directory(checkout: Path) -> Path | None:
    """The git directory of a working tree's top folder. Worktrees and submodules have a file that points to it."""
    link = checkout / ".git"
    if os.path.isfile(link):
        link = checkout / os.fsdecode(link.read_bytes()).removeprefix("gitdir:").strip()
    return link.resolve() if os.path.isfile(link / "HEAD") else None


def common_directory(directory: Path) -> Path:
    """The git directory that all worktrees share."""
    link = directory / "commondir"
    return (directory / os.fsdecode(link.read_bytes()).strip()).resolve() if link.is_file() else directory
