"""Fitting the mixer and the five rankers, each on the output of those before it."""

import random
from collections.abc import Callable, Iterator

from stenocode import progress
from stenocode.engine.backbone.prompt import Backbone
from stenocode.engine.model import Model
from stenocode.training.rankers import examples
from stenocode.training.rankers.examples import Example
from stenocode.training.rankers.mixer import fit_mixer
from stenocode.training.rankers.one_ranker import fit_ranker
from stenocode.training.rankers.unseen_folds import Run, Scene, runs

Collector = Callable[[Run, Model, random.Random], Iterator[tuple[str, Example]]]
# Per stage: what it shows, its share of the effort in runs of lines, its examples, and the rankers that they fit.
_STAGES: tuple[tuple[str, float, Collector, tuple[str, ...]], ...] = (
    ("Fitting the rankers of the counts", 3.0, examples.draft_examples, ("expand-draft", "complete-draft")),
    ("Fitting the rankers of the backbone", 1.0, examples.backbone_examples, ("expand", "complete")),
    ("Calibrating suggestions", 0.3, examples.suggestion_examples, ("suggest",)),
)


def default_effort(symbols: int) -> int:
    """Runs of 20 lines for the backbone to score, about a second each: more for a corpus that can fill them."""
    return min(4 + symbols // 60_000, 360)


def fit_rankers(scenes: list[list[Scene]], backbone: Backbone, effort: int) -> Model:
    """A model that lacks only its knowledge."""
    rng = random.Random(0)
    with progress.bar("Fitting the mixer of the counts"):
        mixer = fit_mixer([each for run in runs(scenes, rng, 4 * effort) for each in examples.mixer_examples(run)])
    model = Model(backbone, mixer, {}, {})
    for description, share, collect, names in _STAGES:
        found: dict[str, list[Example]] = {name: [] for name in names}
        count = round(share * effort)
        with progress.bar(description, count + 1) as advance:
            for run in runs(scenes, rng, count):
                for name, example in collect(run, model, rng):
                    found[name].append(example)
                advance(1)
            model.rankers.update({name: fit_ranker(each) for name, each in found.items()})
    return model
