"""The places in a text that deserve a closer look, in whatever language. Most text has none, so this must be fast."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from stenocode.privacy import calls, prose
from stenocode.privacy.names import POSSIBLE
from stenocode.privacy.values import Span


def _mask(members: bytes, digits: bytes = b"a") -> bytes:
    """A table that turns the members of a word into "a", and all else into spaces."""
    return b"".join(
        digits if byte.isdigit() else b"a" if byte.isalpha() or byte in members else b" "
        for byte in (bytes([value]) for value in range(256))
    )


_IN_NAME = _mask(b"_.-")
_IN_PASSWORD = _mask(b"_.-!@#$%^&*?~+/", b"0")
_BESIDE_A_LETTER = re.compile(rb"0(?:(?<=a0)|(?<!00)0*+a)")
# Every name above POSSIBLE, and nearly every call in calls.py, holds one of these. A search that begins with one
# letter runs many times faster than one that begins with any of several.
_STEMS = [
    re.compile(pattern)
    for pattern in (
        rb"p(?:ass|[sa]?w|sk|(?<=_p)at(?![a-z])|in(?![a-z])|(?<=cryp)|(?<=cip)her)",
        rb"k(?:ey|(?<=tok)en|(?<=cook)ie(?:parser|store))",
        rb"c(?:re[dt]|onnect|(?<=hmac))",
        rb"g(?:(?<=log)[ -]?[io]n|(?<=sig)n(?!a))",
        rb"u(?:(?<=au)th(?!ors?\b)|(?<=sequ)elize|(?<=datasou)|(?<=superu))",
        rb"f(?:(?<=identif)ied|tp)",
        rb"jwt",
        rb"salt",
        rb"wdialer",
        rb"bind\(",
    )
]


class Candidates(NamedTuple):
    text: str
    lowered: bytes  # In ASCII, one byte for each character.
    words: list[Span]  # That mix letters and digits.
    names: list[tuple[int, int, int]]  # The start, the end, and the highest level that each could give a literal.
    commands: list[Span]  # Passwords, if they stand in a string or a comment.


def _mixed_words(data: bytes) -> Iterator[Span]:
    mask, end = data.translate(_IN_PASSWORD) + b" ", 0
    while found := _BESIDE_A_LETTER.search(mask, end):
        start, end = mask.rfind(b" ", 0, found.start()) + 1, mask.find(b" ", found.end())
        if 6 <= end - start <= 200:
            yield start, end


def _names(text: str, lowered: bytes, has_words: bool) -> Iterator[tuple[int, int, int]]:
    if places := sorted([match.start() for stem in _STEMS for match in stem.finditer(lowered)]):
        mask, end = lowered.translate(_IN_NAME) + b" ", 0
        for at in places:
            if at >= end:
                start, end = mask.rfind(b" ", 0, at) + 1, mask.find(b" ", at)
                start += text[start - 1] == "\\"  # The "n" of a line break is no part of the name.
                name = text[max(start, end - 120) : end]
                level = calls.level_of_any(name, text.startswith(("(", "<"), end))
                if (
                    level > POSSIBLE
                    or has_words
                    and (level or prose.SAYS_LOGIN.match(text, start))
                    or name.lower() == "identified"
                ):
                    yield start, end, level


def scan(text: str) -> Candidates:
    lowered = text.encode("ascii", "replace").lower()
    words = list(_mixed_words(lowered))
    return Candidates(text, lowered, words, list(_names(text, lowered, bool(words))), list(prose.commands(text)))
