"""What a decoder tells a ranker about its candidates. Columns go by name, so a stored ranker finds its own."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np

from stenocode.engine.arrays import Floats

Names: TypeAlias = tuple[str, ...]
Columns: TypeAlias = dict[str | Names, Any]
"""A name has a value for each row or one for all, and a tuple of names has a matrix."""


@lru_cache(32)
def _arranged(keys: tuple[str | Names, ...]) -> tuple[Names, list[int | slice]]:
    """All the names, and where each key's columns are among them."""
    names: list[str] = []
    places: list[int | slice] = []
    for key in keys:
        places.append(len(names) if isinstance(key, str) else slice(len(names), len(names) + len(key)))
        names += [key] if isinstance(key, str) else key
    assert len(set(names)) == len(names), "Two features have one name."
    return tuple(names), places


@dataclass(frozen=True)
class Features:
    names: Names
    values: Floats  # [row, feature]

    @staticmethod
    def of(rows: int, columns: Columns) -> "Features":
        names, places = _arranged(tuple(columns))
        values = np.empty((rows, len(names)), np.float32)
        for place, column in zip(places, columns.values(), strict=True):
            values[:, place] = column
        return Features(names, values)

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, name: str) -> Floats:
        return self.values[:, self.names.index(name)]

    def rows(self, indices: list[int]) -> "Features":
        return Features(self.names, self.values[indices])

    def extended(self, more: "Features") -> "Features":
        return Features(self.names, np.vstack([self.values, more.values]))
