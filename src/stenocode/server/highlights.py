"""Words that the person typed in full although one letter would have done."""

import re
from collections import deque

from stenocode.languages import Language
from stenocode.server.buffers import Buffer, Change, Point

_MOST = 20  # Only the newest stay, so that the marks teach without piling up.
_REACH = 100


def word_before(line: str, column: int, language: Language) -> str:
    """The name or keyword that ends at the column, if any."""
    head = line[max(0, column - _REACH) : column]
    if not re.search(r"[\w$.\u0300-\u036f]\Z", head):
        return ""
    words = [found[0] for found in language.word.finditer(head) if found.end() == len(head)]
    return words[0] if words and not head.removesuffix(words[0])[-1:].isdigit() else ""


class Highlights:
    def __init__(self, buffer: Buffer) -> None:
        self._buffer = buffer
        self.marks: deque[tuple[Point, str]] = deque(maxlen=_MOST)

    def follow(self, changes: list[Change]) -> None:
        """Move the marks with the edits and drop those whose word is gone."""
        marks = list(self.marks)
        for change in changes:
            marks = [(change.moved(start), word) for start, word in marks]
        marks = [mark for mark in marks if self._stands(*mark)]
        self.marks = deque(marks, maxlen=_MOST)

    def add(self, start: Point, word: str) -> None:
        if (start, word) not in self.marks and self._stands(start, word):
            self.marks.append((start, word))

    def _stands(self, start: Point, word: str) -> bool:
        line, end = self._buffer.lines[start.row], start.column + len(word)
        neighbours = line[max(0, start.column - 1) : start.column] + line[end : end + 1]
        return line.startswith(word, start.column) and not re.search(r"\w", neighbours)
