"""Where a suggestion may end without leaving broken code."""

import re

from stenocode.engine.brackets import CLOSER_OF
from stenocode.languages import Language
from stenocode.languages.tokens import COMMENT, INNER_NEWLINE, NEWLINE, SPACE, STRING

_REPEATS = re.compile(r"(\S.{1,30}?)\1\1")
QUOTES = ("'", '"', "`")
_IN_TEXT = re.compile(r"\w+|\\.?|\S")


def is_closed(language: Language, literal: str) -> bool:
    """Whether this is a whole quoted string."""
    return literal.endswith(("'", '"', "`")) and language.lex(literal + " ") == [(STRING, literal), (SPACE, " ")]


def _in_text(token: str, start: int, rest: str) -> tuple[list[int], bool]:
    """The ends of a string's or comment's words and signs from `start` on, and whether `rest` goes on from there."""
    following, ends = _IN_TEXT.search(rest), list[int]()
    for each in _IN_TEXT.finditer(token):
        if following and each.start() >= start and each[0] == following[0]:
            return ends, True
        if each.end() > start and each[0] != "\\":
            ends.append(each.end())
    return ends, False


def cuts(language: Language, line: str, text: str, rest: str, may_open: bool = False) -> set[int]:
    """The lengths to which `text` may be cut, when it is inserted between `line` and `rest`.

    A cut follows a whole token, or a whole word of the string or comment that the cursor is in. Unless it `may_open`
    them, it closes every string and bracket that the text opened, bar a brace that ends a line. The text starts no
    comment, never closes what `rest` closes, and repeats neither `rest` nor itself.
    """
    if text[:1] in " \t" and line[-1:].isspace():  # The user has typed the spacing they want.
        return set()
    if repeated := _REPEATS.search(text):
        text = text[: repeated.end(1)]
    following = [token for token in language.lex(rest) if token[0] != SPACE]
    waiting = following[0][1] if following and following[0][0] != COMMENT else ""
    outer: list[str] = []
    inner: list[str] = []
    found, end = set[int](), -len(line)
    is_in_text = language.lex(f"{line} x")[-1][0] in (STRING, COMMENT)
    for kind, token in language.lex(line + text):
        start, end = end, end + len(token)
        if end > 0 and kind in (STRING, COMMENT):
            is_whole = kind == STRING and is_closed(language, token)
            is_own = start < 0 and is_in_text
            closes_twice = is_whole and (waiting[:1] in QUOTES or (is_own and token[-1] in rest))
            inside = token.rstrip(token[-1]) if closes_twice else token
            ends, repeats = _in_text(inside, -start, rest * is_own)
            if is_own or (may_open and kind == STRING):
                found.update(start + at for at in ends)
            if closes_twice or repeats or not is_whole:
                break
        if end > 0 and not inner and waiting and (token == waiting or token in CLOSER_OF.values() or token == ";"):
            break
        if token in CLOSER_OF:
            ends_line = token == "{" and not (inner or waiting) and text[max(end, 0) : end + 1] in ("", "\n")
            (inner if end > 0 and not ends_line else outer).append(CLOSER_OF[token])
        elif token in CLOSER_OF.values() and (inner or outer) and (inner or outer).pop() != token and end > 0:
            break
        if end > 0 and kind not in (SPACE, NEWLINE, INNER_NEWLINE) and (may_open or not inner):
            found.add(end)
    return found
