"""The counts of all scopes, mixed into one probability."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from stenocode.engine.arrays import Floats
from stenocode.engine.counts.symbols import END_OF_LINE, VIEW_NAMES, VIEWS, Codes, contexts, encode, sources
from stenocode.engine.counts.tables import ABSENT, Table
from stenocode.languages import Language

NEAR, FILE, REPOSITORY, CORPUS = SCOPES = range(4)
CELLS = len(SCOPES) * len(VIEWS)
_SCOPE_NAMES = ("near", "file", "repository", "corpus")
CELL_NAMES = tuple(f"{scope}:{view}" for scope in _SCOPE_NAMES for view in VIEW_NAMES)
FREQUENCIES = tuple(f"frequency:{scope}" for scope in _SCOPE_NAMES)  # Features: each scope's count in any context.
UNSEEN_SHARE = 1e-5  # Of the mixture's last component, for each symbol that some scope knows.


@dataclass(frozen=True)
class Evidence:
    """What each cell, which is a view in a scope, has seen."""

    counts: Floats  # [row, cell, option]
    sizes: Floats  # [row, cell, 2]: occurrences of the context, and distinct symbols after it
    new: Floats  # [row or 1, option]: 1 for a symbol that no scope knows

    @property
    def shares(self) -> Floats:
        return np.asarray(self.counts / np.maximum(self.sizes[..., :1], 1), np.float32)


@dataclass(frozen=True)
class Mixer:
    """A small network that decides how far to trust each cell, from how much the cells have seen."""

    first: Floats
    first_bias: Floats
    second: Floats
    second_bias: Floats

    def save(self, path: Path) -> None:
        np.savez_compressed(path, **vars(self))

    @staticmethod
    def load(path: Path) -> "Mixer":
        with np.load(path) as arrays:
            return Mixer(**arrays)

    def weights(self, sizes: Floats) -> Floats:
        """[row, cell + 1]. The last is the chance of a symbol that no cell predicts."""
        hidden = np.maximum(np.log1p(sizes).reshape(len(sizes), -1) @ self.first + self.first_bias, 0)
        weights: Floats = np.exp(np.clip(hidden @ self.second + self.second_bias, -30, 30))
        weights[:, :-1] *= sizes[..., 0] > 0
        weights /= weights.sum(axis=1, keepdims=True)
        return weights

    def log_probabilities(self, evidence: Evidence) -> Floats:
        """[row, option]"""
        weights = self.weights(evidence.sizes)
        per_count = weights[:, None, :-1] / np.maximum(evidence.sizes[:, None, :, 0], 1)
        rest = weights[:, -1:] * np.maximum(evidence.new, UNSEEN_SHARE)
        result: Floats = np.log((per_count @ evidence.counts)[:, 0] + rest)
        return result


def identify(tables: Sequence[Table], symbols: Sequence[str]) -> Codes:
    """[table, symbol]: ids."""
    return np.array([[table.id(symbol) for symbol in symbols] for table in tables], np.uint64)


def gather(tables: Sequence[Table], hashes: Codes, ids: Codes) -> Evidence:
    """Look up contexts [row, view] with ids [table, row or 1, option]."""
    rows, options = len(hashes), ids.shape[2]
    counts = np.zeros((rows, len(tables), len(VIEWS), options), np.float32)
    sizes = np.zeros((rows, len(tables), len(VIEWS), 2), np.float32)
    for index, table in enumerate(tables):
        if table.vocabulary:
            table.look_up(hashes, ids[index], counts[:, index], sizes[:, index])
    new = (ids == ABSENT).all(axis=0).astype(np.float32)
    return Evidence(counts.reshape(rows, -1, options), sizes.reshape(rows, -1, 2), new)


def followers(
    tables: Sequence[Table], mixer: Mixer, hashes: Codes, spans: Sequence[tuple[int, int]], most: int, least: float
) -> list[str]:
    """The `most` commonest symbols, within each table's span of ids, of every cell whose weight is above `least`."""
    sizes = gather(tables, hashes, identify(tables, [""])[:, None]).sizes
    found: dict[str, None] = {}
    for scope, view in np.argwhere(mixer.weights(sizes)[0, :-1].reshape(len(tables), -1) > least).tolist():
        ids, counts = tables[scope].followers(hashes[0, view], spans[scope])
        if len(ids) > most:
            ids = ids[np.argpartition(counts, -most)[-most:]]
        found |= dict.fromkeys(tables[scope].vocabulary[index] for index in ids.tolist())
    return list(found)


def line_evidence(tables: Sequence[Table], above: Sequence[str], line: Sequence[str], language: Language) -> Evidence:
    """One row for each symbol of the line, with that symbol as its only option."""
    codes = encode([END_OF_LINE, *above, *line], language)
    return gather(tables, contexts(codes, sources(codes)[-len(line) :]), identify(tables, line)[..., None])
