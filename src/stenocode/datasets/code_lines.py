"""A file's lines of code, and the completion events in them."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from operator import itemgetter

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
_CODE = frozenset((WORD, OPERATOR, NUMBER))


@dataclass(frozen=True)
class Row:
    offset: int
    tokens: list[Token]
    goes_on: bool = False  # With a string or comment that starts on a line above.

    @property
    def text(self) -> str:
        return "".join(map(itemgetter(1), self.tokens))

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
    line: list[Token] = []
    lines = [(line, False)]
    for token in language.lex(text):
        if "\n" not in token[1]:
            line.append(token)
            continue
        for index, piece in enumerate(token[1].split("\n")):
            if index:
                lines.append((line := [], token[0] not in (NEWLINE, INNER_NEWLINE)))
            if piece:
                line.append((token[0], piece))
    offsets = accumulate((len(each) + 1 for each in text.split("\n")), initial=0)
    return [
        Row(offset, tokens, goes_on)
        for offset, (tokens, goes_on) in zip(offsets, lines, strict=False)
        if not _CODE.isdisjoint(map(itemgetter(0), tokens))
    ]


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
