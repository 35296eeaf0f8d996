"""The cascade: the counts draft an answer, and the backbone is run only if they are not sure of it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from stenocode.engine.backbone.prompt import Backbone
from stenocode.engine.knowledge import Scored
from stenocode.engine.ranking.ranker import Ranker

SURE = {"letters": 0.993, "shorthand": 0.98, "complete": 0.93}
"""Where the counts alone give a candidate this probability, that is the answer."""


class Decoder(Protocol):
    def draft(self) -> Scored: ...

    def refine(self, backbone: Backbone, ranker: Ranker) -> Scored: ...


@dataclass(frozen=True)
class Outcome:
    drafted: dict[str, float]  # The probability of each text, by the counts alone.
    refined: Scored | None  # None if the backbone was not run.

    def joined(self, chances: list[float], kept: float) -> dict[str, float]:
        """`chances` are those of the refined texts. `kept` is the share of the answer that stays with the counts."""
        assert self.refined
        final = dict(zip(self.refined.texts, chances, strict=True))
        # Drafts that the backbone had no time for share some of the chance that all the others are wrong.
        spare, least = max(1 - float(np.sum(chances)), 0), min(chances)
        final |= {text: min(chance * spare, least) for text, chance in best_first(self.drafted) if text not in final}
        return {text: (1 - kept) * chance + kept * self.drafted.get(text, 0) for text, chance in final.items()}


def best_first(chances: dict[str, float]) -> list[tuple[str, float]]:
    return sorted(chances.items(), key=lambda item: -item[1])


def run(
    decoder: Decoder, drafter: Ranker, backbone: Backbone | None, sure: float, anyway: Callable[[], bool] = bool
) -> Outcome:
    """`anyway` is asked whether to run the backbone although the counts are sure."""
    draft = decoder.draft()
    drafted = dict(zip(draft.texts, drafter.probabilities(draft.features).tolist(), strict=True)) if draft.texts else {}
    if backbone is None or (max(drafted.values(), default=0) >= sure and not anyway()):
        return Outcome(drafted, None)
    return Outcome(drafted, decoder.refine(backbone, drafter))
