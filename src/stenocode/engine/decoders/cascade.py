"""The cascade: the counts draft an answer, and the backbone is run only if they are not sure of it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from stenocode.engine.backbone.prompt import Backbone
from stenocode.engine.knowledge import Scored
from stenocode.engine.ranking.ranker import Ranker


class Decoder(Protocol):
    @property
    def favoured(self) -> Mapping[str, float]:
        """What the odds of some texts are multiplied by, after either ranker."""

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


def chances_of(decoder: Decoder, scored: Scored, ranker: Ranker) -> list[float]:
    if not scored.texts:
        return []
    found = ranker.probabilities(scored.features)
    if not (favoured := decoder.favoured):
        return list(found.tolist())
    weighted = found * [favoured.get(text, 1) for text in scored.texts]
    return list((weighted / (1 - found.sum() + weighted.sum())).tolist())


def best_first(chances: dict[str, float]) -> list[tuple[str, float]]:
    return sorted(chances.items(), key=lambda item: -item[1])


def run(
    decoder: Decoder, drafter: Ranker, backbone: Backbone | None, sure: float, anyway: Callable[[], bool] = bool
) -> Outcome:
    """Where the counts give a candidate the probability `sure`, the backbone is run only if `anyway` says so."""
    draft = decoder.draft()
    drafted = dict(zip(draft.texts, chances_of(decoder, draft, drafter), strict=True))
    if backbone is None or (max(drafted.values(), default=0) >= sure and not anyway()):
        return Outcome(drafted, None)
    return Outcome(drafted, decoder.refine(backbone, drafter))
