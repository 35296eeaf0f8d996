"""Java."""

import re

from stenocode.languages.tokens import C_NUMBER, SLASH_COMMENT, Language, Token, quoted, scan, token_pattern

_KEYWORDS = """abstract assert boolean break byte case catch char class const continue default do double else enum
extends false final finally float for goto if implements import instanceof int interface long native new null package
private protected public return short static strictfp super switch synchronized this throw throws transient true try
var void volatile while"""
_WORD = r"(?:[^\W\d]|\$)[\w$\u0300-\u036f]*"
# `>>` stays two tokens, since it closes generics far more often than it shifts.
_PATTERN = token_pattern(
    comment=SLASH_COMMENT,
    string="|".join([quoted('"""', multiline=True), quoted('"'), quoted("'")]),
    number=C_NUMBER,
    word=_WORD,
    special="(?!)",
    operator=r"\.\.\.|->|::|\+\+|--|&&|\|\||<<=?|[-+*/%&|^<>=!]=",
)


def lex(text: str) -> list[Token]:
    tokens: list[Token] = []
    scan(_PATTERN, text, 0, tokens)
    return tokens


JAVA = Language("java", (".java",), frozenset(_KEYWORDS.split()), re.compile(_WORD), lex)
