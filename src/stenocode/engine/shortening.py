"""The ways in which people shorten a name."""

import re
import zlib
from functools import lru_cache

SIGILS = "_$."
_PART = re.compile(r"[A-Z]+(?![^\WA-Z\d_])\d*|[^\W_][^\WA-Z_]*")

# How typed text relates to a word.
KEPT, NEW, STANDARD, RECASED, LEADING, SCATTERED = RELATIONS = range(6)
RELATION_NAMES = ("kept", "new", "standard", "recased", "leading", "scattered")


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


def _leads(typed: str, found: tuple[str, ...]) -> bool:
    """Whether typed is the first letters of each part in turn, such as `getEl` or `frdb`."""
    reached = {0}
    for part in map(str.lower, found):
        reached = {at + n for at in reached for n in range(1, len(part) + 1) if typed.startswith(part[:n], at)}
        if len(typed) in reached:
            return True
    return False


@lru_cache(1 << 14)
def relation(typed: str, name: str) -> int | None:
    """How `typed` stands for a known name, if it can."""
    if typed == name:
        return KEPT
    if len(typed) >= len(name) or not matcher(typed).match("\n" + name):
        return None
    short = shorthand(name)
    if typed.lstrip(SIGILS) == short:
        return STANDARD
    if shorthand_key(typed) == shorthand_key(short):
        return RECASED
    return LEADING if _leads("".join(parts(typed)).lower(), parts(name)) else SCATTERED
