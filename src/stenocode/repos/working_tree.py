"""What git knows about a working tree beyond its .gitignore files: its settings, and the files that it tracks."""

import os
import sys
from functools import cached_property, lru_cache
from pathlib import Path

from stenocode.repos import git, git_folders
from stenocode.repos.ignore_patterns import Spelling


@lru_cache(maxsize=4)
def _tracked(directory: Path, top: Path, spelling: Spelling, index_version: object) -> frozenset[str]:
    """Tracked files, and with a final slash the folders that hold any."""
    paths = set(map(spelling.of_path, git.tracked_files(directory, top)))
    folders = paths
    while folders := {path.rpartition("/")[0] for path in folders} - {""}:
        paths |= {f"{folder}/" for folder in folders}
    return frozenset(paths)


class WorkingTree:
    def __init__(self, top: Path, directory: Path) -> None:
        self._top, self._directory = top, directory
        settings = git.core_settings(directory)

        def is_on(name: str) -> bool:
            return settings.get(name, "").lower() not in ("", "false", "no", "off", "0")

        self.spelling = Spelling(is_on("ignorecase"), sys.platform == "darwin" and is_on("precomposeunicode"))
        default = os.path.join(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "git", "ignore")
        personal = top / os.path.expanduser(settings.get("excludesfile", default))
        self.exclude_files = (git_folders.common_directory(directory) / "info" / "exclude", personal)

    @cached_property
    def _paths(self) -> frozenset[str]:
        try:
            index = (self._directory / "index").stat()
            return _tracked(self._directory, self._top, self.spelling, (index.st_ino, index.st_mtime_ns, index.st_size))
        except (OSError, git.GitError):
            return frozenset()

    def tracks(self, path: str, is_folder: bool) -> bool:
        """Whether the file, or any file in the folder, is in the index."""
        return self.spelling.of_path(path) + "/" * is_folder in self._paths
