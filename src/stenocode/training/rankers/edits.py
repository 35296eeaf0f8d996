"""Made-up commits: some lines of a real file, to be typed in their places while the others are there."""

import random
from dataclasses import dataclass

from stenocode.datasets.added_lines import AddedLine
from stenocode.datasets.code_lines import Row, code_rows
from stenocode.datasets.documents import Document
from stenocode.languages import LANGUAGES

_STRETCH_ROWS = 36  # The lines of an edit are this close together, so that they share the backbone's cache.
_LONGEST_ROW_CHARS = 200
_ONE_LINE_SHARE = 0.45


@dataclass(frozen=True)
class Edit:
    document: Document
    rows: list[Row]
    old_rows: frozenset[int]  # The numbers of the lines that are there from the start.

    @property
    def old_text(self) -> str:
        return "\n".join(line for at, line in enumerate(self.document.text.split("\n")) if at in self.old_rows)

    @property
    def lines(self) -> list[AddedLine]:
        file = self.document
        return [AddedLine("", file.path, file.language, file.text, row, self.old_rows) for row in self.rows]


def _depth(row: Row) -> float:
    """A line that starts with a closer belongs to the statement above it."""
    text = row.text.lstrip()
    return len(row.text) - len(text) + 0.5 * (row.goes_on or text[:1] in ")]}")


def _hunk_end(rows: list[Row], start: int, rng: random.Random) -> int:
    """A line that was changed, or whole statements that were added."""
    end, depth = start + 1, _depth(rows[start])
    if depth % 1 or rng.random() < _ONE_LINE_SHARE:
        return end
    while end < len(rows) and (_depth(rows[end]) > depth or (_depth(rows[end]) == depth and rng.random() < 0.65)):
        end += 1
    return end


def of(document: Document, rng: random.Random, is_new: bool = False) -> Edit:
    """A new file has nothing below the cursor."""
    rows, text = code_rows(document.text, LANGUAGES[document.language]), document.text
    start = at = max(rng.randrange(-_STRETCH_ROWS // 3, len(rows) + 1), 0)
    stop, typed, added = min(start + _STRETCH_ROWS // (1 + is_new), len(rows)), list[Row](), set[int]()
    while at < stop:
        end = stop if is_new else _hunk_end(rows, at, rng)
        typed += [row for row in rows[at : min(end, stop)] if len(row.text) <= _LONGEST_ROW_CHARS]
        added.update(range(text.count("\n", 0, rows[at].offset), text.count("\n", 0, rows[end - 1].offset) + 1))
        at = end + rng.randint(1, 7)
    return Edit(document, typed, frozenset(() if is_new else set(range(text.count("\n") + 1)) - added))
