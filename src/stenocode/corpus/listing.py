"""The files of a folder or a commit, divided into those to read and those dropped unread."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from stenocode import layout
from stenocode.corpus import filters, licences
from stenocode.corpus.vendoring import Vendoring
from stenocode.languages.embedded import SHEBANG_CHARS
from stenocode.repos import git, git_folders, ignore
from stenocode.repos.ignore import Drop, Rules

_VERSION_CONTROL = (".git", ".hg", ".svn")
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
_MOST_COUNTED = 200_000


class Entry(NamedTuple):
    path: str
    size: int
    version: str  # A blob's id, or what changes when a file on disk does.
    lifted: tuple[str, ...]  # Reasons that the file's attributes rule out.


@dataclass
class Listing:
    entries: list[Entry] = field(default_factory=list)
    # Path, reason, detail and number of files. A path that ends in "/" stands for a whole folder.
    dropped: list[tuple[str, str, str, int]] = field(default_factory=list)
    licence: str | None = None

    def drop(self, path: str, why: Drop, files: int = 1) -> None:
        self.dropped.append((printable(path), why.reason, printable(why.detail), files))

    def add(self, path: str, size: int, version: str, verdict: Drop | frozenset[str]) -> None:
        if isinstance(verdict, Drop):
            self.drop(path, verdict)
        else:
            self.entries.append(Entry(path, size, version, tuple(sorted(verdict))))


def printable(path: str) -> str:
    """A path as we store it: valid text, with accents composed the same way on every system."""
    return path if path.isascii() else unicodedata.normalize("NFC", os.fsencode(path).decode(errors="backslashreplace"))


def read_file(path: Path, most: int = filters.LARGEST_NOTEBOOK + 1) -> bytes | None:
    try:
        with open(path, "rb", opener=lambda name, flags: os.open(name, flags | getattr(os, "O_NOFOLLOW", 0))) as file:
            return file.read(most)
    except OSError:
        return None


def of_commit(objects: git.Objects, commit: str, absent: Drop) -> Listing:
    """`absent` is the reason for a blob that the clone does not have."""
    tree = list(objects.tree(commit))
    small = {e.path: e.blob for e in tree if e.mode.startswith("100") and (e.size or 0) <= filters.LARGEST_FILE}

    def read(path: str) -> bytes | None:
        return objects.read(small[path]) if path in small else None

    names: defaultdict[str, set[str]] = defaultdict(set)
    for path in small:
        while path:
            path, slash, name = path.rpartition("/")
            if name in names[path + slash]:
                break
            names[path + slash].add(name)
    rules, vendoring = ignore.of_commit(read), Vendoring(lambda folder: list(names[folder]), read)
    listing = Listing(licence=licences.detect([path for path in small if "/" not in path], read))
    for mode, blob, size, path in tree:
        if path.count("/") > filters.DEEPEST_PATH:
            listing.drop(path, Drop("oversized", "nested too deeply"))
        elif not mode.startswith("100"):
            listing.drop(path, Drop("symlink" if mode == "120000" else "submodule"))
        elif size is None:
            verdict = filters.by_path(path, 0, rules, vendoring, read)
            listing.drop(path, verdict if isinstance(verdict, Drop) else absent)
        else:
            listing.add(path, size, blob, filters.by_path(path, size, rules, vendoring, read))
    return listing


def _count(folder: str) -> int:
    """The files in a folder that is dropped whole. A data folder may hold millions, so counting stops somewhere."""
    total, waiting = 0, [folder]
    while waiting and total < _MOST_COUNTED:
        try:
            with os.scandir(waiting.pop()) as entries:
                for entry in entries:
                    if not entry.is_dir(follow_symlinks=False):
                        total += 1
                    elif entry.name not in _VERSION_CONTROL:
                        waiting.append(entry.path)
        except OSError:
            continue
    return total


def _names(folder: Path) -> list[str]:
    try:
        return [] if folder.is_symlink() else os.listdir(folder)
    except OSError:
        return []


def _whole_folder(
    folder: Path, path: str, rules: Rules, vendoring: Vendoring, prefix: str, in_checkout: bool
) -> Drop | None:
    if path.count("/") >= filters.DEEPEST_PATH:
        return Drop("oversized", "nested too deeply")
    if drop := rules.ignores(prefix + path, True):
        return drop
    if in_checkout and os.path.lexists(folder / ".git"):
        return Drop("submodule")
    if any(os.path.exists(folder / mark) for mark in _ENVIRONMENT_MARKS):
        return Drop("vendored", "an installed environment")
    drop = vendoring.of(f"{path}/")
    return drop if drop and not rules.may_lift("vendored", prefix + path) else None


def of_folder(root: Path, checkout: Path | None, home: Path) -> Listing:
    """The files as they are on disk."""
    *_, listing = folder_by_folder(root, checkout, home, _count)
    listing.entries.sort()
    return listing


def folder_by_folder(root: Path, checkout: Path | None, home: Path, count: Callable[[str], int]) -> Iterator[Listing]:
    """One listing, as it grows. `count` gives the number of files in a folder that is dropped."""
    top = checkout or root
    prefix = "" if top == root else f"{root.relative_to(top).as_posix()}/"
    rules = ignore.on_disk(top)
    vendoring = Vendoring(
        lambda folder: _names(root / folder), lambda path: read_file(root / path) if (root / path).is_file() else None
    )
    listing = Listing(licence=licences.detect(os.listdir(top), lambda name: read_file(top / name)))

    def start(path: str) -> bytes | None:
        return read_file(root / path, SHEBANG_CHARS)

    waiting = [""]
    while waiting:
        yield listing
        parent = waiting.pop()
        try:
            entries = sorted(os.scandir(root / parent), key=lambda entry: entry.name)
        except OSError as error:
            listing.drop(parent, Drop("missing", error.strerror or ""))
            continue
        for entry in entries:
            path = parent + entry.name
            if entry.name in _VERSION_CONTROL or entry.path == str(home):
                continue
            if entry.path.startswith(str(home)) and layout.is_ours(Path(entry.path)):  # The project is the home.
                continue
            try:
                if entry.is_symlink():
                    listing.drop(path, Drop("symlink"))
                elif entry.is_dir():
                    folder = Path(entry.path)
                    if drop := _whole_folder(folder, path, rules, vendoring, prefix, checkout is not None):
                        listing.drop(f"{path}/", drop, count(entry.path) or int(drop.reason == "submodule"))
                    elif not git_folders.is_git_directory(folder):
                        waiting.append(f"{path}/")
                elif entry.is_file():
                    stat = entry.stat()
                    verdict = filters.by_path(path, stat.st_size, rules, vendoring, start, prefix)
                    listing.add(path, stat.st_size, f"{stat.st_mtime_ns} {stat.st_ctime_ns}", verdict)
                else:
                    listing.drop(path, Drop("unsupported", "not a regular file"))
            except OSError as error:
                listing.drop(path, Drop("missing", error.strerror or ""))
    yield listing
