"""From a fitted CatBoost model to the arrays that are served."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from catboost import CatBoost, Pool

from stenocode import storage
from stenocode.engine.ranking.forest import Forest


def describe(model: CatBoost, pool: Pool | None = None) -> dict[str, Any]:
    """The model as CatBoost's JSON. With a pool, that names the categories too."""
    with tempfile.TemporaryDirectory() as folder:
        model.save_model(f"{folder}/model.json", format="json", pool=pool)
        return dict(storage.read_json(Path(folder, "model.json")))


def forest(stored: dict[str, Any], test: Callable[[dict[str, Any]], tuple[int, float]]) -> Forest:
    """For a model with one output. `test` gives a split's column and border."""
    trees = stored["oblivious_trees"]
    scale, (bias,) = stored["scale_and_bias"]
    levels = max(len(tree["splits"] or ()) for tree in trees)
    features = np.zeros((len(trees), levels), np.int32)
    borders = np.full((len(trees), levels), np.inf, np.float32)  # A shallow tree never turns at the levels it lacks.
    leaves = np.zeros((len(trees), 2**levels), np.float32)
    for index, tree in enumerate(trees):
        for level, split in enumerate(tree["splits"] or ()):
            features[index, level], borders[index, level] = test(split)
        leaves[index, : len(tree["leaf_values"])] = np.multiply(tree["leaf_values"], scale)
    return Forest(features, borders, leaves, np.array(bias, np.float64))


def export(model: CatBoost) -> Forest:
    """For numeric features."""
    stored = describe(model)
    columns = [feature["flat_feature_index"] for feature in stored["features_info"]["float_features"]]
    return forest(stored, lambda split: (columns[split["float_feature_index"]], split["border"]))
