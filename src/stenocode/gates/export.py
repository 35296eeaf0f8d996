"""From a fitted classifier to the scorer that is served."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from stenocode import storage
from stenocode.engine.forest import Forest
from stenocode.gates.classifier import Classifier
from stenocode.gates.gate import Scorer


def scorer(model: Classifier, rows: pl.DataFrame) -> Scorer:
    """A split on a category becomes a split on a column of 0 and 1. `rows` name the categories that CatBoost hashed."""
    if model.trees is None:
        return Scorer(model.intercept, model.slopes, [], None)
    with tempfile.TemporaryDirectory() as folder:
        model.trees.save_model(f"{folder}/gate.json", format="json", pool=model.pool(rows))
        stored = storage.read_json(Path(folder, "gate.json"))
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

    trees = [
        ([test(split) for split in tree["splits"] or ()], tree["leaf_values"]) for tree in stored["oblivious_trees"]
    ]
    depth = max(len(tests) for tests, _ in trees)
    scale, (bias,) = stored["scale_and_bias"]
    tests = np.array([tests + [(0, np.inf)] * (depth - len(tests)) for tests, _ in trees]).reshape(len(trees), depth, 2)
    leaves = np.array([np.pad(values, (0, 2**depth - len(values))) for _, values in trees]) * scale
    forest = Forest(
        tests[..., 0].astype(np.int32),
        tests[..., 1].astype(np.float32),
        leaves.astype(np.float32),
        np.array(bias, float),
    )
    return Scorer(model.intercept, model.slopes, list(columns), forest)
