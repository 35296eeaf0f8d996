"""What a model is worth in two sentences: the keys that it saves, and how it stands against the last version."""

from typing import TypedDict

import polars as pl

from stenocode.evaluation import keys, metrics
from stenocode.evaluation.metrics import Figure
from stenocode.evaluation.verdict import Verdict

LEAST_CASES = 30  # For a figure to be shown.
_TYPISTS = {
    "hurried": "in free mode",
    "careful": "in free mode",
    "shorthand": "in shorthand mode",
    "letters": "in letters mode",
}


class Headline(TypedDict):
    typist: str
    keys_saved: Figure
    accuracy: Figure


def of(lines: pl.DataFrame) -> Headline | None:
    """Of expansions with their costs, in all languages together, by the typist who is most like a newcomer."""
    for typist in _TYPISTS:
        if len(own := lines.filter(task=typist)) >= LEAST_CASES:
            accuracy = metrics.mean(own, pl.col("rank") == 1)
            return {"typist": typist, "keys_saved": keys.saved(own)["keys_saved"], "accuracy": accuracy}
    return None


def percent(figure: Figure) -> str:
    return f"{figure['value']:z.0%} ({figure['low']:z.0%} to {figure['high']:z.0%})"


def sentence(found: Headline | None) -> str:
    if found is None:
        return ""
    return (
        f"This model saves {percent(found['keys_saved'])} of the keys of a simulated typist "
        f"{_TYPISTS[found['typist']]}, repairs included. It gets {found['accuracy']['value']:.0%} of "
        f"{found['accuracy']['n']:,} held-out lines exactly right."
    )


def against(gain: Figure, other: int) -> str:
    """A difference counts only if its whole interval is on one side of zero."""
    if gain["low"] > 0 or gain["high"] < 0:
        return f"{'better' if gain['value'] > 0 else 'worse'} than version {other}"
    return f"neither clearly better nor worse than version {other}"


def standing(verdict: Verdict | None, champion: int | None) -> str:
    if verdict is None or champion is None:
        return "There is no earlier version to compare it with."
    if verdict.loss:
        return f"It lacks most of the code of version {champion}: {verdict.loss}."
    if verdict.gain is None:
        return f"It was not tested against version {champion}: {verdict.method}."
    return f"It is {against(verdict.gain, champion)}: {verdict}."
