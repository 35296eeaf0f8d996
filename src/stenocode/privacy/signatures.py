"""Which argument is the password, in the functions that a file defines itself."""

import re

from stenocode.languages import COUNTED

_BEFORE = 400
_PARAMETERS = r"\((?P<earlier>(?:[^()\n;{}]*+\n?){0,12}+)\Z"
_STARTS = "|".join(sorted({each.function_word for each in COUNTED.values() if each.function_word}))
_DEFINITION = re.compile(
    rf"(?:(?:{_STARTS})\s++(?:\([^()]*+\)\s*+)?(?P<a>\w++)(?:[<\[][^()\n]*+)?\s*+"
    rf"|\b(?P<b>[\w.]++) ?(?:<-|=) ?(?:function|async) ?|\b(?P<c>\w++) ?){_PARAMETERS}"
)
_TYPED = re.compile(r"(?:String|char\[\]) \Z")
_CLASS = re.compile(r"class (\w+)")


def taking(code: str, at: int) -> tuple[str, int] | None:
    """The function whose parameter stands at this offset, and its place. `code` has no strings or comments."""
    opening = code.rfind("(", max(0, at - _BEFORE), at)
    if opening < 0 or code.find(")", opening, at) >= 0:
        return None
    if not (found := _DEFINITION.search(code, max(0, opening - 80), at)):
        return None
    name, earlier = found["a"] or found["b"] or found["c"], found["earlier"]
    if found["c"] and name != "constructor" and not _TYPED.search(earlier):
        return None
    if name in ("__init__", "constructor"):
        name = owner[1] if (owner := _CLASS.match(code, max(0, code.rfind("class ", max(0, at - 5000), at)))) else name
    return name, earlier.count(",") - earlier.lstrip().startswith(("self,", "cls,"))
