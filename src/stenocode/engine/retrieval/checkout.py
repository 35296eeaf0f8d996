"""A repository's files, indexed in memory when a language first needs them."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path

from stenocode import settings
from stenocode.corpus import cleaning, filters, listing
from stenocode.engine.recent import Recent
from stenocode.engine.retrieval.index import File, Index, prepare
from stenocode.languages import BY_EXTENSION, LANGUAGES, Language
from stenocode.repos.identity import checkout_of

MOST_BYTES = 12_000_000  # Per language, of the smallest files.
MOST_FILES = 50_000
_MOST_OPEN = 3
_FRESH_SECONDS, _LOOKING_SHARE = 2, 0.02  # Of the time, at most that much goes to looking for changes.
Code = tuple[str, str, str]  # A path, a language, and code with no secrets.
Pause = Callable[[], None]
"""Called between small pieces of work. If it raises, the next call goes on from there."""


class Checkout:
    """Of files that are given."""

    def __init__(self, files: Iterable[Code] = ()) -> None:
        self._given = sorted(files, key=lambda file: len(file[2]))
        self._indexes: dict[str, Index] = {}
        self._work: dict[str, Iterator[None]] = {}

    def index(self, language: Language, pause: Pause) -> Index:
        if language.counted_as not in self._indexes:
            self._go_on(language.counted_as, pause)
        return self._indexes[language.counted_as]

    def _go_on(self, name: str, pause: Pause) -> None:
        work = self._work.pop(name, None) or self._read(name)
        for _ in work:
            self._work[name] = work
            pause()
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

    def refresh(self, language: Language, pause: Pause) -> bool:
        """Look for changes, unless that was done a moment ago. Whether there were any."""
        known = self._indexes.get(name := language.counted_as)
        if known and time.monotonic() >= self._due[name]:
            self._go_on(name, pause)
        return known is not self._indexes.get(name)

    def _read(self, name: str) -> Iterator[None]:
        entries, seconds = list[listing.Entry](), 0.0
        with suppress(OSError):
            started = time.monotonic()
            for found in listing.folder_by_folder(self._root, checkout_of(self._root), settings.home(), lambda _: 0):
                entries, seconds = found.entries, seconds + time.monotonic() - started
                if len(entries) + len(found.dropped) > MOST_FILES:
                    break
                yield
                started = time.monotonic()
        known, files, size = self._files.get(name, {}), dict[listing.Entry, list[File]](), 0
        for entry in sorted(entries, key=lambda entry: (entry.size, entry.path)):
            plain = BY_EXTENSION.get(filters.extension(entry.path))
            if entry.size <= filters.LARGEST_FILE and size <= MOST_BYTES and (not plain or plain.counted_as == name):
                files[entry] = known[entry] if entry in known else list(self._prepared(entry, name))
                size += entry.size * bool(files[entry])
                yield
        if name not in self._indexes or files.keys() != known.keys():
            self._files[name], self._indexes[name] = files, _index(chain.from_iterable(files.values()))
        self._due[name] = time.monotonic() + max(_FRESH_SECONDS, seconds / _LOOKING_SHARE)

    def _prepared(self, entry: listing.Entry, name: str) -> Iterator[File]:
        path = self._root / entry.path
        for language, code in cleaning.clean(entry.path, listing.read_file(path), frozenset(entry.lifted)):
            if language and isinstance(code, str) and LANGUAGES[language].counted_as == name:
                yield prepare(str(path), code, LANGUAGES[language])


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
