"""Which rows of a file or notebook are code, and what the engine may see around a caret."""

import copy
import re
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import urlsplit

from stenocode.languages import BY_ALIAS, BY_EXTENSION, LANGUAGES, Language
from stenocode.languages.embedded import HOST_OF, Chunk, Host, script_language
from stenocode.languages.magics import cell_body, without_commands
from stenocode.server.buffers import MOST_CHARACTERS, Buffer, Point, without_secrets
from stenocode.server.syntax import Scanner, Surroundings

MOST_LINE_CHARACTERS = 1000
_NEAR_ROWS = 100
_MAGIC = re.compile(r"%%?[A-Za-z]+(?:\s|$)")  # The kernels of other languages than Python have only these.
_MAGIC_ROWS = 50  # How far down a cell its magic may be, and how many rows one command may take.


def _after_magics(language: str | None, lines: list[str], rows: range) -> Language | None:
    """A cell that starts with a magic such as %%bash is in another language."""
    first = lines[rows.start : min(rows.stop, rows.start + _MAGIC_ROWS)]
    found = cell_body(language, "\n".join([*first, ""]))[0]
    return LANGUAGES[found] if found else None


class _Shared(NamedTuple):
    """Code that shares its row with a tag, by the characters before and after it, which typing in it leaves alone."""

    language: str | None
    lead: int
    trail: int


def _chunks(host: Host, lines: list[str]) -> tuple[list[tuple[range, Language | None]], dict[int, _Shared]]:
    """The whole rows of each chunk, and the rows of which a chunk has only a part."""
    text, row, offset = "\n".join([*lines, ""]), 0, 0
    whole, shared = [], {}
    for chunk in host.chunks(text):
        start = row + text.count("\n", offset, chunk.start)
        row, offset = start + text.count("\n", chunk.start, chunk.end), chunk.end
        lead, last = (at - text.rfind("\n", 0, at) - 1 for at in (chunk.start, chunk.end))
        if lead:
            shared[start] = _Shared(chunk.language, lead, 0)
        if last and lines[row][:last].strip():
            shared[row] = _Shared(chunk.language, lead * (row == start), len(lines[row]) - last)
        rows = range(start + bool(lead), row)
        whole.append((rows, _after_magics(chunk.language, lines, rows)))
    return whole, shared


class Cell:
    """A buffer with its language: a whole file, or one cell of a notebook."""

    def __init__(self, buffer: Buffer, language_id: str) -> None:
        self.buffer, language_id = buffer, language_id.lower()
        extension = PurePosixPath(urlsplit(buffer.uri).path).suffix.lower()
        self._host = HOST_OF.get(language_id) or HOST_OF.get(extension)
        self._language = BY_ALIAS.get(language_id) or BY_EXTENSION.get(extension)
        if (own := BY_EXTENSION.get(extension)) and self._language and own.dialect_of == self._language.name:
            self._language = own  # Some editors have one name for both.
        if self._language is None and not extension and buffer.lines:
            self._language = script_language(buffer.lines[0])
        self._in_notebook = extension == ".ipynb"
        self._chunks: list[tuple[range, Language | None]] = []
        self._shared: dict[int, _Shared] = {}
        self._layout = -1

    @property
    def supported(self) -> bool:
        return bool(self._host or self._language)

    def code(self) -> list[tuple[range, Language]]:
        lines = self.buffer.lines
        if not self._host:
            rows = range(len(lines))
            self._chunks = [(rows, _after_magics(self._language.name, lines, rows))] if self._language else []
        elif self._layout != self.buffer.layout:
            (self._chunks, self._shared), self._layout = _chunks(self._host, lines), self.buffer.layout
        return [(rows, language) for rows, language in self._chunks if rows and language]

    def inline(self, row: int, line: str) -> list[Chunk]:
        """The code in a row, if that is prose or holds a tag."""
        self.code()
        if shared := self._shared.get(row):
            return [Chunk(shared.language, shared.lead, len(line) - shared.trail)]
        is_prose = not any(row in rows for rows, _ in self._chunks)
        return list(self._host.inline(line, 0, len(line), open_too=True)) if self._host and is_prose else []

    def language_at(self, row: int) -> Language | None:
        language = next((language for rows, language in self.code() if row in rows), None)
        return None if language is None or self._is_for_kernel(row, language) else language

    def _is_for_kernel(self, row: int, language: Language) -> bool:
        """Whether the row is, or continues, a command to a notebook's kernel."""
        lines, first = self.buffer.lines, row
        if not language.has_shell_lines:
            return bool(_MAGIC.match(lines[row]))
        if self._in_notebook and row < _MAGIC_ROWS:
            first = 0
        while 0 < first > row - _MAGIC_ROWS and lines[first - 1].endswith("\\"):
            first -= 1
        above = "".join(f"{line[-MOST_LINE_CHARACTERS:]}\n" for line in lines[first:row])
        text = f"{above}{lines[row][:MOST_LINE_CHARACTERS]}\n"
        return len(without_commands(text)) <= len(above and without_commands(above))


@dataclass(frozen=True)
class Place:
    """A caret in code. `above` and `below` are the code in its language, without secrets; `line` is as typed."""

    language: Language
    above: str
    line: str
    column: int
    below: str
    around: Surroundings
    lead: str = ""  # Where `line` is inline code, the rest of its row.
    trail: str = ""

    @property
    def head(self) -> str:
        return self.line[: self.column]

    @property
    def rest(self) -> str:
        return self.line[self.column :]

    def sides(self) -> tuple[str, str]:
        """The text before and after the caret."""
        return self.above + without_secrets(self.head), f"{without_secrets(self.rest)}\n{self.below}"


class OpenFile:
    """A file, which is one cell, or a notebook."""

    def __init__(self, uri: str, path: Path | None, cells: list[Cell]) -> None:
        self.uri, self.path, self.cells = uri, path, cells
        self.saved: dict[str, str] | None = None  # Its code when it was last saved, since it was opened.
        self._scanners: dict[str, Scanner] = {}
        self._context: tuple[object, str, str] | None = None  # Kept while only the caret's line changes.
        self._was_glimpsed = False

    def with_text(self, cell: Cell, text: str) -> tuple["OpenFile", Cell]:
        """This document as it was when one of its cells had that text, and the cell in it."""
        earlier = copy.copy(cell)
        earlier.buffer = cell.buffer.with_text(text)
        document = OpenFile(self.uri, self.path, [earlier if other is cell else other for other in self.cells])
        document._scanners = self._scanners
        return document, earlier

    def place(self, cell: Cell, caret: Point, line: str | None = None) -> Place | None:
        """None in prose, and past the limits of size. `line` stands in for the caret's."""
        language, line = cell.language_at(caret.row), cell.buffer.lines[caret.row] if line is None else line
        return self._place(cell, caret, line, language) if language else None

    def place_while_unread(self, cell: Cell, caret: Point) -> Place | None:
        """Once, before all of a file has been read: the place with only the rows around it, from a likely top level."""
        lines, language = cell.buffer.lines, cell.language_at(caret.row)
        if self._context or self._was_glimpsed or not language or cell.code() != [(range(len(lines)), language)]:
            return None
        self._was_glimpsed, last = True, max(caret.row - _NEAR_ROWS, 0)
        starts = (row for row in range(last, max(last - _NEAR_ROWS, 0), -1) if not lines[row - 1].strip())
        top = min(
            starts, key=lambda row: len(lines[row]) - len(lines[row].lstrip()) + 99 * (not lines[row]), default=last
        )
        near = Cell(Buffer(cell.buffer.uri, "\n".join(lines[top : caret.row + _NEAR_ROWS // 2]), 0), language.name)
        return OpenFile(self.uri, self.path, [near]).place(near, Point(caret.row - top, caret.column))

    def inline(self, cell: Cell, caret: Point, line: str | None = None, passed_too: bool = False) -> Place | None:
        """The place in a row of prose, if the caret is in code. With `passed_too`, also the code that it has left."""
        line = cell.buffer.lines[caret.row] if line is None else line
        span = next((each for each in reversed(cell.inline(caret.row, line)) if each.start <= caret.column), None)
        if span is None or span.language is None or (caret.column > span.end and not passed_too):
            return None
        inner = Point(caret.row, min(caret.column, span.end) - span.start)
        found = self._place(cell, inner, line[span.start : span.end], LANGUAGES[span.language])
        return found and replace(found, lead=line[: span.start], trail=line[span.end :])

    def _place(self, cell: Cell, caret: Point, line: str, language: Language) -> Place | None:
        if len(line) > MOST_LINE_CHARACTERS:
            return None
        stamp = (
            cell,
            caret.row,
            language,
            [(other, other.buffer.stamp(caret.row if other is cell else None)) for other in self.cells],
        )
        if self._context is None or self._context[0] != stamp:
            self._context = stamp, *self._around(cell, caret.row, language)
        _, above, below = self._context
        if len(above) + len(below) > 2 * MOST_CHARACTERS:
            return None
        scanner = self._scanners.setdefault(language.name, Scanner(language))
        around = scanner.at(above, line[: caret.column], line[caret.column :], below)
        return Place(language, above, line, caret.column, below, around)

    def _around(self, cell: Cell, row: int, language: Language) -> tuple[str, str]:
        above: list[str] = []
        below: list[str] = []
        side = above
        for other in self.cells:
            for rows in (rows for rows, its_language in other.code() if its_language is language):
                lines = other.buffer.redacted(but_for=row if other is cell else None)
                if other is cell and row in rows:
                    above += lines[rows.start : row]
                    side, rows = below, range(row + 1, rows.stop)
                side = below if other is cell and rows.start > row else side
                side += lines[rows.start : rows.stop]
        above.append("")
        return "\n".join(above), "\n".join(below)

    def texts(self) -> dict[str, str]:
        """All the code, by language."""
        lines: dict[str, list[str]] = {}
        for cell in self.cells:
            for rows, language in cell.code():
                lines.setdefault(language.name, []).extend(cell.buffer.lines[rows.start : rows.stop])
        texts = {language: "\n".join(code) for language, code in lines.items()}
        return {language: text for language, text in texts.items() if len(text) <= MOST_CHARACTERS}
