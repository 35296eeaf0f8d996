"""The server's copy of one text in the editor.

pygls keeps such copies too, but it also ends lines at form feeds, after which incremental edits corrupt them.
"""

import copy
import re
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from stenocode.languages.embedded import MARKS
from stenocode.languages.tokens import LINE_BREAK
from stenocode.privacy.secrets import MARKER, redact

MOST_CHARACTERS = 1_000_000
_SECRET_ROWS = 120  # The longest secret is a private key: 8,192 bits take 100 lines.
_MARK_CHARS = 1000
_BREAK = re.compile(LINE_BREAK)
_FENCE = re.compile(r"^[ \t>]*+```++", re.MULTILINE)  # To some lexers it would make a string of its chunk.
# A lone surrogate cannot be encoded. Its replacement is as wide as it, in every position encoding.
_SURROGATE = re.compile("[\ud800-\udfff]")
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Point(NamedTuple):
    """A place in a buffer. Columns count characters, whatever the editor counts."""

    row: int
    column: int

    def after(self, text: str) -> "Point":
        if "\n" in text:
            return Point(self.row + text.count("\n"), len(text) - text.rindex("\n") - 1)
        return Point(self.row, self.column + len(text))


@dataclass(frozen=True)
class Change:
    """An edit that the editor has made, without the text that it replaced by itself."""

    start: Point
    removed: str
    inserted: str
    line: str  # The row of `start`, afterwards.

    @property
    def end(self) -> Point:
        return self.start.after(self.removed)

    def moved(self, point: Point) -> Point:
        """Where the character that was at `point` is now."""
        end, new_end = self.end, self.start.after(self.inserted)
        if point < end:
            return min(point, self.start)
        column = point.column - end.column + new_end.column if point.row == end.row else point.column
        return Point(point.row - end.row + new_end.row, column)


@dataclass(frozen=True)
class Edit:
    """An edit that the server proposes: the text from `start` to `end`, or to the row's end, becomes `text`."""

    start: Point
    text: str
    cursor: Point | None = None
    indent: str = ""  # To be added to the row below.
    end: Point | None = None
    choices: tuple[str, ...] = ()  # To be shown,
    chosen: int = 0  # with this one marked.


def shared_length(left: str, right: str) -> int:
    """The length of the common prefix. Bisection leaves the comparing to C, which matters for whole files."""
    sizes = range(1, min(len(left), len(right)) + 1)
    return bisect_left(sizes, True, key=lambda size: not left.startswith(right[:size]))


def without_secrets(text: str) -> str:
    """The marker goes too, or the model would copy it."""
    return redact(text).replace(MARKER, "")


def adds_marker(typed: str, text: str) -> bool:
    """Whether the model's version of what was typed names the marker, which it may have seen in training."""
    word = MARKER.strip("<>")
    return text.count(word) != typed.count(word)


def _normal(text: str) -> str:
    text = _BREAK.sub("\n", text) if "\r" in text else text
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


class Buffer:
    """Lines without their ends. A buffer that is too large holds none, until it is given a whole text that fits."""

    def __init__(self, uri: str, text: str, version: int, encoding: str = "utf-16") -> None:
        self.uri, self.version = uri, version
        self.revision = 0  # Unlike the editor's version, this also rises when the buffer is closed.
        self.layout = 0  # Rises when the rows that hold code may have changed.
        self.followers: list[Callable[[Change], None]] = []
        self._codec, self._unit_bytes = _CODECS[encoding]
        self._unchecked = range(0)  # Rows that have changed since secrets were last looked for.
        self._streak = -1, 0  # The one row that the latest edits were on, and the revision before them.
        self._reset(text)

    @property
    def skipped(self) -> bool:
        return not self.lines

    def with_text(self, text: str) -> "Buffer":
        """Another buffer, in which secrets have to be looked for only where its text differs."""
        other = copy.copy(self)
        other.lines, other._redacted, other.followers = list(self.lines), list(self._redacted), []
        other.replace_all(text)
        return other

    def units(self, text: str) -> int:
        """The width of a text as the editor counts it."""
        return len(text.encode(self._codec)) // self._unit_bytes

    def point(self, row: int, units: int) -> Point:
        """An editor's position. One past the end of a line or of the text means that end, as the protocol says."""
        if row >= len(self.lines):
            return Point(len(self.lines) - 1, len(self.lines[-1]))
        head = self.lines[row].encode(self._codec)[: units * self._unit_bytes]
        return Point(row, len(head.decode(self._codec, errors="ignore")))

    def replace_all(self, text: str) -> Change | None:
        if self.skipped or len(text) > MOST_CHARACTERS:
            self._reset(text)
            return None
        return self.replace(Point(0, 0), self.point(len(self.lines), 0), text)

    def replace(self, start: Point, end: Point, text: str) -> Change | None:
        if "\r\n" in text:
            self.line_end = "\r\n"
        start, end, text = min(start, end), max(start, end), _normal(text)
        old = "\n".join(self.lines[start.row : end.row + 1])
        old = old[start.column : len(old) - len(self.lines[end.row]) + end.column]
        if old == text and len(text) != 1:  # A single character was typed over itself, as closing brackets are.
            return None
        if old != text:
            head = shared_length(old, text)
            tail = shared_length(old[head:][::-1], text[head:][::-1])
            start, old, text = start.after(old[:head]), old[head : len(old) - tail], text[head : len(text) - tail]
        self._characters += len(text) - len(old)
        if self._characters > MOST_CHARACTERS:
            self._reset(None)
            return None
        end = start.after(old)
        first = self.lines[start.row]
        lines = (first[: start.column] + text + self.lines[end.row][end.column :]).split("\n")
        self._splice(start.row, end.row + 1, lines)
        row = start.row if start.row == end.row and len(lines) == 1 else -1
        self._streak = self._streak if row == self._streak[0] else (row, self.revision)
        self.revision += 1
        self.layout += (
            "\n" in old or "\n" in text or any(MARKS.search(line[:_MARK_CHARS]) for line in (first, lines[0]))
        )
        change = Change(start, old, text, lines[0])
        for follow in self.followers:
            follow(change)
        return change

    def stamp(self, but_for: int | None) -> tuple[int, int]:
        """A value that changes whenever a row other than `but_for` does."""
        return self.layout, self._streak[1] if self._streak[0] == but_for else self.revision

    def redacted(self, but_for: int | None = None) -> list[str]:
        """The lines without their secrets. The row `but_for` may be left raw, so typing on it costs nothing here."""
        if (rows := self._unchecked) and not (len(rows) == 1 and rows.start == but_for):
            low = max(0, rows.start - _SECRET_ROWS)
            window = "\n".join(self.lines[low : rows.stop + _SECRET_ROWS])
            window = _FENCE.sub("", window) if "```" in window else window
            # Only findings are taken over: the window may begin inside a secret that an earlier pass saw whole.
            pairs = zip(window.split("\n"), without_secrets(window).split("\n"), strict=False)
            for row, (raw, line) in enumerate(pairs, low):
                if line != raw:
                    self._redacted[row] = line
            self._unchecked = range(0)
        return self._redacted

    def _splice(self, low: int, high: int, lines: list[str]) -> None:
        self.lines[low:high] = self._redacted[low:high] = lines
        stop, earlier = low + len(lines), self._unchecked
        if earlier:
            low, stop = min(low, earlier.start), max(stop, earlier.stop + stop - high)
        self._unchecked = range(low, stop)

    def _reset(self, text: str | None) -> None:
        text = None if text is None or len(text) > MOST_CHARACTERS else text
        found = _BREAK.search(text or "")
        self.line_end = found[0] if found else "\n"
        self.lines = [] if text is None else _normal(text).split("\n")
        self._characters = sum(map(len, self.lines)) + len(self.lines) - 1
        self._redacted = list(self.lines)
        self._unchecked, self._streak = range(len(self.lines)), (-1, 0)
        self.revision += 1
        self.layout += 1
