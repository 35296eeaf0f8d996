"""The one rule that decides whether a new version becomes the champion."""

from dataclasses import dataclass, replace
from itertools import islice, zip_longest

import polars as pl

from stenocode.datasets import added_lines
from stenocode.datasets.cases import Sample
from stenocode.datasets.documents import shuffle_key
from stenocode.engine.engine import Engine
from stenocode.engine.model import Model
from stenocode.evaluation import keys, paired, readers
from stenocode.evaluation.metrics import RECIPROCAL_RANK, Figure
from stenocode.evaluation.trials import Trial, answer

HELD, WORSE = "it is held", "it is worse"
_TOLERANCE = 0.02  # Of MRR. The interval from a few files is too sure of itself, so a loss must also matter.
_LEAST_CASES, _TYPED_LINES = 30, 160
TOO_LITTLE = "there is too little code that neither model has learned from"


@dataclass(frozen=True)
class Verdict:
    method: str
    gain: Figure | None = None
    """In the mean reciprocal rank of expansions and completions, on the same cases."""
    must_gain: bool = False
    """For a version that knows nothing new, such as a fine-tuned one: being no worse is then no reason to change.

    Its gain is in the share of keys saved, since a better backbone changes few ranks but carries suggestions further.
    """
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
        measure = "the share of keys saved on held-out lines" if self.must_gain else "held-out MRR"
        return f"{measure} changed by {gain['value']:+.3f} ({interval})"


def judge(method: str, new: Trial, old: Model, sample: Sample) -> Verdict:
    """Both answer the same lines and completions. Not suggestions, which two models cut at different places."""
    cases = [part.cases(replace(share, suggestions=0, with_below=True)) for part, share in new.shared(sample)]
    if sum(map(len, cases)) < _LEAST_CASES:
        return Verdict(TOO_LITTLE)
    before = answer(Engine(old), pl.concat(cases), "Measuring the champion")
    after = answer(Engine(new.model), pl.concat(cases), "Measuring the new version")
    return Verdict(method, paired.gain(before, after, RECIPROCAL_RANK))


def judge_backbone(method: str, new: Trial, old: Model) -> Verdict:
    """A typist who takes suggestions types the same lines with both."""
    files = sorted(new.documents, key=lambda file: shuffle_key(file.path, "typed"))
    turns = zip_longest(*(added_lines.runs_of(each.path, each.language, each.text) for each in files[:_TYPED_LINES]))
    drawn = (line for turn in turns for run in turn for line in run or ())
    if len(lines := list(islice(drawn, _TYPED_LINES))) < _LEAST_CASES:
        return Verdict(TOO_LITTLE, must_gain=True)
    before = readers.keys_of_reader(Engine(old), lines, "Measuring the champion")
    after = readers.keys_of_reader(Engine(new.model), lines, "Measuring the new version")
    return Verdict(method, keys.gain(before, after), must_gain=True)
