"""The line that opens after an expanded one, indented as Enter would have."""

import re
from dataclasses import dataclass, replace

from stenocode.languages import Language
from stenocode.server.buffers import Point
from stenocode.server.documents import Cell, OpenFile, Place
from stenocode.server.syntax import only_closers

OPENERS = "([{,"
_REACH = 200
_OPENING_TAG = re.compile(r"(?:^|(?<![\w$])<(?!/)(?:=>|[^<>])*+)\s*+>\s*+$")


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def _step(lines: list[str], row: int, language: Language) -> str:
    """One level of indentation, as the nearest block of this file has it."""
    for near in (*range(row - 1, max(row - _REACH, -1), -1), *range(row + 1, min(row + _REACH, len(lines) - 1))):
        if lines[near].rstrip().endswith(("{", ":")) and lines[near + 1].strip():
            outer, inner = _indent(lines[near]), _indent(lines[near + 1])
            if inner.startswith(outer) and inner != outer:
                return inner[len(outer) :]
    return "\t" if lines[row].startswith("\t") else language.indent


def _levels(lines: list[str], row: int, end: Place) -> int:
    """How many levels deeper the next line is, whatever the words of this one turn out to be."""
    last = end.around.last_token
    if last in ("{", "(", "[", ":") or (last == ">" and end.language.has_markup and _OPENING_TAG.search(end.line)):
        return 1
    if (pipes := end.language.pipes) and last != ",":
        return (last in pipes) - (row > 0 and lines[row - 1].rstrip().endswith(pipes))
    return 0


@dataclass(frozen=True)
class Opening:
    """How a line is broken."""

    column: int  # Where it ends.
    own: str  # Its indentation.
    closing: str = ""  # What goes below the new line: a line break and the closing brackets.
    step: str = ""
    levels: int = 0
    last_words: tuple[str, ...] = ()  # That end a block if the line starts with them.

    def indent(self, expanded: str) -> str:
        """The new line's indentation."""
        levels = self.levels or -(re.split(r"\W", expanded.lstrip(), maxsplit=1)[0] in self.last_words)
        return self.own + self.step if levels > 0 else self.own.removesuffix(self.step * -levels)

    def missing(self, expanded: str, below: list[str]) -> str:
        """What a line that the editor has opened lacks. It may have seen no block start in the abbreviations."""
        return self.indent(expanded)[len(self.own) :] if below and _indent(below[0]) == self.own else ""


def opening(
    document: OpenFile, cell: Cell, caret: Point, line: str | None = None, openers: str = OPENERS
) -> tuple[Opening, Place | None]:
    """How the caret's line is broken, and the place at the end of what stays on it, if that is code.

    After one of `openers`, the closing brackets that the editor added go below the new line.
    """
    lines, row = cell.buffer.lines, caret.row
    line = lines[row] if line is None else line
    own, rest = _indent(line), line[caret.column :].lstrip()
    if rest.startswith((")", "]", "}")) and only_closers(rest):
        inner = document.place(cell, caret, line[: caret.column])
        last = inner.around.last_token if inner and not inner.around.inside else ""
        # `x[1, ]` is whole in R.
        if inner and last in tuple(openers) and last + rest[0] != ",]":
            place = replace(inner, below=f"{own}{rest}\n{inner.below}")
            return Opening(caret.column, own, f"\n{own}{rest}", _step(lines, row, inner.language), 1), place
    end = document.place(cell, Point(row, len(line)), line)
    if end is None:
        return Opening(len(line), own), document.inline(cell, caret, line, passed_too=True)
    if end.around.inside == "string":
        return Opening(len(line), own), end
    last_words = () if end.around.brackets or end.around.last_token == "\\" else end.language.last_words
    return Opening(len(line), own, "", _step(lines, row, end.language), _levels(lines, row, end), last_words), end


def after_expansion(typed: Opening, document: OpenFile, cell: Cell, row: int, expanded: str) -> Opening:
    """A colon or a closer that free typing has put back changes how deep the next line is."""
    if typed.closing or row >= len(cell.buffer.lines):
        return typed
    return replace(opening(document, cell, Point(row, len(expanded)), expanded)[0], column=typed.column)
