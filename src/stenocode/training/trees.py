"""From a fitted CatBoost model to the arrays that are served."""

import tempfile
from pathlib import Path

import numpy as np
from catboost import CatBoost

from stenocode import storage
from stenocode.engine.forest import Forest


def export(model: CatBoost) -> Forest:
    """For numeric features and one output."""
    with tempfile.TemporaryDirectory() as folder:
        model.save_model(f"{folder}/model.json", format="json")
        stored = storage.read_json(Path(folder, "model.json"))
    columns = [feature["flat_feature_index"] for feature in stored["features_info"]["float_features"]]
    trees = stored["oblivious_trees"]
    scale, (bias,) = stored["scale_and_bias"]
    levels = max(len(tree["splits"] or ()) for tree in trees)
    features = np.zeros((len(trees), levels), np.int32)
    borders = np.full((len(trees), levels), np.inf, np.float32)  # A shallow tree never turns at the levels it lacks.
    leaves = np.zeros((len(trees), 2**levels), np.float32)
    for index, tree in enumerate(trees):
        for level, split in enumerate(tree["splits"] or ()):
            features[index, level], borders[index, level] = columns[split["float_feature_index"]], split["border"]
        leaves[index, : len(tree["leaf_values"])] = np.multiply(tree["leaf_values"], scale)
    return Forest(features, borders, leaves, np.array(bias, np.float64))
