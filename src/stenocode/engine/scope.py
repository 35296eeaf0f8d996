"""The names in sight of the cursor: those of the lines that enclose it, and of the earlier lines beside them.

Indentation stands in for each language's own rules, since it also holds in a file that is half written.
"""

from typing import NamedTuple

_MOST_LINES = 400


class Row(NamedTuple):
    depth: int
    start: int  # Its symbols, among the file's.
    stop: int
    is_item: bool
    previous: int  # The nearest row above that is no deeper, or -1.


def _nearest(rows: list[Row], depth: int) -> int:
    at = len(rows) - 1
    while at >= 0 and rows[at].depth > depth:
        at = rows[at].previous
    return at


def row(rows: list[Row], symbols: list[str], indent: int) -> Row:
    """For the symbols after the last row. Items of a list, such as parameters, belong to the line that starts it."""
    start = rows[-1].stop if rows else 0
    is_item = " ," in (*symbols[start - 2 : start - 1], *symbols[-2:-1]) or len(symbols) - start == 2
    depth = min(indent, rows[-1].depth) if rows and is_item else indent
    return Row(depth, start, len(symbols), is_item, _nearest(rows, depth))


def in_sight(rows: list[Row], symbols: list[str], indent: int) -> dict[str, int]:
    """Each symbol with the number of rows in sight that lie between it and the cursor."""
    found, at, later, is_over = list[list[str]](), _nearest(rows, indent), len(rows), False
    while at >= 0 and len(found) < _MOST_LINES:
        own = symbols[rows[at].start : rows[at].stop]
        # A block that has ended takes its parameters with it, on however many lines they stand.
        is_over = is_over or (later > at + 1 and rows[at].depth == indent)
        if not is_over:
            found.append(own)
        elif not rows[at].is_item or " (" in own:
            found.append(own[: own.index(" (")] if " (" in own else own)
            is_over = False
        at, later, indent = rows[at].previous, at, rows[at].depth
    return {symbol: far for far in reversed(range(len(found))) for symbol in found[far]}
