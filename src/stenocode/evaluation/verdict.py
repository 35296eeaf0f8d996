"""The one rule that decides whether a new version becomes the champion."""

from dataclasses import dataclass, replace

import polars as pl

from stenocode.datasets.cases import Sample
from stenocode.engine.engine import Engine
from stenocode.engine.model import Model
from stenocode.evaluation import paired
from stenocode.evaluation.metrics import RECIPROCAL_RANK, Figure
from stenocode.evaluation.trials import Trial, answer

HELD, WORSE = "it is held", "it is worse"
_TOLERANCE = 0.02  # Of MRR. The interval from a few files is too sure of itself, so a loss must also matter.
_LEAST_CASES = 30
TOO_LITTLE = "there is too little code that neither model has learned from"


@dataclass(frozen=True)
class Verdict:
    method: str
    gain: Figure | None = None
    """In the mean reciprocal rank of expansions and completions, on the same cases."""
    must_gain: bool = False
    """For a version that knows nothing new, such as a fine-tuned one: being no worse is then no reason to change."""
    loss: str | None = None
    """What the version lacks of the champion's code. No held-out file can show that, since it is gone too."""

    @property
    def is_worse(self) -> bool:
        return self.gain is not None and self.gain["high"] < 0 and self.gain["value"] < -_TOLERANCE

    @property
    def objection(self) -> str | None:
        """Why the champion stays. None if the new version passes."""
        if self.loss:
            return f"{HELD}: {self.loss}"
        if self.is_worse:
            return f"{WORSE}: {self}"
        if self.must_gain and not (self.gain and self.gain["low"] > 0):
            return f"it is not clearly better: {self}"
        return None

    def __str__(self) -> str:
        if (gain := self.gain) is None:
            return self.method
        interval = f"{gain['low']:+.3f} to {gain['high']:+.3f}, n = {gain['n']:,}"
        return f"held-out MRR changed by {gain['value']:+.3f} ({interval})"


def judge(method: str, new: Trial, old: Model, sample: Sample, must_gain: bool = False) -> Verdict:
    """Both answer the same lines and completions. Not suggestions, which two models cut at different places."""
    cases = [part.cases(replace(share, suggestions=0, with_below=True)) for part, share in new.shared(sample)]
    if sum(map(len, cases)) < _LEAST_CASES:
        return Verdict(TOO_LITTLE, must_gain=must_gain)
    before = answer(Engine(old), pl.concat(cases), "Measuring the champion")
    after = answer(Engine(new.model), pl.concat(cases), "Measuring the new version")
    return Verdict(method, paired.gain(before, after, RECIPROCAL_RANK), must_gain)
