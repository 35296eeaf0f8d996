"""Tables for a terminal, and in Markdown."""

import re
from collections.abc import Sequence


def columns(rows: Sequence[Sequence[object]]) -> str:
    """Rows as left-aligned columns."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def as_markdown(value: object) -> str:
    """Names and messages stay text."""
    return re.sub(r"([\\`*_\[\]<>|!#&~])", r"\\\1", " ".join(str(value).split()))


def markdown_table(rows: Sequence[Sequence[str]]) -> str:
    """The cells are Markdown, and the first row is the header."""
    return "\n".join(f"| {' | '.join(row)} |" for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]])
