"""How a typed word stands for a known one."""

from functools import lru_cache

from stenocode.engine.shortening import SIGILS, matcher, parts, shorthand, shorthand_key

KEPT, NEW, STANDARD, RECASED, LEADING, SCATTERED = RELATIONS = range(6)
RELATION_NAMES = ("kept", "new", "standard", "recased", "leading", "scattered")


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
