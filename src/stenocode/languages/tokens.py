"""Tokens, and the patterns that lexers are made of."""

import re
from collections.abc import Callable, Iterator
from typing import Final, TypeAlias

SPACE: Final = 1
NEWLINE: Final = 2  # Lexing may start afresh after one of these.
COMMENT: Final = 3
STRING: Final = 4  # Also regex literals, whole f-strings and templates, JSX text, and R's backticked names.
NUMBER: Final = 5
WORD: Final = 6  # A name or a keyword.
SPECIAL: Final = 7  # Only inside a lexer: the start of something that a regular expression cannot finish.
OPERATOR: Final = 8
INNER_NEWLINE: Final = 9  # A line break inside JSX, where lexing cannot start afresh.

Token: TypeAlias = tuple[int, str]
Span: TypeAlias = tuple[int, int]

# What the counts and the grammars see of a literal. The last stands for every other number.
A_STRING, NUMBERS = ' "', (" 0", " 1", " 2", " 9")

LINE_BREAK = r"\r\n?|\n"


def token_pattern(*, comment: str, string: str, number: str, word: str, special: str, operator: str) -> re.Pattern[str]:
    """One pattern that matches at every position, and whose group numbers are the kinds above."""
    parts = r"[^\S\r\n]+|\ufeff", LINE_BREAK, comment, string, number, word, special, operator + r"|[\s\S]"
    pattern = re.compile("|".join(f"({part})" for part in parts))
    assert pattern.groups == OPERATOR
    return pattern


def quoted(quote: str, multiline: bool = False) -> str:
    """A string with backslash escapes. Left open, it ends with its line, or with the text if it may span lines."""
    first, stop = quote[0], "" if multiline else r"\r\n"
    lone_quote = f"|{first}(?!{quote[1:]})" if len(quote) > 1 else ""
    return rf"{quote}(?:[^{first}\\{stop}]++|\\(?:\r\n|[\s\S]|\Z){lone_quote})*+(?:{quote})?"


SLASH_COMMENT = r"//[^\r\n]*|/\*[\s\S]*?(?:\*/|\Z)"
# Comment lines in a row, as one piece.
HASH_COMMENTS = r"#[^\r\n]*+(?:\s*+#[^\r\n]*+)*+"
SLASH_COMMENTS = rf"//[^\r\n]*+(?:\s*+//[^\r\n]*+)*+|{SLASH_COMMENT}"
C_NUMBER = r"(?:\d|\.\d)(?:[eEpP][+-]\d|\w|\.(?![^\W\deEfFjJ]|\.))*+"


def scan(pattern: re.Pattern[str], text: str, start: int, tokens: list[Token]) -> re.Match[str] | None:
    """Append tokens from `start` up to the first special one, and return that match."""
    append = tokens.append
    for match in pattern.finditer(text, start):
        kind = match.lastindex or OPERATOR
        if kind == SPECIAL:
            return match
        append((kind, match[0]))
    return None


def lexer(pattern: re.Pattern[str]) -> Callable[[str], list[Token]]:
    """For a language with no special tokens."""
    return lambda text: [(match.lastindex or OPERATOR, match[0]) for match in pattern.finditer(text)]


def lines_of(tokens: list[Token]) -> Iterator[list[Token]]:
    """Each finished line, with its NEWLINE. A string or comment over several lines makes them one."""
    start = 0
    for end in [index + 1 for index, token in enumerate(tokens) if token[0] == NEWLINE]:
        yield tokens[start:end]
        start = end


def has_code(line: list[Token]) -> bool:
    return any(kind not in (SPACE, NEWLINE, COMMENT) for kind, _ in line)
