"""The form in which the backbone reads code, in training and in serving."""

import re
from collections.abc import Iterable
from functools import lru_cache

from stenocode.languages import Language
from stenocode.languages.tokens import COMMENT, NEWLINE, SPACE, STRING, Token, has_code
from stenocode.privacy.secrets import MARKER, find, redact

_STRING_CHARS, _SEARCHED_CHARS = 100, 1000
_DISTINCT_CHARS = 8  # A secret that is shorter, or only words, may be in any name, and counts only as a whole string.
_STRING_START = re.compile(r"[^\n{\\]{0,60}")


@lru_cache(8)
def without_secrets(text: str, language: Language) -> str:
    """What is never read can never be offered."""
    return redact(text, language.name).replace(MARKER, "")


@lru_cache(8)
def secrets_in(text: str, language: Language) -> frozenset[str]:
    return frozenset(text[first:last] for first, last in find(text, language.name))


def without(values: Iterable[str], text: str) -> str:
    """For secrets that only another part of the file shows to be secret."""
    for value in sorted(values, key=lambda value: (-len(value), value)):
        if value in text:
            is_distinct = len(value) >= _DISTINCT_CHARS and not value.replace("_", "").isalpha()
            text = re.sub(re.escape(value) if is_distinct else rf"(?<=[\"'`]){re.escape(value)}(?=[\"'`])", "", text)
    return text


def shortened_string(text: str) -> str:
    if len(text) > _STRING_CHARS and (start := _STRING_START.match(text)):
        return start[0] + (text[-3:] if text.endswith(('"""', "'''")) else text[-1])
    return text


def _shortened(line: list[Token]) -> str:
    text = "".join([text for _, text in line])
    if len(text) <= _STRING_CHARS and line[-2][0] != COMMENT:
        return text
    # The cut could take away what shows the start of a string to be secret.
    is_cut = any(kind == STRING and len(token) > _STRING_CHARS for kind, token in line)
    hidden = [text[first:last] for first, last in find(text[:_SEARCHED_CHARS])] if is_cut else []
    kept = ((kind, token) for kind, token in line if kind != COMMENT)
    return "".join([shortened_string(without(hidden, token)) if kind == STRING else token for kind, token in kept])


def as_read(lines: Iterable[list[Token]]) -> str:
    """Without comments, runs of blank lines or the ends of long strings, which would crowd code out of the window."""
    found, blank = "", ""
    for line in lines:
        if has_code(line):
            found, blank = found + blank + _shortened(line).rstrip() + "\n", ""
        elif all(kind in (SPACE, NEWLINE) for kind, _ in line):
            blank = "\n"
    return found
