"""MinHash signatures of code, over runs of five words."""

import re
from collections.abc import Sequence
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from rensa import RMinHash

THRESHOLD = 0.8
# Two files at the threshold share a band with probability 1 - (1 - 0.8^6)^21 = 0.998.
BANDS, ROWS = 21, 6
PERMUTATIONS = 128
SHINGLE_WORDS = 5
FEWEST_SHINGLES = 30  # Below this, likeness is chance, and only identical files are duplicates.

Hashes = NDArray[np.uint64]

_SEPARATORS = bytes(byte if byte > 127 or chr(byte).isalnum() or byte == ord("_") else 32 for byte in range(256))
# A licence header would make any two short files alike.
_HEADER = re.compile(
    r"(?:\s++|(?:#|//).*+|/\*[\s\S]*?\*/|package [\w.]++;"
    r"|(?i:\"\"\"(?=[^\"]{0,500}?(?:copyright|licen[cs]e)))[\s\S]*?\"\"\")*+"
)
_ODD = np.uint64(0x9E3779B97F4A7C15)


def words(code: str) -> list[bytes]:
    """Names, keywords and numbers, from the first line that is not a comment."""
    header = _HEADER.match(code)
    return code[header.end() if header else 0 :].encode().translate(_SEPARATORS).split()


def shingles(code: str) -> Hashes:
    """The sorted, distinct hashes of every run of words."""
    found = words(code)
    count = len(found) - SHINGLE_WORDS + 1
    if count < 1:
        return np.empty(0, np.uint64)
    hashes = np.fromiter(map(crc32, found), np.uint64, len(found))
    runs = hashes[:count] * _ODD
    for offset in range(1, SHINGLE_WORDS):
        runs += hashes[offset : offset + count]
        runs *= _ODD
    runs.sort()
    distinct: Hashes = runs[np.concatenate(([True], runs[1:] != runs[:-1]))]
    return distinct


def minhash(sets: Sequence[Hashes]) -> Hashes:
    """[files, PERMUTATIONS]"""
    if not sets:
        return np.empty((0, PERMUTATIONS), np.uint64)
    offsets = np.cumsum([0, *map(len, sets)], dtype=np.uint64)
    matrix = RMinHash.digest_matrix_from_flat_token_hashes(np.concatenate(sets), offsets, PERMUTATIONS, 1)
    return np.array(matrix.to_rows(), np.uint64)


def bands(signatures: Hashes) -> Hashes:
    """[files, BANDS]: one hash for each ROWS values of a signature."""
    weights = np.cumprod(np.full(ROWS, _ODD))
    hashed: Hashes = (signatures[:, : BANDS * ROWS].reshape(-1, BANDS, ROWS) * weights).sum(axis=2)
    return hashed


def sample(hashes: Hashes) -> Hashes:
    """The same 64th of all possible shingles from every file, so that samples can be compared."""
    return hashes[: np.searchsorted(hashes, np.uint64(1 << 58))]


def jaccard(first: Hashes, second: Hashes) -> float:
    merged = np.concatenate((first, second))
    merged.sort()
    shared = int(np.count_nonzero(merged[1:] == merged[:-1]))
    return shared / max(1, len(merged) - shared)
