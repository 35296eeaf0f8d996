"""From a fitted classifier to the scorer that is served."""

from typing import Any

import polars as pl

from stenocode.gates.gate import Scorer
from stenocode.training import trees
from stenocode.training.gates.classifier import Classifier


def scorer(model: Classifier, rows: pl.DataFrame) -> Scorer:
    """A split on a category becomes a split on a column of 0 and 1. `rows` name the categories that CatBoost hashed."""
    if model.trees is None:
        return Scorer(model.intercept, model.slopes, [], None)
    stored = trees.describe(model.trees, model.pool(rows))
    known = stored["features_info"]
    categories = {entry["hash"] % 2**32: entry["value"] for entry in known.get("cat_features_hash", ())}
    columns: dict[tuple[str, str | None], int] = {}

    def test(split: dict[str, Any]) -> tuple[int, float]:
        if split["split_type"] == "OneHotFeature":
            feature = known["categorical_features"][split["cat_feature_index"]]
            category, border = categories[split["value"] % 2**32], 0.5
        else:
            feature, category, border = known["float_features"][split["float_feature_index"]], None, split["border"]
        return columns.setdefault((model.names[feature["flat_feature_index"]], category), len(columns)), border

    forest = trees.forest(stored, test)
    return Scorer(model.intercept, model.slopes, list(columns), forest)
