"""Fitting the network that mixes the counts."""

from collections.abc import Sequence

import numpy as np

from stenocode.engine.arrays import Floats
from stenocode.engine.counts.mixture import CELLS, UNSEEN_SHARE, Evidence, Mixer

_HIDDEN = 48
_BATCH = 256
_EPOCHS = 12
_LEAST_STEPS = 300
_RATE = 0.006
_DECAY = 1e-5


def fit_mixer(examples: Sequence[Evidence]) -> Mixer:
    """Maximize the likelihood of the examples' symbols with Adam. Two layers need no framework."""
    rng = np.random.default_rng(0)
    shapes = (2 * CELLS, _HIDDEN), (_HIDDEN,), (_HIDDEN, CELLS + 1), (CELLS + 1,)
    arrays: list[Floats] = [(rng.normal(size=shape) * 0.03).astype(np.float32) for shape in shapes]
    mixer = Mixer(*arrays)
    if not examples:
        return mixer
    sizes = np.concatenate([example.sizes for example in examples])
    shares = np.concatenate([np.hstack([each.shares[..., 0], np.maximum(each.new, UNSEEN_SHARE)]) for each in examples])
    means, squares = [np.zeros_like(array) for array in arrays], [np.zeros_like(array) for array in arrays]
    steps = max(_EPOCHS * len(sizes) // _BATCH, _LEAST_STEPS)
    for step in range(steps):
        batch = rng.integers(len(sizes), size=_BATCH)
        inputs, weights = np.log1p(sizes[batch]).reshape(_BATCH, -1), mixer.weights(sizes[batch])
        hidden = np.maximum(inputs @ mixer.first + mixer.first_bias, 0)
        joint = weights * shares[batch]
        outer = (weights - joint / joint.sum(axis=1, keepdims=True)) / _BATCH
        inner = outer @ mixer.second.T * (hidden > 0)
        gradients = inputs.T @ inner, inner.sum(axis=0), hidden.T @ outer, outer.sum(axis=0)
        rate = _RATE * min((step + 1) / 50, 1 - step / steps)
        for array, gradient, mean, square in zip(arrays, gradients, means, squares, strict=True):
            mean += 0.1 * (gradient + _DECAY * array - mean)
            square += 0.01 * (gradient**2 - square)
            array -= rate * mean / (np.sqrt(square) + 1e-6)
    return mixer
