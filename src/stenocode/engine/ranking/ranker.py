"""From candidates' features to calibrated probabilities."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from stenocode import storage
from stenocode.engine.arrays import Floats
from stenocode.engine.ranking.features import Features, Names
from stenocode.engine.ranking.forest import NO_TREES, Forest

LEADER_ODDS = 3.0  # Rough log odds that the best candidate is right rather than none.
ROUGH, IS_NONE = 0, -1  # Columns of a design: the rough log odds, and whether the row is "none of these".


def design(features: Floats) -> Floats:
    """One row per candidate, and a last one for "none of these". The first feature is rough log odds against that.

    A row holds the features, how they differ from the rough leader's, and two columns about the whole list. The last
    row repeats the leader's features, and sets them against the runner-up's.
    """
    count, width = features.shape
    order = np.argsort(-features[:, ROUGH], kind="stable")
    leader = features[order[0]]
    rows = np.zeros((count + 1, 2 * width + 2), np.float32)
    rows[:-1, :width], rows[:-1, width:-2] = features, features - leader
    rows[-1, :width], rows[-1, width:-2] = leader, leader - features[order[min(1, count - 1)]]
    rows[:, -2] = np.log(np.exp(features[:, ROUGH] - leader[ROUGH]).sum())
    rows[-1, IS_NONE] = 1
    return rows


def softmax(scores: NDArray[np.floating]) -> NDArray[np.float64]:
    weights = np.exp(scores - scores.max(), dtype=np.float64)
    result: NDArray[np.float64] = weights / weights.sum()
    return result


@dataclass(frozen=True)
class Ranker:
    """A linear model, and CatBoost trees fitted to what it leaves."""

    names: Names  # The features that it was fitted on. One that had no examples has none, and no weights.
    weights: Floats  # [column, 2]: for candidates, and for the last row
    forest: Forest

    def save(self, folder: Path) -> None:
        storage.write_json(folder / "features.json", self.names)
        np.save(folder / "linear.npy", self.weights)
        self.forest.save(folder / "trees.npz")

    @staticmethod
    def load(folder: Path, unnamed: Names) -> "Ranker":
        """`unnamed` are the features of a ranker that was stored without their names."""
        weights, listed = np.load(folder / "linear.npy"), folder / "features.json"
        names = tuple(storage.read_json(listed) if listed.exists() else unnamed) if len(weights) else ()
        if names and len(weights) != 2 * len(names) + 2:
            raise ValueError(f"the weights of {folder.name} are not those of its features")
        return Ranker(names, weights, Forest.load(folder / "trees.npz"))

    def probabilities(self, features: Features) -> NDArray[np.float64]:
        """Per candidate. What they leave of 1 is the chance that none is right."""
        values = features.values
        if self.names and self.names != features.names:
            values = values[:, _columns(features.names, self.names)]
        rows = design(values)
        return softmax(linear_scores(rows, self.weights) + self.forest.predict(rows))[:-1]


UNFITTED = Ranker((), np.zeros((0, 2), np.float32), NO_TREES)
"""It goes by the rough odds."""


@lru_cache(32)
def _columns(given: Names, wanted: Names) -> NDArray[np.intp]:
    return np.array(list(map(given.index, wanted)))


def linear_scores(rows: Floats, weights: Floats) -> Floats:
    """The rough log odds, corrected."""
    both = rows @ weights if len(weights) else np.zeros((len(rows), 2), np.float32)
    return np.where(rows[:, IS_NONE] > 0, both[:, 1], rows[:, ROUGH] + both[:, 0])
