"""Which words and signs of a line are which in a later form of it."""

import re
from difflib import SequenceMatcher
from functools import cache, lru_cache

from stenocode.languages import Language

Span = tuple[int, int]


@cache
def _piece(language: Language) -> re.Pattern[str]:
    return re.compile(rf"{language.word.pattern}|\w+|\S", language.word.flags)


@lru_cache(64)
def aligned(old: str, new: str, language: Language) -> dict[Span, Span]:
    """For each piece that has stayed, or has been replaced by one of its kind."""
    before, after = (list(_piece(language).finditer(text)) for text in (old, new))
    texts = [[each[0] for each in side] for side in (before, after)]
    kinds = [["" if language.word.match(text) else text for text in side] for side in texts]
    if kinds[0] == kinds[1][: len(before)] and not set(texts[0]) & set(texts[1][len(before) :]) - set(kinds[0]):
        steps = [(0, len(before), 0, len(before))]  # Only words have changed, and the end.
    else:
        steps = [step[1:] for step in SequenceMatcher(None, texts[0], texts[1], autojunk=False).get_opcodes()]
    found: dict[Span, Span] = {}
    for low, high, first, last in steps:
        size = high - low if kinds[0][low:high] == kinds[1][first:last][: high - low] else 0
        found |= {before[low + at].span(): after[first + at].span() for at in range(size)}
    return found


def moved(span: Span, old: str, new: str, language: Language) -> Span | None:
    """Where a span of whole pieces is now. None if its first or its last piece is gone."""
    pairs = aligned(old, new, language).items()
    start = next((now[0] for then, now in pairs if then[0] == span[0]), None)
    end = next((now[1] for then, now in pairs if then[1] == span[1]), None)
    return None if start is None or end is None else (start, end)


def piece_before(text: str, column: int, language: Language) -> Span | None:
    """The last that starts before the column."""
    return next(
        (each.span() for each in reversed(list(_piece(language).finditer(text))) if each.start() < column), None
    )


def moved_column(column: int, old: str, new: str, language: Language) -> int:
    """Where a caret belongs after an expansion."""
    if column >= len(old.rstrip()) or new.endswith(old[column:]):
        return len(new) - len(old[column:])
    span = (last := piece_before(old, column, language)) and moved(last, old, new, language)
    return span[1] if span else min(column, len(new))
