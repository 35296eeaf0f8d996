"""Python."""

import keyword
import re
from functools import cache

from stenocode.languages.definition import Language
from stenocode.languages.interpolation import string_end
from stenocode.languages.tokens import C_NUMBER, HASH_COMMENTS, STRING, Token, quoted, scan, token_pattern

_QUOTES = ('"""', "'''", '"', "'")
_FORMATTED = rf"(?:[fFtT][rR]?|[rR][fFtT])(?:{'|'.join(_QUOTES)})"
_WORD = r"[^\W\d][\w\u0300-\u036f]*"
_PATTERN = token_pattern(
    comment=r"#[^\r\n]*",
    string=rf"[rRbBuU]{{0,2}}(?:{'|'.join(quoted(quote, len(quote) == 3) for quote in _QUOTES)})",
    number=C_NUMBER,
    word=rf"(?!{_FORMATTED}){_WORD}",
    special=_FORMATTED,
    operator=r"\.\.\.|->|(?:\*\*|//|<<|>>)=?|[-+*/%&|^@<>=!:]=",
)


@cache
def _stops(quote: str) -> re.Pattern[str]:
    return re.compile(rf"\\(?:\r\n|[^{{])|\{{\{{?|[\r\n]|{quote}")


def lex(text: str) -> list[Token]:
    tokens: list[Token] = []
    position = 0
    while match := scan(_PATTERN, text, position, tokens):
        position = string_end(text, match.end(), match[0].lstrip("fFtTrR"), _stops)
        tokens.append((STRING, text[match.start() : position]))
    return tokens


PYTHON = Language(
    name="python",
    aliases=("python2", "python3", "ipython", "ipython3", "pyodide"),
    extensions=(".py", ".pyi", ".pyw"),
    keywords=frozenset(keyword.kwlist),
    word=re.compile(_WORD),
    lex=lex,
    texts=(HASH_COMMENTS, *(quoted(quote, len(quote) == 3) for quote in _QUOTES)),
    indent="    ",
    block_words=frozenset("if elif else for while with try except finally def class async match case".split()),
    last_words=("return", "raise", "pass", "break", "continue"),
    has_bare_tuples=True,
    has_shell_lines=True,
    vendored_path=re.compile(r"(?i)(?:^|/)(?:get-pip|ez_setup|versioneer)\.py$"),
    generated_path=re.compile(r"(?i)_pb2(?:_grpc)?\.pyi?$"),
)
