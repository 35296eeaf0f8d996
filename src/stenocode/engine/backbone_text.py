"""The form in which the backbone reads code, in training and in serving."""

import re
from collections.abc import Iterable

from stenocode.languages.tokens import COMMENT, NEWLINE, SPACE, STRING, Token, has_code

_STRING_CHARS = 100
_STRING_START = re.compile(r"[^\n{\\]{0,60}")


def _shortened(line: list[Token]) -> str:
    text = "".join([text for _, text in line])
    if len(text) <= _STRING_CHARS and line[-2][0] != COMMENT:
        return text
    pieces = []
    for kind, text in line:
        if kind == STRING and len(text) > _STRING_CHARS and (start := _STRING_START.match(text)):
            pieces.append(start[0] + (text[-3:] if text.endswith(('"""', "'''")) else text[-1]))
        elif kind != COMMENT:
            pieces.append(text)
    return "".join(pieces)


def as_read(lines: Iterable[list[Token]]) -> str:
    """Without comments, runs of blank lines or the ends of long strings, which would crowd code out of the window."""
    found, blank = "", ""
    for line in lines:
        if has_code(line):
            found, blank = found + blank + _shortened(line).rstrip() + "\n", ""
        elif all(kind in (SPACE, NEWLINE) for kind, _ in line):
            blank = "\n"
    return found
