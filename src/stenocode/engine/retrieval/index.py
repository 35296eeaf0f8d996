"""Lines of code, found by the names in them."""

import re
import zlib
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from stenocode.engine.backbone_text import shortened_string
from stenocode.engine.counts.symbols import Codes, Indices
from stenocode.languages import Language
from stenocode.privacy.secrets import MARKER

_NAME_OR_BREAK = re.compile(rb"[A-Za-z_\x80-\xff][\w\x80-\xff]+|\n")
_BLANK_LINES = re.compile(r"\n\s*\n")
_INDENTS = re.compile(r"\n[ \t]+")
_BETWEEN_FILES = b"\n" * 18  # So that no passage has lines of two.
_LINE_BITS = np.uint64(32)
_BREAK = zlib.crc32(b"\n")


class File(NamedTuple):
    path: str | None
    text: bytes
    keys: Codes  # A name's hash above its line's number.


def names(text: str) -> list[int]:
    return [zlib.crc32(each) for each in _NAME_OR_BREAK.findall(text.encode(errors="replace")) if each != b"\n"]


def unindented(text: str) -> str:
    return _INDENTS.sub("\n", _BLANK_LINES.sub("\n", text))


@cache
def _texts(language: Language) -> re.Pattern[str]:
    return re.compile("|".join(language.texts))


def _kept(match: re.Match[str]) -> str:
    text, start = match[0], match.start()
    if not text.startswith(("#", "//", "/*")):
        return shortened_string(text)
    follows_code = match.string[match.string.rfind("\n", max(start - 200, 0), start) + 1 or start : start].strip()
    return text.partition("\n")[0] if follows_code and not text.startswith("/*") else ""


def prepare(path: str | None, text: str, language: Language) -> File:
    """Without blank lines, lines of comment and the ends of long strings. The text has no secrets."""
    kept = _BLANK_LINES.sub("\n", _texts(language).sub(_kept, f"\n{text}\n"))
    code = kept.replace(MARKER, "").encode(errors="replace") + _BETWEEN_FILES
    found = _NAME_OR_BREAK.findall(code)
    hashes = np.fromiter(map(zlib.crc32, found), np.uint64, len(found))
    breaks = hashes == _BREAK
    return File(path, code, np.unique((hashes << _LINE_BITS | breaks.cumsum(dtype=np.uint64))[~breaks]))


class Index:
    def __init__(self, files: Iterable[File]) -> None:
        self.spans: dict[str | None, range] = {}
        self.size, texts, keys = 0, [], [np.zeros(0, np.uint64)]
        for file in files:
            texts.append(file.text)
            keys.append(file.keys + np.uint64(self.size))
            self.spans[file.path] = range(self.size, self.size + file.text.count(b"\n"))
            self.size = self.spans[file.path].stop
        self._text, self._keys = b"".join(texts), np.concatenate(keys)
        self._keys.sort()
        self._starts = np.append(0, (np.frombuffer(self._text, np.uint8) == ord("\n")).nonzero()[0] + 1).astype("u4")

    def ranges(self, hashes: Sequence[int]) -> tuple[Indices, Indices]:
        """For each name, where its entries start and stop."""
        low = np.array(hashes, np.uint64) << _LINE_BITS
        return self._keys.searchsorted(low), self._keys.searchsorted(low | np.uint64(2**32 - 1))

    def lines(self, entries: Indices | slice) -> Indices:
        return self._keys[entries].astype(np.uint32).astype(np.intp)

    def text(self, first: int, stop: int) -> str:
        start, end = self._starts[max(first, 0)], self._starts[max(min(stop, self.size), 0)]
        found = self._text[start:end].decode().strip("\n")
        return f"{found}\n" if found else ""

    @cached_property
    def unindented(self) -> str:
        return unindented(self._text.decode())
