"""Where a text's strings, comments and statements lie, found many times faster than by lexing it.

The outline only chooses what the real lexer reads.
"""

import re
from bisect import bisect_right
from functools import cached_property
from itertools import accumulate

from stenocode.languages import LANGUAGES
from stenocode.privacy.values import HARMLESS, Span, looks

_PIECES = {name: re.compile(f"({'|'.join(language.texts)})") for name, language in LANGUAGES.items()}
_COMMENTS = ("#", "//", "/*")
_OPENING = re.compile(r"""[A-Za-z]{0,2}(\"\"\"|'''|["'`/])""")

# A line break is inside a statement if one of these stands on either side of it.
_GOES_ON = (*",([{=+-|&?:.%\\<", "=>", "->", "|>", " or", " and", " if", " else", " in", "return")
_CONTINUES = re.compile(
    r"""\s{0,400}+(?:[.,()\]{=+|&?:%<]|->|!=|[A-Za-z]{0,2}"|\}[,)]|(?:or|and|else|in)\b|if [^:{\n]*\n)"""
)
_OPENS_VALUE = re.compile(r"\s{0,80}+(?:=|<-|:)\s{0,80}+[\w. ]{0,40}+(?:\[\] ?)?[(\[{]")
_BRACKET = re.compile(r"[()\[\]{}]")
_BEFORE, _AFTER = 400, 1200  # A longer statement is read only this far around a name.


def content(literal: str, start: int) -> Span:
    """What lies between the quotes of a string that begins at `start`. It may lack its closing quote."""
    end = start + len(literal)
    if not (opening := _OPENING.match(literal)):
        return start, end
    quote, first = opening[1], start + opening.end()
    return first, end - len(quote) if literal.endswith(quote) and end - len(quote) >= first else end


class Outline:
    def __init__(self, text: str, language: str) -> None:
        self.text = text
        self._parts = _PIECES[language].split(text)  # Code and pieces alternate.
        self._ends = list(accumulate(map(len, self._parts)))

    @cached_property
    def code(self) -> str:
        """The text with spaces over its comments, and quotes over its strings."""
        parts = self._parts.copy()
        parts[1::2] = [(" " if part.startswith(_COMMENTS) else '"') * len(part) for part in parts[1::2]]
        return "".join(parts)

    def piece_at(self, offset: int) -> tuple[Span, bool] | None:
        """The inside of the string or comment at an offset, and whether it is a comment."""
        index = bisect_right(self._ends, offset)
        if index % 2 == 0 or index >= len(self._parts):
            return None
        piece, start, end = self._parts[index], self._ends[index - 1], self._ends[index]
        if piece.startswith(_COMMENTS):
            return (start + 1 + (piece[0] == "/"), end - 2 * (piece[1:2] == "*" and piece.endswith("*/"))), True
        return content(piece, start), False

    def has_string(self, start: int, end: int) -> bool:
        """Whether any string between two offsets could be a secret."""
        parts = self._parts[bisect_right(self._ends, start) | 1 : bisect_right(self._ends, end) + 1 : 2]
        return any(not part.startswith(_COMMENTS) and (looks(part[1:-1]) > HARMLESS or "(" in part) for part in parts)

    def value_end(self, offset: int) -> int:
        """The end of the brackets that are assigned at an offset, however long they are. Else the offset."""
        if not (opening := _OPENS_VALUE.match(self.code, offset)):
            return offset
        depth = 1
        for bracket in _BRACKET.finditer(self.code, opening.end()):
            depth += 1 if bracket[0] in "([{" else -1
            if not depth:
                return bracket.end()
        return len(self.text)

    def _ends_statement(self, offset: int) -> bool:
        code = self.code
        return not code[max(0, offset - _BEFORE) : offset].rstrip().endswith(_GOES_ON) and not _CONTINUES.match(
            code, offset
        )

    def statement_start(self, offset: int, earliest: int) -> int:
        """The start of the line on which the statement around an offset begins."""
        at = self.code.rfind("\n", earliest, offset)
        while at > offset - _BEFORE and at >= 0 and not self._ends_statement(at):
            at = self.code.rfind("\n", earliest, at)
        return max(at + 1, earliest)

    def statement_end(self, offset: int) -> int:
        at = self.code.find("\n", offset)
        while 0 <= at < offset + _AFTER and not self._ends_statement(at):
            at = self.code.find("\n", at + 1)
        return at if at >= 0 else len(self.text)
