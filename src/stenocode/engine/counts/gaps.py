"""Counts of the spaces between symbols, which is how a file's and a repository's style is known."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from stenocode.engine.arrays import Floats
from stenocode.engine.counts.mixture import Evidence, Mixer, gather
from stenocode.engine.counts.symbols import (
    END_OF_LINE,
    ID_BITS,
    VIEW_SHIFT,
    Codes,
    encode,
    is_word,
    salt,
    sources,
    symbols,
)
from stenocode.engine.counts.tables import EMPTY, Table, from_counts, from_keys
from stenocode.languages import Language
from stenocode.languages.tokens import COMMENT, SPACE, Token

WIDTHS = ["", " ", "  "]  # Two spaces are told from one only before a comment.
A_COMMENT = " //"
UNCOUNTED = -1

# A gap lies between the symbols -1 and 1. A symbol's kind is its shape, but one for all names and literals.
_SOURCES = (*(f"{form}{at}" for form in ("kind", "shape") for at in (-3, -2, -1, 1, 2)), "-1", "1")
_SOURCES += ("bracket", "callee", "head")
_VIEWS = (
    "kind-1 kind1",
    "kind-1 kind1 bracket",
    "kind-2 kind-1 kind1 bracket",
    "kind-1 kind1 kind2 bracket",
    "shape-1 shape1 bracket callee",
    "shape-2 shape-1 shape1 shape2",
    "kind-1 kind1 bracket head",
    "kind-3 kind-2 kind-1 kind1 kind2",
    "-1 1",
)
"""Stored counts depend on these, as on the views of symbols."""
_MULTIPLIERS = np.array([[salt(view, s) * (s in view.split()) for view in _VIEWS] for s in _SOURCES], np.uint64)
_VIEW_TAGS = np.arange(len(_VIEWS), dtype=np.uint64) << np.uint64(VIEW_SHIFT)
_HASH_BITS = 24
_SHAPE_MASK = np.uint64(2**32 - 1)
_VALUES = "name", "Name", "NAME", "self", ' "', " 0", " 1", " 2", " 9"
_ABOVE = 200  # Symbols, in which the enclosing bracket is looked for.
_ENCLOSING = [5, 6, 8]  # Among the sources of a symbol's contexts.
_AROUND = np.array([-3, -2, -1, 0, 1])
_OPTIONS = np.tile(np.arange(len(WIDTHS), dtype=np.uint64), (4, 1, 1))
NAMED_VIEW = _VIEWS.index("-1 1")


def spaced(tokens: Iterable[Token]) -> tuple[list[str], list[int]]:
    """The symbols, with a comment that follows code among them, and the width of the gap before each."""
    found, widths, width = [END_OF_LINE], [], 0
    for token in tokens:
        if token[0] == SPACE:
            width = len(token[1])
            continue
        follows_code = found[-1] != END_OF_LINE
        for symbol in (A_COMMENT,) * follows_code if token[0] == COMMENT else _symbols(token):
            if follows_code or symbol != END_OF_LINE:
                widths.append(min(width, 1 + (symbol == A_COMMENT)) if follows_code else UNCOUNTED)
                found.append(symbol)
        if widths and found[-1] == END_OF_LINE:
            widths[-1] = UNCOUNTED
        width = 0
    return found[1:], widths


@lru_cache(1 << 12)
def _symbols(token: Token) -> list[str]:
    return symbols([token], "")


@cache
def _shapes(language: Language, *symbols: str) -> Codes:
    return encode(symbols, language) & _SHAPE_MASK


def contexts(above: Sequence[str], sequence: Sequence[str], language: Language) -> Codes:
    """[symbol, view]: of the gap before each."""
    codes = encode([END_OF_LINE, *above[-_ABOVE:], *sequence, END_OF_LINE], language)
    shapes = codes & _SHAPE_MASK
    kinds = np.where((shapes[:, None] == _shapes(language, *_VALUES)).any(axis=1), np.uint64(1), shapes)
    own = np.arange(len(codes) - 1 - len(sequence), len(codes) - 1)
    around, enclosing = np.maximum(own[:, None] + _AROUND, 0), sources(codes)[own[:, None], _ENCLOSING]
    columns = np.hstack([kinds[around], shapes[around], codes[around[:, 2:4]], shapes[enclosing]])
    columns[shapes[own] == _shapes(language, A_COMMENT)] = 1  # The gap before a comment has no context.
    hashes: Codes = (columns @ _MULTIPLIERS) >> np.uint64(64 - _HASH_BITS) << np.uint64(ID_BITS) | _VIEW_TAGS
    return hashes


def in_line(above: Sequence[str], tokens: Iterable[Token], language: Language) -> tuple[Codes, Codes]:
    """The contexts and the widths of the tokens' gaps. Between two words there is no choice to count."""
    sequence, widths = spaced(tokens)
    words, found = np.array([False, *map(is_word, sequence)]), np.array(widths, np.int64)
    counted = (found != UNCOUNTED) & ~(words[:-1] & words[1:])
    return contexts(above, sequence, language)[counted], found[counted].astype(np.uint64)


@lru_cache(4)  # The text below the cursor stays the same over many requests.
def keys(text: str, language: Language) -> Codes:
    """[gap, view]: each context with the width that stood there."""
    hashes, widths = in_line([], language.lex(text), language)
    return hashes | widths[:, None]


def count_gaps(texts: Iterable[str], language: Language) -> Table:
    return from_keys(WIDTHS, [keys(text, language).ravel() for text in texts if text])


@dataclass(frozen=True)
class Spacing:
    """How each language is usually spaced, and how far to trust that against what a file and its repository show."""

    mixer: Mixer
    usual: Mapping[str, Table]

    def evidence(
        self, own: Sequence[Table], hashes: Codes, language: Language, widths: Codes | None = None
    ) -> Evidence:
        """`own` are the near, file and repository counts. With `widths`, each gap has that one option."""
        ids = _OPTIONS if widths is None else np.tile(widths[:, None], (len(_OPTIONS), 1, 1))
        return gather([*own, self.usual.get(language.name, EMPTY)], hashes, ids)

    def log_probabilities(self, own: Sequence[Table], hashes: Codes, language: Language) -> Floats:
        """[gap, width]"""
        found = self.mixer.log_probabilities(self.evidence(own, hashes, language))
        return np.asarray(found - np.logaddexp.reduce(found, axis=1, keepdims=True), np.float32)

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.mixer.save(folder / "mixer.npz")
        for name, table in self.usual.items():
            steps = np.diff(table.keys, prepend=np.uint64(0))  # They compress better than the keys.
            np.savez_compressed(folder / f"usual-{name}.npz", steps=steps, counts=np.diff(table.cumulative))

    @staticmethod
    def load(folder: Path) -> "Spacing":
        usual = {}
        for path in folder.glob("usual-*.npz"):
            with np.load(path) as arrays:
                usual[path.stem.removeprefix("usual-")] = from_counts(
                    WIDTHS, arrays["steps"].cumsum(), arrays["counts"]
                )
        return Spacing(Mixer.load(folder / "mixer.npz"), usual)
