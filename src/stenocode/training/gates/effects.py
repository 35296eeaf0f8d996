"""What a pair of gates would have done to a log, and the thresholds that keep their misses within a rate."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from stenocode.gates.gate import OPEN, OVERALL

Mask: TypeAlias = NDArray[np.bool_]
Numbers: TypeAlias = NDArray[np.float64]
Thresholds: TypeAlias = dict[str, tuple[float, float]]  # By language: the trigger's and the filter's.

TOGETHER = (0.0, 0.15, 0.3, 0.45, 0.6, 0.75, 0.9)  # Parts of the allowed misses to try giving to the trigger.
FILTER_ALONE = (0.0,)
TRIGGER_ALONE = (1.0,)
_LEAST_PER_LANGUAGE = 30  # Accepted suggestions. A language with fewer gets the overall thresholds.
_RESAMPLES = 2000
_REQUESTS, _SHOWN, _ACCEPTED, _CANCELLED, _SYMBOLS = range(5)  # The columns of counts.


@dataclass(frozen=True)
class Log:
    """Requests with both gates' scores. `counts` is weighted."""

    counts: Numbers
    language: NDArray[np.str_]
    trigger: Numbers
    filter: Numbers

    @classmethod
    def of(cls, rows: pl.DataFrame, trigger: Numbers, filter: Numbers) -> "Log":
        counts = rows.select(pl.lit(1), "shown", "accepted", "cancelled", "symbols").cast(pl.Float64).to_numpy()
        language = rows["language"].fill_null("unknown").to_numpy().astype(str)
        return cls(counts * rows["weight"].to_numpy()[:, None], language, trigger, filter)

    def __getitem__(self, chosen: Mask) -> "Log":
        return Log(self.counts[chosen], self.language[chosen], self.trigger[chosen], self.filter[chosen])

    def after(self, thresholds: Thresholds) -> Numbers:
        """The counts that the gates leave."""
        cuts = np.tile(thresholds[OVERALL], (len(self.counts), 1))
        for language in thresholds.keys() - {OVERALL}:
            cuts[self.language == language] = thresholds[language]
        least_trigger, least_filter = cuts.T
        generated = self.trigger >= least_trigger
        left: Numbers = self.counts * (generated & (self.filter >= least_filter))[:, None]
        left[:, _REQUESTS] = self.counts[:, _REQUESTS] * generated
        return left


def figures(before: Numbers, after: Numbers) -> dict[str, Numbers]:
    """From summed counts, with any leading axes. Changes are relative, and what cannot be known is NaN."""
    (requests, shown, accepted, cancelled, symbols), now = np.moveaxis(before, -1, 0), np.moveaxis(after, -1, 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        result = {
            "false_negative_rate": 1 - now[_ACCEPTED] / accepted,
            "generations_saved": 1 - now[_REQUESTS] / requests,
            "unwanted_hidden": 1 - (now[_SHOWN] - now[_ACCEPTED]) / (shown - accepted),
            "symbols_change": now[_SYMBOLS] / symbols - 1,
            "accept_rate": now[_ACCEPTED] / now[_SHOWN],
            "accept_rate_change": now[_ACCEPTED] / now[_SHOWN] / (accepted / shown) - 1,
            "cancel_rate": np.where(cancelled > 0, now[_CANCELLED] / now[_SHOWN], np.nan),
            "cancel_rate_change": now[_CANCELLED] / now[_SHOWN] / (cancelled / shown) - 1,
        }
    # What gates are ranked by: the shares of attention, power and code that they save or cost, weighed alike.
    result["benefit"] = result["unwanted_hidden"] + result["generations_saved"] + result["symbols_change"]
    return result


def _cut(scores: Numbers, accepted: Numbers, rate: float) -> float:
    """The highest threshold that loses at most `rate` of the accepted suggestions, and of their symbols too."""
    if rate <= 0 or not len(scores):
        return OPEN
    order = np.argsort(scores)
    lost = (np.cumsum(accepted[order], axis=0) / accepted.sum(axis=0)).max(axis=1)
    return float(scores[order[min(int(np.searchsorted(lost, rate + 1e-12, side="right")), len(order) - 1)]])


def _best_pair(log: Log, rate: float, parts: Sequence[float]) -> tuple[float, float]:
    wanted = log[log.counts[:, _ACCEPTED] > 0]
    accepted, pairs = wanted.counts[:, [_ACCEPTED, _SYMBOLS]], []
    for part in parts:
        trigger = _cut(wanted.trigger, accepted, rate * part)
        remaining = np.where(wanted.trigger >= trigger, wanted.filter, OPEN)  # The trigger's misses are spent first.
        pairs.append((trigger, _cut(remaining, accepted, rate) if part < 1 else OPEN))
    totals = log.counts.sum(axis=0)
    return max(pairs, key=lambda pair: np.nan_to_num(figures(totals, log.after({OVERALL: pair}).sum(0))["benefit"]))


def thresholds(log: Log, rate: float, parts: Sequence[float], per_language: bool) -> Thresholds:
    """Both thresholds at once: of the ways to share a false-negative rate between the gates, the one that does best."""
    chosen = {OVERALL: _best_pair(log, rate, parts)}
    languages, counts = np.unique(log.language[log.counts[:, _ACCEPTED] > 0], return_counts=True)
    for language in languages[counts >= _LEAST_PER_LANGUAGE] if per_language else ():
        chosen[str(language)] = _best_pair(log[log.language == language], rate, parts)
    return chosen


def held_out(log: Log, fold: NDArray[Any], rate: float, parts: Sequence[float], per_language: bool) -> Numbers:
    """The counts left when each fold is gated by thresholds that were set on the other folds."""
    left = np.zeros_like(log.counts)
    for test in (fold == number for number in np.unique(fold)):
        left[test] = log[test].after(thresholds(log[~test], rate, parts, per_language))
    return left


def draws(units: int, resamples: int = _RESAMPLES, seed: int = 0) -> Numbers:
    """How often each unit is drawn in each bootstrap sample. The same seed pairs two sets of figures."""
    return np.random.default_rng(seed).multinomial(units, np.full(units, 1 / units), resamples).astype(np.float64)


def resampled(before: Numbers, after: Numbers, unit: NDArray[Any]) -> dict[str, Numbers]:
    units, index = np.unique(unit, return_inverse=True)
    totals = np.zeros((2, len(units), before.shape[1]))
    np.add.at(totals[0], index, before)
    np.add.at(totals[1], index, after)
    return figures(*(draws(len(units)) @ totals))


def number(value: Any) -> float | None:
    """As JSON can hold it."""
    return round(float(value), 5) + 0.0 if np.isfinite(value) else None


def interval(samples: Numbers) -> list[float | None] | None:
    finite = samples[np.isfinite(samples)]
    return [number(end) for end in np.quantile(finite, (0.025, 0.975))] if len(finite) else None


def summary(before: Numbers, after: Numbers, unit: NDArray[Any] | None = None) -> dict[str, Any]:
    """The figures of a gate, with 95% intervals if there are units to resample."""
    result: dict[str, Any] = {name: number(value) for name, value in figures(before.sum(0), after.sum(0)).items()}
    if unit is not None:
        result["intervals"] = {name: interval(values) for name, values in resampled(before, after, unit).items()}
    return result


def auc(rows: pl.DataFrame, scores: Numbers, unit: NDArray[Any]) -> dict[str, Any]:
    """The weighted area under the ROC curve, and its interval. Scores are ranked once for all the resamples."""
    rank, index = np.unique(scores, return_inverse=True)[1], np.unique(unit, return_inverse=True)[1]
    accepted, weight = rows["accepted"].to_numpy(), rows["weight"].to_numpy()

    def area(weight: Numbers) -> float:
        positive, negative = np.bincount(rank, weight * accepted), np.bincount(rank, weight * ~accepted)
        pairs = positive.sum() * negative.sum()
        return float((positive * (negative.cumsum() - negative / 2)).sum() / pairs) if pairs else np.nan

    if not len(rows):
        return {"auc": None, "auc_interval": None}
    samples = np.array([area(weight * drawn[index]) for drawn in draws(int(index.max()) + 1, 500)])
    return {"auc": number(area(weight)), "auc_interval": interval(samples)}
