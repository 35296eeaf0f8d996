"""The brackets that a stretch of code leaves unmatched."""

from collections.abc import Iterable
from functools import lru_cache

CLOSER_OF = {"(": ")", "[": "]", "{": "}"}
OPENER_OF = {closer: opener for opener, closer in CLOSER_OF.items()}
_OF_SYMBOL = {f" {bracket}": bracket for bracket in "([{}])"}
_DEEPEST = 200


def unmatched(symbols: Iterable[str], earlier: str = "") -> str:
    """Closers of what was opened before, then openers, as in `)}(`. `earlier` is the same of the code before."""
    return joined(earlier, "".join(filter(None, map(_OF_SYMBOL.get, symbols))))


@lru_cache(1 << 10)
def joined(found: str, brackets: str) -> str:
    """A closer also ends the brackets that were left open inside its own."""
    for bracket in brackets:
        if bracket in CLOSER_OF:
            found += bracket
        elif (start := found.rfind(OPENER_OF[bracket])) >= 0:
            found = found[:start]
        else:
            found = closers(found) + bracket
    return found[-_DEEPEST:]


def openers(found: str) -> str:
    return found.lstrip(")]}")


def closers(found: str) -> str:
    return found.rstrip("([{")
