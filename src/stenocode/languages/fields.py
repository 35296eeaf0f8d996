"""The code in the fields of f-strings and template literals. To the lexers, such a string is one token."""

from collections.abc import Iterator

from stenocode.languages.definition import Language
from stenocode.languages.tokens import SPACE, STRING, Token

DEEPEST = 8  # Of strings in fields.


def code_in(tokens: list[Token], language: Language, depth: int = 0) -> Iterator[list[Token]]:
    """The tokens of each field."""
    for string in [text for kind, text in tokens if kind == STRING and "{" in text] if depth < DEEPEST else ():
        for start, end in language.fields(string):
            yield (inner := language.lex(string[start:end]))
            yield from code_in(inner, language, depth + 1)


def entered(tokens: list[Token], language: Language, begun: str = "") -> list[Token]:
    """If the tokens stop inside a field, its code takes the place of its string, whose start counts as space.

    `begun` is the start of the first token, on lines above. Joined, the tokens give the same text as before.
    """
    for _ in range(DEEPEST):
        if not tokens or tokens[-1][0] != STRING:
            break
        hidden = begun if len(tokens) == 1 else ""
        string = hidden + tokens[-1][1]
        spans = language.fields(string)
        if not spans or spans[-1][1] < len(string):
            break
        start = max(spans[-1][0], len(hidden))
        tokens = [*tokens[:-1], (SPACE, string[len(hidden) : start]), *language.lex(string[start:])]
    return tokens
