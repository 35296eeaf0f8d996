"""Cross-validating the gates, and comparing them with no gate and with a plain threshold."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import polars as pl

from stenocode.gates import features
from stenocode.gates.gate import DEFAULT_THRESHOLD, OPEN, OVERALL
from stenocode.training.gates import effects
from stenocode.training.gates.classifier import Classifier
from stenocode.training.gates.dataset import Split
from stenocode.training.gates.effects import Log, Mask, Numbers

STAGES = {"trigger": features.TRIGGER, "filter": features.FILTER}
_CURVE_RATES = (0.0, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4)
_PLOTTED_LANGUAGES = 6
_LEAST_TRIGGER_AUC = 0.55  # At the low end of its interval.


def seen_by(stage: str, rows: pl.DataFrame) -> Mask:
    """The trigger sees every request. The filter sees those that gave a suggestion which no hard rule hid."""
    return rows["shown"].to_numpy() if stage == "filter" else np.ones(len(rows), bool)


def out_of_fold(seen: Mask, split: Split, predict: Callable[[Mask, Mask], Numbers]) -> Numbers:
    scores = np.zeros(len(seen))
    for train, test in split:
        if (test & seen).any() and (train & seen).any():
            scores[test & seen] = predict(train & seen, test & seen)
    return scores


def catboost_scores(rows: pl.DataFrame, stage: str, seen: Mask, split: Split) -> Numbers:
    def predict(train: Mask, test: Mask) -> Numbers:
        return Classifier(rows.filter(train), STAGES[stage]).scores(rows.filter(test))

    return out_of_fold(seen, split, predict)


class Comparison:
    """Everything that is measured on held-out rows."""

    def __init__(self, rows: pl.DataFrame, split: Split, rate: float, per_language: bool) -> None:
        kept = split.held_out
        self._scores = {stage: catboost_scores(rows, stage, seen_by(stage, rows), split)[kept] for stage in STAGES}
        self._rows, self._fold, self._unit = rows.filter(kept), split.fold[kept], split.unit[kept]
        self._rate, self._per_language = rate, per_language
        self._fitted = Log.of(self._rows, **self._scores)
        # A trigger that tossed a coin would save generations too, so it must be better than that to get any misses.
        least = (effects.auc(self._rows, self._scores["trigger"], self._unit)["auc_interval"] or [0])[0]
        self._parts: Sequence[float] = effects.TOGETHER if least > _LEAST_TRIGGER_AUC else effects.FILTER_ALONE
        # A suggestion with no score ranks lowest.
        self._plain = {
            name: Log.of(self._rows, np.zeros(len(self._rows)), self._rows[name].fill_null(-1e9).to_numpy())
            for name in ("probability", "mean_logprob")
            if self._rows[name].is_not_null().any()
        }

    def _left(self, log: Log, parts: Sequence[float], rate: float | None = None) -> Numbers:
        return effects.held_out(log, self._fold, self._rate if rate is None else rate, parts, self._per_language)

    def _summary(self, left: Numbers) -> dict[str, Any]:
        return effects.summary(self._fitted.counts, left, self._unit)

    def _alone(self, stage: str, log: Log) -> dict[str, Any]:
        seen = seen_by(stage, self._rows)
        left = self._left(log, effects.TRIGGER_ALONE if stage == "trigger" else effects.FILTER_ALONE)
        area = effects.auc(self._rows.filter(seen), getattr(log, stage)[seen], self._unit[seen])
        return area | {"rows": int(seen.sum())} | self._summary(left)

    def _curves(self) -> dict[str, Any]:
        """By language, then by gate: the figures at each false-negative rate."""
        counts, spoken = self._fitted.counts, self._fitted.language
        common = self._rows.filter("accepted")["language"].fill_null("unknown").value_counts()
        names = common.sort("count", "language", descending=True)["language"][:_PLOTTED_LANGUAGES]
        groups = {"all": np.ones(len(counts), bool)} | {name: spoken == name for name in names}
        gates: dict[str, tuple[Log, Sequence[float]]] = {"trigger and filter": (self._fitted, self._parts)}
        gates["trigger alone"] = self._fitted, effects.TRIGGER_ALONE
        gates |= {f"threshold on {name}": (log, effects.FILTER_ALONE) for name, log in self._plain.items()}
        curves: dict[str, Any] = {group: {gate: [] for gate in gates} for group in groups}
        for gate, (log, parts) in gates.items():
            for rate in _CURVE_RATES:
                left = self._left(log, parts, rate)
                for group, chosen in groups.items():
                    curves[group][gate].append({"target": rate} | effects.summary(counts[chosen], left[chosen]))
        return curves

    def thresholds(self) -> effects.Thresholds:
        """For the gate that is served, from held-out scores: a model flatters the rows that it was fitted on."""
        return effects.thresholds(self._fitted, self._rate, self._parts, self._per_language)

    def figures(self) -> dict[str, Any]:
        counts, together = self._fitted.counts, self._left(self._fitted, self._parts)
        baselines = {"none": self._summary(counts)}
        baselines |= {name: self._alone("filter", log) for name, log in self._plain.items()}
        rival = counts  # Logs with no score can only be compared with no gate.
        if plain := self._plain.get("probability"):
            baselines["default"] = self._summary(plain.after({OVERALL: (OPEN, DEFAULT_THRESHOLD)}))
            rival = self._left(plain, effects.FILTER_ALONE)
        ours, theirs = (effects.resampled(counts, left, self._unit)["benefit"] for left in (together, rival))
        lead = effects.interval(ours - theirs)
        return {stage: self._alone(stage, self._fitted) for stage in STAGES} | {
            "together": self._summary(together),
            "baselines": baselines,
            "lead_interval": lead,
            "beats_threshold": bool(lead and (lead[0] or 0) > 0),
            "curves": self._curves(),
        }
