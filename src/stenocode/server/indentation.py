"""The line that opens after an expanded one, indented as Enter would have."""

import re

from stenocode.languages import Language
from stenocode.server.buffers import Edit, Point
from stenocode.server.documents import Place
from stenocode.server.syntax import only_closers

_PIPES = ("%>%", "|>", "+")
_ENDS_BLOCK = re.compile(r"\s*(?:return|raise|pass|break|continue)\b")
_REACH = 200


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def _step(lines: list[str], row: int, language: Language) -> str:
    """One level of indentation, as the nearest block of this file has it."""
    for near in (*range(row - 1, max(row - _REACH, -1), -1), *range(row + 1, min(row + _REACH, len(lines) - 1))):
        if lines[near].rstrip().endswith(("{", ":")) and lines[near + 1].strip():
            outer, inner = _indent(lines[near]), _indent(lines[near + 1])
            if inner.startswith(outer) and inner != outer:
                return inner[len(outer) :]
    return "\t" if lines[row].startswith("\t") else "    " if language.name in ("python", "java") else "  "


def _levels(lines: list[str], row: int, expanded: str, end: Place) -> int:
    """How many levels deeper the next line is."""
    last = end.around.last_token
    if last in ("{", "(", "[", ":"):
        return 1
    if end.language.name == "python":
        return -bool(_ENDS_BLOCK.match(expanded) and not end.around.brackets and last != "\\")
    if end.language.name == "r" and last != ",":
        return (last in _PIPES) - (row > 0 and lines[row - 1].rstrip().endswith(_PIPES))
    return 0


def line_break(lines: list[str], caret: Point, expanded: str, end: Place | None) -> Edit:
    """Open a line after the caret's. `end` is the place at the end of that line, if it is code."""
    row, line = caret.row, lines[caret.row]
    indent, start, tail, levels = _indent(line), Point(row, len(line)), "", 0
    if end and end.around.inside != "string":
        # Between braces that the editor closed by itself, the closing one goes below.
        if (
            end.language.name != "python"
            and not end.around.inside
            and line[caret.column - 1 : caret.column + 1] == "{}"
            and only_closers(line[caret.column :])
        ):
            levels, start, tail = 1, caret, f"\n{indent}{line[caret.column :]}"
        if levels := levels or _levels(lines, row, expanded, end):
            step = _step(lines, row, end.language)
            indent = indent + step if levels > 0 else indent.removesuffix(step)
    return Edit(start, f"\n{indent}{tail}", Point(row + 1, len(indent)))


def in_place(lines: list[str], opening: Edit, expanded: str) -> Edit:
    """Replace a line after which the editor has opened one. It may have seen no block start in the abbreviations."""
    row, wanted = opening.start.row, opening.text.split("\n")[1]
    own = _indent(lines[row])
    is_level = row + 1 < len(lines) and _indent(lines[row + 1]) == own
    return Edit(Point(row, 0), expanded, indent=wanted[len(own) :] if is_level else "")
