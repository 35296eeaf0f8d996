"""What a repository says about its own files: .gitignore, .stenoignore and linguist attributes. Light."""

import os
import re
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple, TypeAlias

from stenocode.corpus import git, identity
from stenocode.corpus.patterns import Patterns
from stenocode.corpus.text import decode

LINGUIST = ("vendored", "generated", "documentation")
RULE_FILES = (".stenoignore", ".gitignore", ".gitattributes")
_ATTRIBUTE_LINE = re.compile(r'\s*(?:"([^"]*)"|([^\s#]\S*))\s+(.*)')

_Line: TypeAlias = tuple[bool, str]  # Whether the rule applies or is lifted, and where it is written.
_Layers: TypeAlias = tuple[tuple[str, Patterns[_Line]], ...]  # Each with its folder, innermost first.


class Drop(NamedTuple):
    """Why a file is not in the corpus."""

    reason: str
    detail: str = ""


@lru_cache(maxsize=256)
def _ignore_file(data: bytes, origin: str) -> Patterns[_Line]:
    lines = []
    for number, line in enumerate(decode(data).split("\n"), 1):
        glob = line.rstrip(" ")
        glob += " " if glob.endswith("\\") and glob != line else ""
        if glob and not glob.startswith("#"):
            lines.append((glob.removeprefix("!"), (not glob.startswith("!"), f"{origin}:{number}")))
    return Patterns(lines)


def _attributes_file(data: bytes, origin: str, kind: str) -> Patterns[_Line]:
    lines = []
    for number, line in enumerate(decode(data).split("\n"), 1):
        if match := _ATTRIBUTE_LINE.match(line):
            glob = match[1] or match[2] or ""
            for word in match[3].split():
                name, _, value = word.lstrip("-!").partition("=")
                if name == f"linguist-{kind}":
                    applies = word[0] not in "-!" and value.lower() != "false"
                    lines.append((glob + "**" * glob.endswith("/"), (applies, f"{origin}:{number}")))
    return Patterns(lines)


class Rules:
    """The rules of one tree. Paths are relative to its top, and `read` gives a file's bytes if it exists."""

    def __init__(self, read: Callable[[str], bytes | None], excludes: Sequence[tuple[str, bytes]] = ()) -> None:
        self._read = read
        self._outermost = {".gitignore": tuple(("", _ignore_file(data, origin)) for origin, data in excludes)}
        self._layers: dict[str, dict[str, _Layers]] = {}
        self._folders: dict[str, Drop | None] = {"": None}

    def _in(self, folder: str) -> dict[str, _Layers]:
        if folder not in self._layers:
            layers = dict(self._in(folder.rpartition("/")[0]) if folder else self._outermost)
            prefix = f"{folder}/" if folder else ""
            for name in RULE_FILES:
                if data := self._read(prefix + name):
                    if name == ".gitattributes":
                        found = {kind: _attributes_file(data, prefix + name, kind) for kind in LINGUIST}
                    else:
                        found = {name: _ignore_file(data, prefix + name)}
                    layers |= {k: ((prefix, new), *layers.get(k, ())) for k, new in found.items() if new.values}
            self._layers[folder] = layers
        return self._layers[folder]

    def says(self, kind: str, path: str, is_folder: bool = False) -> _Line | None:
        """The deciding line of an ignore file or a linguist attribute."""
        for prefix, patterns in self._in(path.rpartition("/")[0]).get(kind, ()):
            if line := patterns.match(path[len(prefix) :], is_folder):
                return line
        return None

    def may_lift(self, kind: str, folder: str) -> bool:
        """Whether an attribute might declare some file in the folder to be the project's own after all."""
        return any(not applies for _, patterns in self._in(folder).get(kind, ()) for applies, _ in patterns.values)

    def ignores(self, path: str, is_folder: bool = False) -> Drop | None:
        """As in git, nothing inside an ignored folder comes back. A .stenoignore overrules a .gitignore."""
        parent = path.rpartition("/")[0]
        if parent not in self._folders:
            self._folders[parent] = self.ignores(parent, True)
        if drop := self._folders[parent]:
            return drop
        for name in RULE_FILES[:2]:
            if line := self.says(name, path, is_folder):
                return Drop(name[1:], line[1]) if line[0] else None
        return None


def _contents(path: Path) -> bytes | None:
    return path.read_bytes() if os.path.isfile(path) else None


@cache
def _personal_excludes() -> Path:
    default = os.path.join(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "git", "ignore")
    return Path(os.path.expanduser(git.configuration(None, r"^core\.excludesfile$").get("core.excludesfile", default)))


def on_disk(top: Path) -> Rules:
    """The rules of a folder. In a working tree they include git's two private exclude files."""
    files = []
    if directory := identity.git_directory(top):
        files = [identity.common_directory(directory) / "info" / "exclude", _personal_excludes()]
    excludes = [(str(file), data) for file in files if (data := _contents(file))]
    return Rules(lambda path: _contents(top / path), excludes)


def is_ignored(path: str | os.PathLike[str]) -> bool:
    """Whether a .gitignore or .stenoignore covers this file, under its own name or the one that a link leads to."""
    for file in {Path(os.path.abspath(path)), Path(os.path.realpath(path))}:
        top = next((folder for folder in file.parents if identity.git_directory(folder)), Path(file.anchor))
        if file != top and on_disk(top).ignores(file.relative_to(top).as_posix(), os.path.isdir(file)):
            return True
    return False
