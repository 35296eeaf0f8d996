"""Running a decoder through the cascade, with a model's rankers."""

from dataclasses import dataclass

import numpy as np

from stenocode.engine.backbone.prompt import Backbone
from stenocode.engine.decoders import cascade
from stenocode.engine.interruption import give_way, idle_options
from stenocode.engine.model import Model

# Of an answer, with another backbone: its rankers have seen few examples, and a small one is too sure of itself.
_DRAFT_SHARE = 0.6


@dataclass(frozen=True)
class Switches:
    """Parts that can be left out, to measure what each is worth."""

    backbone: bool = True
    counts: bool = True  # Without them the backbone's score alone orders the candidates, which they still propose.
    cascade: bool = True
    prefix_generation: bool = True
    early_stopping: bool = True


class Judge:
    def __init__(self, model: Model, switches: Switches) -> None:
        self.model, self.switches = model, switches
        self.backbone_runs = 0  # That a request has waited for.

    @property
    def backbone(self) -> Backbone | None:
        return self.model.backbone if self.switches.backbone else None

    def chances(self, decoder: cascade.Decoder, task: str, sure: float, kept: float = 0) -> dict[str, float]:
        """`task` names the rankers, and a draft is the answer from the probability `sure` on."""
        switches, rankers = self.switches, self.model.rankers.named
        give_way()
        outcome = cascade.run(
            decoder, rankers[f"{task}-draft"], self.backbone, sure, lambda: not (switches.cascade and switches.counts)
        )
        self.backbone_runs += outcome.refined is not None and not idle_options()
        if not (outcome.refined and outcome.refined.texts):
            return outcome.drafted
        if switches.counts:
            if not (self.model.has_default_backbone or self.model.rankers.are_of_format_1):
                kept = _DRAFT_SHARE
            return outcome.joined(cascade.chances_of(decoder, outcome.refined, rankers[task]), kept)
        features = outcome.refined.features
        fits = np.exp(features["fit_share" if "fit_share" in features.names else "fit_gap"], dtype=np.float64)
        return outcome.joined((fits / fits.sum()).tolist(), 0)
