"""Where a suggestion may end without leaving broken code."""

import re

from stenocode.engine.brackets import CLOSER_OF
from stenocode.languages import Language
from stenocode.languages.tokens import COMMENT, NUMBER, SPACE, STRING, WORD

_REPEATS = re.compile(r"(\S.{1,30}?)\1\1")
_ENDINGS = frozenset([")", "]", "}", ";", ":", ",", "++", "--", "%>%", "|>"])


def is_closed(language: Language, literal: str) -> bool:
    """Whether this is a whole quoted string."""
    return literal.endswith(("'", '"', "`")) and language.lex(literal + " ") == [(STRING, literal), (SPACE, " ")]


def cuts(language: Language, line: str, text: str, rest: str) -> set[int]:
    """The lengths to which `text` may be cut, when it is inserted between `line` and `rest`.

    A cut follows a whole token and closes every bracket that the text opened, bar a brace that ends the line. The text
    never closes what `rest` closes, nor repeats `rest` or itself.
    """
    if text[:1].isspace() and not line[-1:].strip():  # The user has typed the spacing they want.
        return set()
    if repeated := _REPEATS.search(text):
        text = text[: repeated.end(1)]
    following = [token for token in language.lex(rest) if token[0] != SPACE]
    waiting = following[0][1] if following and following[0][0] != COMMENT else ""
    outer: list[str] = []
    inner: list[str] = []
    found, end = set(), -len(line)
    for kind, token in language.lex(line + text):
        end += len(token)
        stack = inner if end > 0 else outer
        if end > 0 and (
            kind == COMMENT or (kind == STRING and (waiting[:1] in ("'", '"', "`") or not is_closed(language, token)))
        ):
            break
        if end > 0 and not inner and waiting and (token == waiting or token in CLOSER_OF.values() or token == ";"):
            break
        if token in CLOSER_OF:
            stack.append(CLOSER_OF[token])
        elif token in CLOSER_OF.values() and (inner or outer) and (inner or outer).pop() != token and end > 0:
            break
        opens_block = token == "{" and inner == ["}"] and not waiting and end == len(text)
        if end > 0 and (opens_block or (not inner and (kind in (WORD, NUMBER, STRING) or token in _ENDINGS))):
            found.add(end)
    return found
