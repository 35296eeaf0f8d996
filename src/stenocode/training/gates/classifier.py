"""One gate's model: CatBoost, boosting from a logistic curve over the completion model's own score."""

from collections.abc import Sequence

import catboost
import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from stenocode import settings
from stenocode.gates.features import CATEGORICAL
from stenocode.gates.gate import squash
from stenocode.training.gates.effects import Numbers

# Trees approximate a smooth trend in steps, which wastes most of a small log. So the best of these gets a slope.
_SMOOTH = ("mean_logprob", "total_logprob", "probability")
_SYMBOL_POWER = 0.25
_SIMULATED_SHARE = 0.25  # Of the real events' weight, at most.
_SMALL = {"iterations": 120, "depth": 4, "learning_rate": 0.04}
_LARGE = {"iterations": 250, "depth": 6, "learning_rate": 0.07}


def weights(rows: pl.DataFrame) -> Numbers:
    """Each row's weight in training: long accepted suggestions count for more, and simulated ones for little."""
    accepted, judged = rows["accepted"].to_numpy(), rows["judged"].to_numpy()
    weight = rows["weight"].to_numpy().astype(np.float64)
    if accepted.any():
        worth = rows["symbols"].to_numpy()[accepted] ** _SYMBOL_POWER
        weight[accepted] *= worth / worth.mean()
    for label in (accepted, ~accepted):
        if simulated := weight[label & ~judged].sum():
            weight[label & ~judged] *= min(1, _SIMULATED_SHARE * weight[label & judged].sum() / simulated)
    return weight


class Classifier:
    """Scores are log-odds of acceptance. `trees` is None when the rows give nothing to learn from."""

    def __init__(self, rows: pl.DataFrame, names: Sequence[str]) -> None:
        self.names = [name for name in names if rows[name].n_unique() > 1]
        self.trees: catboost.CatBoostClassifier | None = None
        self.intercept = 0.0
        self.slopes: dict[str, tuple[float, float]] = {}  # The slope, and what is added when the value is missing.
        accepted, weight = rows["accepted"].to_numpy(), weights(rows)
        if not self.names or not weight[accepted].any() or not weight[~accepted].any():
            return
        self._fit_slopes(rows, weight)
        self.trees = catboost.CatBoostClassifier(
            **(_SMALL if len(rows) < 10_000 else _LARGE),
            l2_leaf_reg=20,
            border_count=32,
            one_hot_max_size=255,  # Categories are few, and one-hot splits can be served without CatBoost.
            random_seed=0,
            thread_count=settings.threads(),
            verbose=False,
            allow_writing_files=False,
        )
        baseline = self.intercept + sum(self._smooth(rows).values(), np.zeros(len(rows)))
        self.trees.fit(self.pool(rows, label=accepted.astype(int), weight=weight, baseline=baseline))

    def _fit_slopes(self, rows: pl.DataFrame, weight: Numbers) -> None:
        accepted = rows["accepted"].to_numpy()
        self.intercept = float(np.log(weight[accepted].sum() / weight[~accepted].sum()))
        least_loss = np.inf
        for name in (name for name in _SMOOTH if name in self.names):
            values = squash(rows[name].cast(pl.Float64).to_numpy())
            centre, scale = float(np.nanmean(values)), float(np.nanstd(values)) + 1e-6
            inputs = np.column_stack([np.nan_to_num((values - centre) / scale), np.isnan(values)])
            curve = LogisticRegression(C=0.1).fit(inputs, accepted, sample_weight=weight)
            if (loss := log_loss(accepted, curve.predict_proba(inputs), sample_weight=weight)) < least_loss:
                slope, missing = (curve.coef_[0] / [scale, 1]).tolist()
                least_loss, self.intercept = loss, float(curve.intercept_[0]) - slope * centre
                self.slopes = {name: (slope, missing + slope * centre)}

    def _smooth(self, rows: pl.DataFrame) -> dict[str, Numbers]:
        return {
            name: np.nan_to_num(squash(rows[name].cast(pl.Float64).to_numpy()) * slope, nan=missing)
            for name, (slope, missing) in self.slopes.items()
        }

    def pool(self, rows: pl.DataFrame, **labels: object) -> catboost.Pool:
        table = rows.select(
            pl.col(name).fill_null("") if name in CATEGORICAL else pl.col(name).cast(pl.Float32) for name in self.names
        )
        categorical = [name for name in self.names if name in CATEGORICAL]
        return catboost.Pool(table.to_pandas(), cat_features=categorical, thread_count=settings.threads(), **labels)

    def scores(self, rows: pl.DataFrame) -> Numbers:
        scores = self.intercept + sum(self._smooth(rows).values(), np.zeros(len(rows)))
        if self.trees is not None and len(rows):
            scores += self.trees.predict(self.pool(rows), "RawFormulaVal", thread_count=settings.threads())
        return scores

    def importance(self, rows: pl.DataFrame) -> dict[str, float]:
        """How far each feature moves the log-odds on average (SHAP values), largest first."""
        if self.trees is None:
            return {}
        rows = rows.sample(min(len(rows), 2000), seed=0)
        shap = self.trees.get_feature_importance(self.pool(rows), "ShapValues", thread_count=settings.threads())
        for name, values in self._smooth(rows).items():
            shap[:, self.names.index(name)] += values - values.mean()
        sizes = dict(zip(self.names, np.abs(shap[:, :-1]).mean(axis=0).round(4).tolist(), strict=True))
        return dict(sorted(sizes.items(), key=lambda item: -item[1]))
