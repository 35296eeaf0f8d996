"""CatBoost's symmetric trees as arrays, since importing CatBoost costs an editor 1.3 s and 150 MB."""

from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Forest:
    features: NDArray[np.int32]  # [tree, level]
    borders: NDArray[np.float32]  # [tree, level]
    leaves: NDArray[np.float32]  # [tree, 2 ** levels]
    bias: NDArray[np.float64]  # []

    def save(self, path: Path) -> None:
        np.savez_compressed(path, **{each.name: getattr(self, each.name) for each in fields(self)})

    @staticmethod
    def load(path: Path) -> "Forest":
        with np.load(path) as arrays:
            return Forest(**arrays)

    @cached_property
    def _laid_out(self) -> tuple[NDArray[Any], ...]:
        """As NumPy computes fastest, whatever they were stored as."""
        trees, levels = self.features.shape
        columns, borders = (
            np.ascontiguousarray(self.features.T, np.intp),
            np.ascontiguousarray(self.borders.T, np.float32),
        )
        return columns, borders[..., None], self.leaves.astype(np.float32).ravel(), np.arange(trees)[:, None] << levels

    def predict(self, matrix: NDArray[Any]) -> NDArray[np.float64]:
        """Raw scores of [row, feature]. NaN counts as below every border, which is CatBoost's default."""
        columns, borders, leaves, starts = self._laid_out
        above = (np.asarray(matrix, np.float32).T[columns] > borders).view(np.uint8)  # [level, tree, row]
        leaf = np.zeros(above.shape[1:], np.uint16)
        for level in above[::-1]:
            leaf += leaf + level
        scores: NDArray[np.float64] = leaves.take(starts + leaf).sum(axis=0, dtype=np.float64) + self.bias
        return scores


NO_TREES = Forest(np.zeros((0, 1), np.int32), np.zeros((0, 1), np.float32), np.zeros((0, 2), np.float32), np.array(0.0))
