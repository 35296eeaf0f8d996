"""How a language is usually spaced, in few enough numbers to ship."""

from collections.abc import Sequence

import numpy as np

from stenocode.datasets.counting import at_most
from stenocode.datasets.documents import Document
from stenocode.engine.counts import gaps
from stenocode.engine.counts.symbols import ID_BITS, VIEW_SHIFT
from stenocode.engine.counts.tables import Table, from_counts
from stenocode.languages import Language

_SYMBOLS = 150_000  # Per project.
_CONTEXTS = 2_000
_SETTLED = 0.995


def count(projects: Sequence[Sequence[Document]], language: Language) -> Table:
    """Each project has one vote in each context, so that a large one does not set the style. No name is counted."""
    found = [np.vstack([gaps.keys(each.text, language) for each in at_most(files, _SYMBOLS)]) for files in projects]
    # Where the two neighbours alone settle a gap, as before a comma, it needs no other view.
    plain, counts = np.unique(np.concatenate([keys[:, 0] for keys in found]), return_counts=True)
    settled = plain[_shares(plain, counts) >= _SETTLED]
    votes = []
    for keys in found:
        others = np.delete(keys[~np.isin(keys[:, 0], settled)], [0, gaps.NAMED_VIEW], axis=1)
        own, counts = np.unique(np.append(keys[:, 0], others), return_counts=True)
        votes.append(np.repeat(own, np.rint(4 * _shares(own, counts)).astype(np.intp)))
    keys, counts = np.unique(np.concatenate(votes), return_counts=True)
    _, context = np.unique(keys >> np.uint64(ID_BITS), return_inverse=True)
    worth = np.bincount(context, counts * np.where(keys >> np.uint64(VIEW_SHIFT), 1, 4))
    kept = np.isin(context, np.argsort(-worth, kind="stable")[:_CONTEXTS])
    return from_counts(gaps.WIDTHS, keys[kept], counts[kept])


def _shares(keys: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Each key's share of its context."""
    _, context = np.unique(keys >> np.uint64(ID_BITS), return_inverse=True)
    return np.asarray(counts / np.bincount(context, counts)[context])
