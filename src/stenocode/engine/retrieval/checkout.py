"""A repository's files, indexed in memory when a language first needs them."""

import os
import time
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path

from stenocode.corpus import filters, listing, working_files
from stenocode.engine.interruption import give_way
from stenocode.engine.recent import Recent
from stenocode.engine.retrieval.index import File, Index, prepare
from stenocode.languages import BY_EXTENSION, LANGUAGES, Language

MOST_BYTES = 12_000_000  # Per language, of the smallest files.
_MOST_OPEN = 3
_FRESH_SECONDS, _LOOKING_SHARE = 2, 0.02  # Of the time, at most that much goes to looking for changes.
Code = tuple[str, str, str]  # A path, a language, and code with no secrets.


class Checkout:
    """Of files that are given."""

    def __init__(self, files: Iterable[Code] = ()) -> None:
        self._given = sorted(files, key=lambda file: len(file[2]))
        self._indexes: dict[str, Index] = {}
        self._work: dict[str, Iterator[None]] = {}

    def index(self, language: Language) -> Index:
        if language.counted_as not in self._indexes:
            self._go_on(language.counted_as)
        return self._indexes[language.counted_as]

    def _go_on(self, name: str) -> None:
        """After an interruption, the next call goes on from there."""
        work = self._work.pop(name, None) or self._read(name)
        for _ in work:
            self._work[name] = work
            give_way()
            del self._work[name]

    def _read(self, name: str) -> Iterator[None]:
        found, size = [], 0
        for path, language, code in self._given:
            if LANGUAGES[language].counted_as == name and (size := size + len(code)) <= MOST_BYTES:
                found.append(prepare(path, code, LANGUAGES[language]))
                yield
        self._indexes[name] = _index(found)


def _index(files: Iterable[File]) -> Index:
    return Index(sorted(files, key=lambda file: file.path or ""))


class CheckoutOnDisk(Checkout):
    """Of the files that a corpus would have of a working tree."""

    def __init__(self, root: Path) -> None:
        super().__init__()
        self._root, self._due = root, dict[str, float]()
        self._files: dict[str, dict[listing.Entry, list[File]]] = {}

    def refresh(self, language: Language) -> bool:
        """Look for changes, unless that was done a moment ago. Whether there were any."""
        known = self._indexes.get(name := language.counted_as)
        if known and time.monotonic() >= self._due[name]:
            self._go_on(name)
        return known is not self._indexes.get(name)

    def _read(self, name: str) -> Iterator[None]:
        entries, seconds = list[listing.Entry](), 0.0
        started = time.monotonic()
        for found in working_files.entries(self._root):
            entries, seconds = found, seconds + time.monotonic() - started
            yield
            started = time.monotonic()
        known, files, size = self._files.get(name, {}), dict[listing.Entry, list[File]](), 0
        for entry in working_files.smallest_first(entries):
            plain = BY_EXTENSION.get(filters.extension(entry.path))
            if size <= MOST_BYTES and (not plain or plain.counted_as == name):
                files[entry] = known[entry] if entry in known else list(self._prepared(entry, name))
                size += entry.size * bool(files[entry])
                yield
        if name not in self._indexes or files.keys() != known.keys():
            self._files[name], self._indexes[name] = files, _index(chain.from_iterable(files.values()))
        self._due[name] = time.monotonic() + max(_FRESH_SECONDS, seconds / _LOOKING_SHARE)

    def _prepared(self, entry: listing.Entry, name: str) -> Iterator[File]:
        for language, code in working_files.code(self._root, entry):
            if language.counted_as == name:
                yield prepare(str(self._root / entry.path), code, language)


class Checkouts:
    """The working trees that an engine may read. No request can add one."""

    def __init__(self, home: Path | None) -> None:
        """`home` serves the requests whose path is in no other, and relative paths start there."""
        self._home = home and home.resolve()
        self._roots = [self._home] if self._home else []
        self._opened = Recent[CheckoutOnDisk](_MOST_OPEN)

    def add(self, root: Path) -> bool:
        """Whether it is new."""
        if is_new := (root := root.resolve()) not in self._roots:
            self._roots = sorted([*self._roots, root], reverse=True)  # A folder comes before those that hold it.
        return is_new

    def whole(self, path: str | None) -> str | None:
        return _resolved(self._home or "", path) if path and (self._home or os.path.isabs(path)) else path

    def of(self, path: str | None) -> CheckoutOnDisk | None:
        root = next((root for root in self._roots if path and Path(path).is_relative_to(root)), self._home)
        return self._opened.get(root, partial(CheckoutOnDisk, root)) if root else None


@lru_cache(64)
def _resolved(folder: Path | str, path: str) -> str:
    return os.path.realpath(os.path.join(folder, os.path.expanduser(path)))
