"""Fitting the mixers and the rankers, each on the output of those before it."""

import random
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from stenocode import progress
from stenocode.engine.model import Model, Rankers
from stenocode.engine.ranking.ranker import UNFITTED
from stenocode.training.rankers import examples
from stenocode.training.rankers.mixer import fit_mixer
from stenocode.training.rankers.one_ranker import fit_ranker
from stenocode.training.rankers.unseen_folds import Run, Scene, draw

Spread = Callable[[Callable[[int], list[Any]], range], Iterable[list[Any]]]
"""Like `map`, perhaps over several processes."""
_LEAST_RUNS = 30


@dataclass(frozen=True)
class Stage:
    share: float  # Of the effort.
    examples: Callable[[Run, Model, random.Random], Iterable[Any]]
    needs_backbone: bool = False


STAGES = {
    "spacing": Stage(2, examples.of_spacing),
    "mixer": Stage(2, examples.of_mixer),
    "word": Stage(2.5, examples.of_words),
    "line-draft": Stage(1.8, partial(examples.of_drafts, "line")),
    "complete-draft": Stage(2, partial(examples.of_drafts, "complete")),
    "unit-draft": Stage(0.7, partial(examples.of_drafts, "unit")),
    "line": Stage(1, partial(examples.of_backbone, "line"), True),
    "complete": Stage(0.4, partial(examples.of_backbone, "complete"), True),
    "unit": Stage(0.35, partial(examples.of_backbone, "unit"), True),
}
OF_BACKBONE = [name for name, stage in STAGES.items() if stage.needs_backbone]
"""The others hold for any backbone."""


def default_effort(symbols: int) -> int:
    """Runs of about 15 lines for the backbone to score, a second each: more for a corpus that can fill them."""
    return min(4 + symbols // 60_000, 360)


def _with(rankers: Rankers, name: str, found: list[Any]) -> Rankers:
    if name == "spacing":
        return replace(rankers, spacing=replace(rankers.spacing, mixer=fit_mixer(found)))
    if name == "mixer":
        return replace(rankers, mixer=fit_mixer(found))
    return replace(rankers, named=rankers.named | {name: fit_ranker(found)})


def refit(model: Model, name: str, scenes: list[list[Scene]], effort: int, spread: Spread = map) -> Model:
    stage, found = STAGES[name], []
    count = max(round(stage.share * effort), min(effort, _LEAST_RUNS))
    if name == "word":  # Its earlier self would have chosen the readings that it is shown.
        model = replace(model, rankers=replace(model.rankers, named=model.rankers.named | {name: UNFITTED}))

    def collect(seed: int) -> list[Any]:
        rng = random.Random(f"{name} {seed}")
        return list(stage.examples(draw(scenes, rng), model, rng))

    with progress.bar(f"Fitting the {name} weights", count + 1) as advance:
        for each in spread(collect, range(count)):
            found += each
            advance(1)
        return replace(model, rankers=_with(model.rankers, name, found))
