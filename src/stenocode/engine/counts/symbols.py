"""Symbols, which are tokens as the counts see them, and the contexts in which they are counted.

A word is its own symbol. Any other symbol starts with a space, so that words sort after all of them.
"""

import hashlib
import zlib
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from stenocode.languages import Language, fields
from stenocode.languages.tokens import A_STRING, INNER_NEWLINE, NEWLINE, NUMBER, NUMBERS, OPERATOR, STRING, WORD, Token

Codes = NDArray[np.uint64]
Indices = NDArray[np.intp]

END_OF_LINE = " \n"
FIRST_WORD = "!"
ID_BITS = 22
VIEW_SHIFT = 60

_IS_WORD, _OPENS, _CLOSES, _ENDS_LINE = 1, 2, 3, 4
_ROLES = {
    " (": _OPENS,
    " [": _OPENS,
    " {": _OPENS,
    " )": _CLOSES,
    " ]": _CLOSES,
    " }": _CLOSES,
    END_OF_LINE: _ENDS_LINE,
}

# What a context may look at: the symbol n places back, the shape of one, the innermost open bracket and the symbol
# before that, the latest word, and the first symbol of the line.
_SOURCES = (1, 2, 3, 4, 5, "bracket", "callee", "word", "head", "shape1", "shape2", "shape3")
_SHAPED = 3
VIEWS = (
    (),
    (1,),
    (1, 2),
    (1, 2, 3),
    (1, 2, 3, 4, 5),
    ("shape1", "shape2", "shape3"),
    ("callee", "bracket", 1),
    ("word", 1),
    ("head", 1, "shape2"),
)
VIEW_NAMES = tuple("+".join(map(str, view)) or "any" for view in VIEWS)
"""Stored counts depend on the views and on how they are hashed: a change needs a new bundle format."""


def salt(*parts: object) -> int:
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:8]) | 1


_MULTIPLIERS = np.array([[salt(view, s) * (s in view) for view in VIEWS] for s in _SOURCES], np.uint64)
_SOURCE_MASKS = np.array([2**64 - 1] * (len(_SOURCES) - _SHAPED) + [2**32 - 1] * _SHAPED, np.uint64)
_CONTEXT_MASK = np.uint64(2**VIEW_SHIFT - 2**ID_BITS)
_VIEW_TAGS = np.arange(len(VIEWS), dtype=np.uint64) << np.uint64(VIEW_SHIFT)
NO_CONTEXT = np.uint64(0)


def symbols(tokens: Iterable[Token], previous: str = END_OF_LINE) -> list[str]:
    """Spaces, comments and blank lines give none. A literal's content is never kept."""
    found = [previous]
    for kind, text in tokens:
        if kind == WORD:
            found.append(text)
        elif kind == OPERATOR:
            found.append(" " + text)
        elif kind == STRING:
            found.append(A_STRING)
        elif kind == NUMBER:
            found.append(" " + text if " " + text in NUMBERS else NUMBERS[-1])
        elif kind in (NEWLINE, INNER_NEWLINE) and found[-1] != END_OF_LINE:
            found.append(END_OF_LINE)
    return found[1:]


def file_symbols(text: str, language: Language) -> list[str]:
    """With the code in the fields of its strings, which follows as one list, so that the other contexts stay."""
    tokens = language.lex(text)
    inner = [each for field in fields.code_in(tokens, language) for each in (" ,", *symbols(field))]
    return symbols(tokens) + ([" (", *inner[1:], " )", END_OF_LINE] if inner else [])


def is_word(symbol: str) -> bool:
    return symbol >= FIRST_WORD


def is_value(symbol: str) -> bool:
    """A word, a string or a number. Every other symbol is a sign."""
    return is_word(symbol) or symbol[1] in '"0129'


@cache
def shaper(language: Language) -> Callable[[str], str]:
    """Maps a name to its letter case. Every other symbol is its own shape."""

    @lru_cache(1 << 15)
    def shape(symbol: str) -> str:
        if not is_word(symbol) or symbol in language.keywords or symbol == "self":
            return symbol
        return "NAME" if symbol.isupper() else "Name" if symbol[0].isupper() else "name"

    return shape


@cache
def _coder(language: Language) -> Callable[[str], int]:
    shape = shaper(language)

    @lru_cache(1 << 15)
    def code(symbol: str) -> int:
        whole, shaped = (zlib.crc32(text.encode(errors="replace")) for text in (symbol, shape(symbol)))
        return whole << 32 | shaped & ~7 | _ROLES.get(symbol, _IS_WORD * is_word(symbol))

    return code


def encode(sequence: Sequence[str], language: Language) -> Codes:
    """Per symbol: 32 bits of its hash, 29 of its shape's, and 3 for its role."""
    return np.fromiter(map(_coder(language), sequence), np.uint64, len(sequence))


def roles(codes: Codes) -> NDArray[np.int8]:
    return (codes & np.uint64(7)).astype(np.int8)


def sources(codes: Codes) -> Indices:
    """[position, source]: where the contexts of each position look. The first symbol stands in for what is missing.

    Only roles matter here, so the result holds for every choice of words in the same places.
    """
    size = len(codes)
    kinds, at = roles(codes), np.arange(size)
    back = np.maximum(at[:, None] - np.arange(1, 6), 0)
    opens = kinds == _OPENS
    depth = np.cumsum(opens.astype(np.intp) - (kinds == _CLOSES))
    openers = np.concatenate([[-size * size - 1], np.sort((depth * size + at)[opens])])
    level = depth[back[:, 0]] * size
    bracket = np.maximum(openers[np.searchsorted(openers, level + at) - 1] - level, 0)
    word = np.maximum.accumulate(at * (kinds == _IS_WORD))[back[:, 0]]
    head = np.maximum.accumulate(at * (kinds[back[:, 0]] == _ENDS_LINE))[back[:, 0]]
    head = np.where(kinds[back[:, 0]] == _ENDS_LINE, head[back[:, 0]], head)
    return np.column_stack([back, bracket, np.maximum(bracket - 1, 0), word, head, back[:, :_SHAPED]])


def contexts(codes: Codes, where: Indices) -> Codes:
    """[..., position, view]: each context as its view's number, its hash, and free bits for a symbol's id."""
    mixed = (codes[..., where] & _SOURCE_MASKS) @ _MULTIPLIERS
    hashes: Codes = mixed >> np.uint64(64 - VIEW_SHIFT) & _CONTEXT_MASK | _VIEW_TAGS
    return hashes
