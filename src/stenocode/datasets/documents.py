"""Files, lexed once for everything that counts them, and the split of a repository into seen and held-out files."""

import sys
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import polars as pl

from stenocode.engine.counts.symbols import file_symbols
from stenocode.engine.retrieval.checkout import Checkout
from stenocode.languages import LANGUAGES

HELD_OUT_SHARE = 0.2
LEAST_FILES = 5  # To hold any out.


@dataclass(frozen=True)
class Document:
    repository: str
    path: str
    language: str
    text: str
    symbols: list[str]

    @property
    def counted_as(self) -> str:
        return LANGUAGES[self.language].counted_as


def shuffle_key(*parts: str) -> int:
    """A random-looking order that is the same in every run."""
    return zlib.crc32("\0".join(parts).encode(errors="replace")) * 0x9E3779B1 % 2**32


def lexed(repository: str, path: str, language: str, text: str) -> Document:
    return Document(repository, path, language, text, list(map(sys.intern, file_symbols(text, LANGUAGES[language]))))


def lex(files: pl.DataFrame) -> list[Document]:
    return [lexed(*row) for row in files.select("repository", "path", "language", "text").iter_rows()]


def is_held_out(path: str) -> bool:
    """By path alone, so that a file stays on its side as the repository changes."""
    return shuffle_key(path) < HELD_OUT_SHARE * 2**32


def hold_out(documents: Iterable[Document]) -> tuple[list[Document], list[Document]]:
    """Seen and held-out files. The corpus has no near-duplicates left to fall on both sides."""
    sides: tuple[list[Document], list[Document]] = [], []
    for document in documents:
        sides[is_held_out(document.path)].append(document)
    return sides


def grouped(documents: Iterable[Document], field: str) -> dict[str, list[Document]]:
    groups: dict[str, list[Document]] = {}
    for document in documents:
        groups.setdefault(getattr(document, field), []).append(document)
    return groups


def as_checkout(documents: Sequence[Document]) -> Checkout:
    return Checkout((each.path, each.language, each.text) for each in documents)
