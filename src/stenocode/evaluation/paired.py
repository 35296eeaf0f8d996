"""The difference between two models on the same cases, which is far surer than either one's own figure."""

import polars as pl

from stenocode.evaluation import metrics
from stenocode.evaluation.metrics import Figure

RIGHT = (pl.col("rank") == 1).cast(pl.Float64)


def gain(before: pl.DataFrame, after: pl.DataFrame, score: pl.Expr) -> Figure:
    """The mean change in a score. Both frames hold the same cases in the same order."""
    change = after.select(score).to_series() - before.select(score).to_series()
    return metrics.mean(after.with_columns(change=change), pl.col("change"), pl.lit(1.0))
