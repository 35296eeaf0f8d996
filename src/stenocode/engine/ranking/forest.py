"""CatBoost's symmetric trees as arrays, since importing CatBoost costs an editor 1.3 s and 150 MB."""

from dataclasses import dataclass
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
        np.savez(path, **vars(self))

    @staticmethod
    def load(path: Path) -> "Forest":
        with np.load(path) as arrays:
            return Forest(**arrays)

    def predict(self, matrix: NDArray[Any]) -> NDArray[np.float64]:
        """Raw scores of [row, feature]. NaN counts as below every border, which is CatBoost's default."""
        trees, levels = self.features.shape
        above = np.asarray(matrix, np.float32).T[self.features.T] > self.borders.T[..., None]  # [level, tree, row]
        leaf = np.arange(trees)[:, None] << levels
        for level in range(levels):
            leaf = leaf + (above[level].view(np.uint8) * np.uint16(1 << level))
        scores: NDArray[np.float64] = self.leaves.ravel()[leaf].sum(axis=0, dtype=np.float64) + self.bias
        return scores
