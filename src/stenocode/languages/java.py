"""Java."""

import re

from stenocode.languages.definition import Language
from stenocode.languages.tokens import C_NUMBER, SLASH_COMMENT, SLASH_COMMENTS, Token, quoted, scan, token_pattern

_KEYWORDS = """abstract assert boolean break byte case catch char class const continue default do double else enum
extends false final finally float for goto if implements import instanceof int interface long native new null package
private protected public return short static strictfp super switch synchronized this throw throws transient true try
var void volatile while"""
_WORD = r"(?:[^\W\d]|\$)[\w$\u0300-\u036f]*"
_STRINGS = quoted('"""', multiline=True), quoted('"'), quoted("'")
# `>>` stays two tokens, since it closes generics far more often than it shifts.
_PATTERN = token_pattern(
    comment=SLASH_COMMENT,
    string="|".join(_STRINGS),
    number=C_NUMBER,
    word=_WORD,
    special="(?!)",
    operator=r"\.\.\.|->|::|\+\+|--|&&|\|\||<<=?|[-+*/%&|^<>=!]=",
)


def lex(text: str) -> list[Token]:
    tokens: list[Token] = []
    scan(_PATTERN, text, 0, tokens)
    return tokens


JAVA = Language(
    name="java",
    extensions=(".java",),
    keywords=frozenset(_KEYWORDS.split()),
    word=re.compile(_WORD),
    lex=lex,
    texts=(SLASH_COMMENTS, *_STRINGS),
    indent="    ",
    vendored_path=re.compile(r"(?i)(?:^|/)MavenWrapperDownloader\.java$"),
)
