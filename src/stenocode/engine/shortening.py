"""The ways in which people shorten a name."""

import re
import zlib
from functools import lru_cache

SIGILS = "_$."
_PART = re.compile(r"[A-Z]+(?![^\WA-Z\d_])\d*|[^\W_][^\WA-Z_]*")


@lru_cache(1 << 14)
def parts(name: str) -> tuple[str, ...]:
    """`parseHTTP_reply` has the parts parse, HTTP and reply."""
    return tuple(_PART.findall(name))


@lru_cache(1 << 14)
def shorthand(name: str) -> str:
    """The initials of several parts, or the first two letters of one. A name stays if that is no word."""
    found = parts(name)
    short = "".join(part[0] for part in found) if len(found) > 1 else "".join(found)[:2]
    return short if short[:1].isalpha() else name


def shorthand_key(short: str) -> int:
    """Equal for shorthands that differ only in case and leading sigils."""
    return zlib.crc32(short.lstrip(SIGILS).lower().encode(errors="replace"))


@lru_cache(1 << 10)
def matcher(typed: str) -> re.Pattern[str]:
    """Finds, among names on lines of their own, those that start with typed's first letter and hold the rest in order.

    A lower-case letter matches either case, and a name's leading sigils may be left out.
    """
    letters = [
        re.escape(letter) + (letter.upper() if letter.isascii() and letter.islower() else "") for letter in typed
    ]
    sigils = "" if typed[0] in SIGILS else f"[{SIGILS}]*+"
    rest = "".join(f"[^\\n{letter}]*+[{letter}]" for letter in letters[1:])
    return re.compile(f"\\n({sigils}[{letters[0]}]{rest}.*)")
