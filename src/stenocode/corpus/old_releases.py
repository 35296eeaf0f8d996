"""Knowing another release of a project by its paths and its words, when few of its files are still duplicates."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import polars as pl

from stenocode.corpus import duplicates, minhash
from stenocode.languages import LANGUAGES

_SAME_WORDS = 0.3  # The least Jaccard similarity of the words of two versions of a file.
_KEYWORDS = {word.lower().encode() for language in LANGUAGES.values() for word in language.keywords}
# A published package often leaves these out.
EXTRAS = r"(?i)(?:^|/)(?:_*tests?_*|specs?|docs?|examples?|demos?|samples?|bench(?:marks?)?|vignettes)/"


class File(NamedTuple):
    path: str
    size_bytes: int
    words: frozenset[int]


def plain(path: str) -> str:
    """The same for `handleRequest.js` and `handle-request.js`."""
    return path.lower().replace("_", "").replace("-", "")


def read(parts: Sequence[Path], rows: pl.DataFrame) -> list[File]:
    """Each file's telling words. They outlast a formatter, added types and a change of naming style."""
    found = []
    for path, text in duplicates.texts(parts, rows, "path"):
        words = {word.lower().replace(b"_", b"") for word in set(minhash.words(text))} - _KEYWORDS
        found.append(File(plain(path), len(text), frozenset(map(hash, words))))
    uses = Counter(word for file in found for word in file.words)
    everywhere = {word for word, count in uses.items() if count > max(2, len(found) / 2)}
    return [file._replace(words=file.words - everywhere) for file in found]


def _endings(path: str) -> Iterator[str]:
    """Longest first, since a release may keep its files in another top folder."""
    while path:
        yield path
        path = path.partition("/")[2]


def share_in(ours: Sequence[File], theirs: Sequence[File]) -> float:
    """How much of ours has a version among theirs: the lesser of the shares by files and by bytes."""
    by_ending = {end: file for file in sorted(theirs, key=lambda file: -len(file.path)) for end in _endings(file.path)}
    kept = []
    for file in ours:
        other = next((by_ending[end] for end in _endings(file.path) if end in by_ending), None)
        if other and len(file.words & other.words) >= _SAME_WORDS * len(file.words | other.words):
            kept.append(file.size_bytes)
    return min(len(kept) / len(ours), sum(kept) / sum(file.size_bytes for file in ours))
