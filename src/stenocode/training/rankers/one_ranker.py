"""Fitting a ranker: a softmax over each example's candidates, first linear and then boosted."""

from collections.abc import Sequence

import numpy as np
from catboost import CatBoost, Pool
from numpy.typing import NDArray
from scipy.optimize import minimize

from stenocode import settings
from stenocode.engine.arrays import Floats
from stenocode.engine.ranking.forest import NO_TREES
from stenocode.engine.ranking.ranker import IS_NONE, UNFITTED, Ranker, design, linear_scores
from stenocode.training import trees
from stenocode.training.rankers.examples import Example

_PENALTY = 12.0  # On standardized weights. With few examples it leaves the rough odds as they are.
_LEAST_FOR_TREES = 300
_MOST_TREES = 600


def _fit_linear(rows: Floats, starts: NDArray[np.intp], groups: NDArray[np.intp], right: NDArray[np.bool_]) -> Floats:
    last = rows[:, IS_NONE] > 0
    width = rows.shape[1] // 2 - 1
    # Candidates are compared by how they differ from the leader; the last row reads everything.
    inputs = [rows[~last, width : 2 * width], rows[last, :-1]]
    centre = inputs[1].mean(axis=0)
    inputs[1] = np.column_stack([inputs[1] - centre, np.ones(len(inputs[1]), np.float32)])
    scales = [np.maximum(np.sqrt((each**2).mean(axis=0)), 0.05) for each in inputs]
    inputs = [each / scale for each, scale in zip(inputs, scales, strict=True)]
    penalties = np.append(np.full(3 * width + 1, _PENALTY), 0.5)

    def loss(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        scores = np.empty(len(rows))
        scores[~last] = rows[~last, 0] + inputs[0] @ flat[:width].astype(np.float32)
        scores[last] = inputs[1] @ flat[width:].astype(np.float32)
        scores -= np.maximum.reduceat(scores, starts)[groups]
        scores -= np.log(np.add.reduceat(np.exp(scores), starts))[groups]
        errors = (np.exp(scores) - right).astype(np.float32)
        gradient = np.concatenate([errors[~last] @ inputs[0], errors[last] @ inputs[1]])
        return -scores[right].sum() + (penalties * flat**2).sum() / 2, gradient + penalties * flat

    flat = minimize(loss, np.zeros(len(penalties)), jac=True, method="L-BFGS-B", options={"maxiter": 120}).x
    weights = np.zeros((rows.shape[1], 2), np.float32)
    weights[width : 2 * width, 0], weights[:, 1] = flat[:width] / scales[0], flat[width:] / scales[1]
    weights[-1, 1] -= centre @ weights[:-1, 1]
    return weights


def fit_ranker(examples: Sequence[Example]) -> Ranker:
    if not examples:
        return UNFITTED
    (names,) = {example.features.names for example in examples}
    blocks = [design(example.features.values) for example in examples]
    sizes = np.array(list(map(len, blocks)))
    rows, groups, starts = np.concatenate(blocks), np.repeat(np.arange(len(blocks)), sizes), sizes.cumsum() - sizes
    right = np.zeros(len(rows), bool)
    right[starts + [example.answer for example in examples]] = True
    if len(examples) < _LEAST_FOR_TREES:
        return Ranker(names, _fit_linear(rows, starts, groups, right), NO_TREES)

    # The last examples come from runs of lines that were drawn after the others, and say when to stop adding trees.
    split = len(examples) * 7 // 8
    cut = starts[split]
    weights = _fit_linear(rows[:cut], starts[:split], groups[:cut], right[:cut])
    baseline = linear_scores(rows, weights)
    # Candidates that the linear model rules out teach the trees little, and are most of the rows.
    useful = right | (rows[:, IS_NONE] > 0) | (baseline > np.maximum.reduceat(baseline, starts)[groups] - 8)
    parts = [useful & (groups < split), useful & (groups >= split)]
    pools = [
        Pool(rows[part], right[part].astype(int), group_id=groups[part], baseline=baseline[part]) for part in parts
    ]
    options = {
        "iterations": _MOST_TREES,
        "depth": 5,
        "learning_rate": 0.13,
        "leaf_estimation_method": "Newton",  # One such step fits as well as the default's many, ten times sooner.
        "leaf_estimation_iterations": 1,
        "l2_leaf_reg": 8,
        "rsm": 0.25,
        "border_count": 32,
        "thread_count": settings.threads(),  # Its default threads spin, and crawl on a busy machine.
    }
    model = CatBoost({"loss_function": "QuerySoftMax", "allow_writing_files": False, "verbose": False, **options})
    model.fit(pools[0], eval_set=pools[1], early_stopping_rounds=60, use_best_model=True)
    return Ranker(names, weights, trees.export(model))
