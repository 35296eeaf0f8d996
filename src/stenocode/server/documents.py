"""Which rows of a file or notebook are code, and what the engine may see around a caret."""

import copy
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from stenocode.languages import BY_ALIAS, BY_EXTENSION, LANGUAGES, Language, notebooks
from stenocode.languages.magics import without_commands
from stenocode.server.buffers import MOST_CHARACTERS, Buffer, Point, without_secrets
from stenocode.server.syntax import Scanner, Surroundings

MOST_LINE_CHARACTERS = 1000
_LITERATE = ("rmd", "rmarkdown", "quarto", *notebooks.MARKDOWN_EXTENSIONS)
_MAGIC = re.compile(r"%%?[A-Za-z]+(?:\s|$)")  # The kernels of other languages than Python have only these.
_CELL_MAGIC = re.compile(r"(?:\s*+(?:#|//).*+)*+\s*+%%(?!time|capture|prun)[A-Za-z]")
_MAGIC_ROWS = 50  # How far down a cell its magic may be, and how many rows one command may take.


def _chunks(lines: list[str]) -> Iterator[tuple[range, Language]]:
    """The rows of each chunk of R Markdown or Quarto."""
    text, row, offset = "\n".join([*lines, ""]), 0, 0
    for chunk in notebooks.cells(text):
        start = row + text.count("\n", offset, chunk.start)
        row, offset = start + text.count("\n", chunk.start, chunk.end), chunk.end
        yield range(start, row), LANGUAGES[chunk.language]


class Cell:
    """A buffer with its language: a whole file, or one cell of a notebook."""

    def __init__(self, buffer: Buffer, language_id: str) -> None:
        self.buffer, language_id = buffer, language_id.lower()
        extension = PurePosixPath(urlsplit(buffer.uri).path).suffix.lower()
        self._literate = language_id in _LITERATE or extension in _LITERATE
        self._language = BY_ALIAS.get(language_id) or BY_EXTENSION.get(extension)
        self._in_notebook = extension == ".ipynb"
        self._chunks: list[tuple[range, Language]] = []
        self._layout = -1

    @property
    def supported(self) -> bool:
        return self._literate or self._language is not None

    def code(self) -> list[tuple[range, Language]]:
        lines = self.buffer.lines
        if not self._literate:
            # A cell that starts with a magic such as %%bash is in another language.
            foreign = _CELL_MAGIC.match("\n".join(lines[:_MAGIC_ROWS]))
            return [(range(len(lines)), self._language)] if lines and self._language and not foreign else []
        if self._layout != self.buffer.layout:
            self._chunks, self._layout = list(_chunks(lines)), self.buffer.layout
        return self._chunks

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
        if language is None or len(line) > MOST_LINE_CHARACTERS:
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
