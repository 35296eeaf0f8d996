"""What a repository says about its own files: .gitignore, .stenoignore and linguist attributes. Light."""

import os
import re
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, TypeAlias

from stenocode.decoding import decode
from stenocode.repos import git_folders
from stenocode.repos.ignore_patterns import Patterns, Spelling
from stenocode.repos.working_tree import WorkingTree

LINGUIST = ("vendored", "generated", "documentation")
_IGNORE_FILES = (".stenoignore", ".gitignore")
_WITHOUT_FINAL_SPACES = re.compile(r"(?: *+(?:\\.?|[^ ]))*+", re.DOTALL)
_ATTRIBUTE_LINE = re.compile(r'\s*(?:"([^"]*)"|([^\s#]\S*))\s+(.*)')

_Line: TypeAlias = tuple[bool, str]  # Whether the rule applies or is lifted, and where it is written.
_Layers: TypeAlias = tuple[tuple[str, Patterns[_Line]], ...]  # Each with its folder, innermost first.


class Drop(NamedTuple):
    """Why a file is not in the corpus."""

    reason: str
    detail: str = ""


class _Folder(NamedTuple):
    """The rules in force in a folder, and the working tree that it is in."""

    layers: dict[str, _Layers]
    tree: WorkingTree | None = None
    tree_prefix: str = ""


@lru_cache(maxsize=256)
def _ignore_file(text: str, origin: str, spelling: Spelling) -> Patterns[_Line]:
    lines = []
    for number, line in enumerate(text.split("\n"), 1):
        glob = _WITHOUT_FINAL_SPACES.findall(line.removesuffix("\r").partition("\0")[0])[0]
        if glob and not glob.startswith("#"):
            lines.append((glob.removeprefix("!"), (not glob.startswith("!"), f"{origin}:{number}")))
    return Patterns(lines, spelling)


def _as_git_reads(data: bytes) -> str:
    return os.fsdecode(data.removeprefix(b"\xef\xbb\xbf"))


def _attributes_file(data: bytes, origin: str, kind: str, spelling: Spelling) -> Patterns[_Line]:
    lines = []
    for number, line in enumerate(decode(data).split("\n"), 1):
        if match := _ATTRIBUTE_LINE.match(line):
            glob = match[1] or match[2] or ""
            for word in match[3].split():
                name, _, value = word.lstrip("-!").partition("=")
                if name == f"linguist-{kind}":
                    applies = word[0] not in "-!" and value.lower() != "false"
                    lines.append((glob + "**" * glob.endswith("/"), (applies, f"{origin}:{number}")))
    return Patterns(lines, spelling)


class Rules:
    """The rules of one tree, whose top all paths are relative to.

    `read` gives a file's bytes if it exists, and `tree_at` the working tree that begins at a folder, if one does.
    """

    def __init__(
        self, read: Callable[[str], bytes | None], tree_at: Callable[[str], WorkingTree | None] = lambda folder: None
    ) -> None:
        self._read, self._tree_at = read, tree_at
        self._folders: dict[str, _Folder] = {}
        self._covered: dict[tuple[str, tuple[str, ...]], Drop | None] = {}

    def _in(self, folder: str) -> _Folder:
        if folder not in self._folders:
            outer = self._in(folder.rpartition("/")[0]) if folder else _Folder({})
            self._folders[folder] = self._enter(f"{folder}/" if folder else "", outer)
        return self._folders[folder]

    def _enter(self, prefix: str, outer: _Folder) -> _Folder:
        here = outer._replace(layers=dict(outer.layers))
        if tree := self._tree_at(prefix):
            here = _Folder(here.layers, tree, prefix)
            here.layers[".gitignore"] = tuple(
                (prefix, _ignore_file(_as_git_reads(data), str(file), tree.spelling))
                for file in tree.exclude_files
                if (data := _contents(file))
            )
        spelling = here.tree.spelling if here.tree else Spelling()
        lenient = spelling._replace(any_accents=True)
        found = {}
        if data := self._read(origin := f"{prefix}.gitignore"):
            found[".gitignore"] = _ignore_file(_as_git_reads(data) if here.tree else decode(data), origin, spelling)
        if data := self._read(origin := f"{prefix}.stenoignore"):
            found[".stenoignore"] = _ignore_file(decode(data), origin, lenient)
        if data := self._read(origin := f"{prefix}.gitattributes"):
            found |= {kind: _attributes_file(data, origin, kind, lenient) for kind in LINGUIST}
        here.layers.update({k: ((prefix, new), *here.layers.get(k, ())) for k, new in found.items() if new.values})
        return here

    def says(self, kind: str, path: str, is_folder: bool = False) -> _Line | None:
        """The deciding line of an ignore file or a linguist attribute."""
        for prefix, patterns in self._in(path.rpartition("/")[0]).layers.get(kind, ()):
            if line := patterns.match(path[len(prefix) :], is_folder):
                return line
        return None

    def may_lift(self, kind: str, folder: str) -> bool:
        """Whether an attribute might declare some file in the folder to be the project's own after all."""
        layers = self._in(folder).layers.get(kind, ())
        return any(not applies for _, patterns in layers for applies, _ in patterns.values)

    def _covers(self, path: str, is_folder: bool, files: tuple[str, ...]) -> Drop | None:
        if parent := path.rpartition("/")[0]:
            if (parent, files) not in self._covered:
                self._covered[parent, files] = self._covers(parent, True, files)
            if drop := self._covered[parent, files]:
                return drop
        for name in files:
            if line := self.says(name, path, is_folder):
                return Drop(name[1:], line[1]) if line[0] else None
        return None

    def ignores(self, path: str, is_folder: bool = False) -> Drop | None:
        """As in git, only what is tracked comes back from an ignored folder. A .stenoignore overrules git."""
        drop = self._covers(path, is_folder, _IGNORE_FILES)
        if drop and drop.reason == "gitignore":
            _, tree, prefix = self._in(path.rpartition("/")[0])
            if tree and tree.tracks(path[len(prefix) :], is_folder):
                return self._covers(path, is_folder, _IGNORE_FILES[:1])
        return drop


def _contents(path: Path) -> bytes | None:
    return path.read_bytes() if os.path.isfile(path) else None


def of_commit(read: Callable[[str], bytes | None]) -> Rules:
    """Every file of a commit is tracked, so git ignores none."""
    return Rules(lambda path: None if path.endswith(".gitignore") else read(path))


def on_disk(top: Path) -> Rules:
    """The rules of a folder, and of any working trees in it."""

    def read(path: str) -> bytes | None:
        is_unfollowed = path.endswith(".gitignore") and os.path.islink(top / path)  # As in git.
        return None if is_unfollowed else _contents(top / path)

    def tree_at(folder: str) -> WorkingTree | None:
        directory = git_folders.git_directory(top / folder)
        return WorkingTree(top / folder, directory) if directory else None

    return Rules(read, tree_at)


def is_ignored(path: str | os.PathLike[str]) -> bool:
    """Whether git or a .stenoignore ignores this file, under its own name or the one that a link leads to."""
    for file in {Path(os.path.abspath(path)), Path(os.path.realpath(path))}:
        top = next((folder for folder in file.parents if git_folders.git_directory(folder)), Path(file.anchor))
        if file != top and on_disk(top).ignores(file.relative_to(top).as_posix(), os.path.isdir(file)):
            return True
    return False
