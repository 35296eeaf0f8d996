"""Figures, each with its sample size and a 95% interval."""

import math
from typing import Any, TypedDict

import numpy as np
import polars as pl
from numpy.typing import NDArray

from stenocode.datasets.cases import LINE_TASKS
from stenocode.datasets.code_lines import RCED_GROUPS, RCED_LANGUAGE

_RESAMPLES = 1000
_LEAST_FILES = 5  # With fewer, the bootstrap draws cases.
_LEAST_IN_BIN = 10
_Z = 1.96
_THRESHOLDS = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
_BINS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.97)
_RIGHT = pl.col("rank") == 1
RECIPROCAL_RANK = pl.when(pl.col("rank") > 0).then(1 / pl.col("rank")).otherwise(0)


class Figure(TypedDict):
    value: float
    low: float
    high: float
    n: int


def continues(suggestion: str, rest: str) -> bool:
    """Whether the line really goes on with the suggestion, and not into a longer word."""
    junction = rest[len(suggestion) - 1 : len(suggestion) + 1].replace("_", "a")
    return rest.startswith(suggestion) and not (len(junction) == 2 and junction.isalnum())


def mean(results: pl.DataFrame, value: pl.Expr, weight: pl.Expr | None = None) -> Figure:
    """A share, or a weighted mean of any values. Cases of one file are alike, so the bootstrap draws whole files."""
    rows = results.with_columns(value=value.cast(pl.Float64), weight=pl.lit(1.0) if weight is None else weight)
    enough = rows.n_unique(["repository", "path"]) >= _LEAST_FILES
    files = rows.with_row_index().group_by(["repository", "path"] if enough else "index", maintain_order=True)
    sums = files.agg(top=(pl.col("value") * pl.col("weight")).sum(), bottom=pl.col("weight").sum())
    totals = sums.select("top", "bottom").to_numpy().astype(float)
    drawn = totals[np.random.default_rng(0).integers(len(totals), size=(_RESAMPLES, len(totals)))].sum(axis=1)
    low, high = np.quantile(drawn[:, 0] / drawn[:, 1], [0.025, 0.975])
    centre, n = float(totals[:, 0].sum() / totals[:, 1].sum()), len(rows)
    if weight is None:  # With few files or no errors the bootstrap is too sure: never go inside Wilson's interval.
        spread = _Z * math.sqrt(centre * (1 - centre) / n + _Z**2 / (4 * n * n))
        bounds = [(centre + _Z**2 / (2 * n) + sign * spread) / (1 + _Z**2 / n) for sign in (-1, 1)]
        low, high = max(min(low, bounds[0]), 0), min(max(high, bounds[1]), 1)
    return {"value": centre, "low": float(low), "high": float(high), "n": n}


def _within(rank: int) -> pl.Expr:
    return pl.col("rank").is_between(1, rank)


def _lines(results: pl.DataFrame) -> dict[str, Figure]:
    length = pl.col("truth").str.strip_chars().str.len_chars()
    saved = pl.col("truth").str.len_chars() - pl.col("typed").str.len_chars()
    return {
        "accuracy": mean(results, _RIGHT),
        "top3": mean(results, _within(3)),
        "compression": mean(results, saved / length, length),
        "backbone_share": mean(results, pl.col("used_backbone")),
    }


def _completions(results: pl.DataFrame, weighted: bool) -> dict[str, Figure]:
    weight = pl.col("group").replace_strict(RCED_GROUPS, default=1) / pl.len().over("group") if weighted else None
    return {"mrr": mean(results, RECIPROCAL_RANK, weight), "recall5": mean(results, _within(5), weight)}


def _suggestions(results: pl.DataFrame, threshold: float) -> dict[str, Figure]:
    answered = (pl.col("answer") != "") & (pl.col("probability") >= threshold)
    shown = results.filter(answered)
    return {"answered": mean(results, answered), **({"exact": mean(shown, _RIGHT)} if len(shown) else {})}


def summarize(results: pl.DataFrame, threshold: float) -> dict[str, dict[str, dict[str, Figure]]]:
    """By language, task and measure. R's completion figures are weighted by RCED's group sizes."""
    summary: dict[str, dict[str, dict[str, Figure]]] = {}
    for (language, task), part in results.sort("language", "task", maintain_order=True).group_by(
        "language", "task", maintain_order=True
    ):
        if task in LINE_TASKS:
            figures = _lines(part)
        else:
            figures = (
                _completions(part, language == RCED_LANGUAGE) if task == "complete" else _suggestions(part, threshold)
            )
        summary.setdefault(str(language), {})[str(task)] = figures
    return summary


def by_group(results: pl.DataFrame) -> list[dict[str, Any]]:
    events = (
        results.filter(task="complete")
        .with_columns(prefix=pl.col("typed") != "")
        .sort("language", "group", "prefix", maintain_order=True)
    )
    return [
        {"language": language, "group": group, "prefix": prefix, **_completions(part, False)}
        for (language, group, prefix), part in events.group_by("language", "group", "prefix", maintain_order=True)
    ]


def coverage(results: pl.DataFrame) -> list[dict[str, Any]]:
    """Exact matches against the share of requests answered, as the threshold of `suggest` rises."""
    part = results.filter(task="suggest")
    return [{"threshold": threshold, **_suggestions(part, threshold)} for threshold in _THRESHOLDS if len(part)]


def reliability(results: pl.DataFrame) -> dict[str, list[dict[str, float]]]:
    """Per task: how often the first answer is right, in bins of its stated probability."""
    answered = results.filter(pl.col("answer") != "", ~pl.col("task").str.contains("_"))
    place = pl.sum_horizontal(pl.col("probability") > edge for edge in _BINS)
    bins = answered.group_by("task", bin=place).agg(
        stated=pl.col("probability").mean(), right=_RIGHT.mean(), n=pl.len()
    )
    tasks = (
        bins.filter(pl.col("n") >= _LEAST_IN_BIN)
        .sort("task", "bin")
        .drop("bin")
        .partition_by("task", as_dict=True, include_key=False)
    )
    return {str(task): part.to_dicts() for (task,), part in tasks.items()}


def flatten(summary: dict[str, dict[str, dict[str, Figure]]]) -> dict[str, Figure]:
    return {
        f"{language}.{task}.{measure}": figure
        for language, tasks in summary.items()
        for task, figures in tasks.items()
        for measure, figure in figures.items()
    }


def latency(timings: pl.DataFrame) -> dict[str, dict[str, Figure]]:
    """Milliseconds per task while typing down a file, and under "new file" for the first answer in one."""
    labelled = timings.with_columns(task=pl.when("jump").then(pl.lit("new file")).otherwise("task"))
    found = {}
    for (task,), part in labelled.group_by("task", maintain_order=True):
        times = part["ms"].to_numpy()
        found[str(task)] = {"median": quantile(times, 0.5), "p95": quantile(times, 0.95)}
    return found


def quantile(values: NDArray[np.float64], share: float) -> Figure:
    drawn = np.quantile(np.random.default_rng(0).choice(values, (_RESAMPLES, len(values))), share, axis=1)
    low, high = np.quantile(drawn, [0.025, 0.975])
    return {"value": float(np.quantile(values, share)), "low": float(low), "high": float(high), "n": len(values)}
