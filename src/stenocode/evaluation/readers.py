"""Simulated typists who look at what is offered after every key, and take it if all of it is right."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import NamedTuple

import polars as pl

from stenocode import progress
from stenocode.datasets.added_lines import AddedLine
from stenocode.datasets.habits import HABITS, Habit
from stenocode.engine.engine import Engine
from stenocode.evaluation import keys
from stenocode.evaluation.metrics import continues
from stenocode.languages import LANGUAGES


class Costs(NamedTuple):
    keys: int
    looks: int
    untyped: bool  # Whether all of the line was taken, with no key but those that take.


def with_suggestions(engine: Engine, line: AddedLine) -> Costs:
    """Types no shorthand."""
    text, above, below = line.row.text.rstrip(), line.above, f"\n{line.below}"
    at, count, looks, untyped = len(text) - len(text.lstrip()), 1, 0, True
    while at < len(text):
        offer = engine.suggest(above + text[:at], line.language, below, path=line.path)
        taken = offer.text if offer and continues(offer.text, text[at:]) else ""
        at, count, looks = at + max(len(taken), 1), count + 1, looks + (offer is not None)
        untyped = untyped and bool(taken)
    return Costs(count, looks, untyped)


def keys_left(
    line: AddedLine, is_known: Callable[[str], bool], habit: Habit = HABITS["hurried"]
) -> Callable[[int], str]:
    """What a typist would type of the line, from a column on."""
    meant = habit.keys_for(line.row.tokens, LANGUAGES[line.language], is_known, line.row.text)
    starts = list(accumulate((len(token) for _, token in line.row.tokens), initial=0))

    def left_after(size: int) -> str:
        return "".join(
            own if start >= size else own[size - start :] * (end > size)
            for own, start, end in zip(meant, starts, starts[1:], strict=False)
        ).rstrip()

    return left_after


def with_previews(engine: Engine, line: AddedLine, is_known: Callable[[str], bool]) -> Costs:
    """Types as the hurried typist does, takes a preview that spares more than one key, and ends on the expand key."""
    text, above, below, left_after = line.row.text.rstrip(), line.above, line.below, keys_left(line, is_known)
    typed = text[: len(text) - len(text.lstrip())]
    left, count, looks, untyped = left_after(len(typed)), 1, 0, True
    while left:
        offer = engine.preview(typed, line.language, above, below, path=line.path)
        count, looks = count + 1, looks + (offer is not None)
        if offer and continues(offer.text, text) and len(later := left_after(len(offer.text))) < len(left) - 1:
            typed, left = offer.text, later
        else:
            typed, left, untyped = typed + left[0], left[1:], False
    if typed != text:
        found = [each.text for each in engine.expand(typed, line.language, above, below, "free", path=line.path)]
        count, looks = count + keys.repair(found[0], text, found.index(text) + 1 if text in found else 0), looks + 1
    return Costs(count, looks, untyped)


def keys_of_reader(engine: Engine, lines: Sequence[AddedLine], description: str) -> pl.DataFrame:
    rows = [
        (line.commit, line.path, line.row.text, *with_suggestions(engine, line))
        for line in progress.track(lines, description)
    ]
    return pl.DataFrame(rows, ["repository", "path", "truth", *Costs._fields], orient="row")
