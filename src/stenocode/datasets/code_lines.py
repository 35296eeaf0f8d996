"""A file's lines of code, and the completion events in them."""

from collections.abc import Iterator
from dataclasses import dataclass

from stenocode.languages import Language
from stenocode.languages.tokens import COMMENT, INNER_NEWLINE, NEWLINE, NUMBER, OPERATOR, SPACE, WORD, Token

RCED_GROUPS = {
    "after $": 2158,
    "after %>%": 1493,
    "after ->": 43,
    "after ::": 1024,
    "after <-": 3748,
    "after =": 4488,
    "c() keyword argument": 598,
    "c() positional argument": 1776,
    "function keyword argument": 8920,
    "function positional argument": 6730,
    "library": 748,
    "new-line variable": 1774,
    "new-line function": 1113,
}
"""Events per group in the R paper's evaluation set."""
RCED_LANGUAGE = "r"
OTHER = "other"


@dataclass(frozen=True)
class Row:
    offset: int
    tokens: list[Token]
    goes_on: bool = False  # With a string or comment that starts on a line above.

    @property
    def text(self) -> str:
        return "".join(text for _, text in self.tokens)

    @property
    def words(self) -> list[str]:
        return [text for kind, text in self.tokens if kind == WORD]

    @property
    def is_measured(self) -> bool:
        return 5 <= len(self.text.strip()) <= 80


@dataclass(frozen=True)
class CompletionSite:
    offset: int
    word: str
    group: str


def code_rows(text: str, language: Language) -> list[Row]:
    """The lines that hold more than strings and comments. The text has LF line ends."""
    rows, offset = [Row(0, [])], 0
    for kind, token in language.lex(text):
        for index, piece in enumerate(token.split("\n")):
            if index:
                offset += 1
                rows.append(Row(offset, [], kind not in (NEWLINE, INNER_NEWLINE)))
            if piece:
                rows[-1].tokens.append((kind, piece))
                offset += len(piece)
    return [row for row in rows if any(kind in (WORD, OPERATOR, NUMBER) for kind, _ in row.tokens)]


def _r_group(previous: str, following: str, callee: str | None, starts_line: bool) -> str:
    if f"after {previous}" in RCED_GROUPS:
        return f"after {previous}"
    if callee and previous in ("(", ","):
        if callee in ("library", "require"):
            return "library"
        return f"{'c()' if callee == 'c' else 'function'} {'keyword' if following == '=' else 'positional'} argument"
    return f"new-line {'function' if following == '(' else 'variable'}" if starts_line else OTHER


def _group(previous: str, following: str, callee: str | None, starts_line: bool) -> str:
    if previous in (".", "?."):
        return "after a dot"
    return "argument" if callee and previous in ("(", ",") else "new line" if starts_line else OTHER


def events(text: str, language: Language) -> Iterator[CompletionSite]:
    """Every name and keyword of 2 or more characters."""
    significant, offset, starts_line = [], 0, True
    for kind, token in language.lex(text):
        if kind in (NEWLINE, INNER_NEWLINE):
            starts_line = True
        elif kind not in (SPACE, COMMENT):
            significant.append((offset, kind, token, starts_line))
            starts_line = False
        offset += len(token)
    classify = _r_group if language.name == RCED_LANGUAGE else _group
    callees: list[str | None] = []
    previous, previous_kind = "", SPACE
    for index, (offset, kind, token, starts_line) in enumerate(significant):
        if kind == WORD and len(token) > 1:
            following = significant[index + 1][2] if index + 1 < len(significant) else ""
            yield CompletionSite(
                offset, token, classify(previous, following, callees[-1] if callees else None, starts_line)
            )
        elif token in ("(", "[", "{"):
            is_call = token == "(" and previous_kind == WORD and previous not in language.keywords
            callees.append(previous if is_call else None)
        elif token in (")", "]", "}") and callees:
            callees.pop()
        previous, previous_kind = token, kind
