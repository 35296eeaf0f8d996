"""The rest of the line as the counts expect it, which is how a repository's own idioms get suggested."""

from itertools import pairwise

import numpy as np

from stenocode.engine.counts.mixture import Mixer, followers, gather, identify
from stenocode.engine.counts.symbols import END_OF_LINE, contexts, encode, is_word, shaper, sources, symbols
from stenocode.engine.counts.tables import ABSENT, Table
from stenocode.engine.decoders.completion import split_line
from stenocode.engine.reader import Cursor
from stenocode.languages.tokens import SPACE

_SYMBOLS = 12
_PER_CELL = 3
_LEAST_WEIGHT = 0.02
_HOPELESS = 0.1
_CONTEXT_SYMBOLS = 200
_UNSPELLED = (END_OF_LINE, ' "', " 9")  # The counts do not keep what literals hold.
_NO_SPACE_AFTER = frozenset(["(", "[", ".", "$", "::", "!", "@", "?."])
_NO_SPACE_BEFORE = frozenset(["(", "[", ".", "$", "::", ")", "]", ",", ";", ":", "?.", "++", "--"])


class _Spacing:
    """Whether a space goes between two tokens: as it last did in the window, or else by common style."""

    def __init__(self, cursor: Cursor) -> None:
        self._language = cursor.language
        tokens = cursor.language.lex(cursor.window) + cursor.line
        solid = [index for index, (kind, _) in enumerate(tokens) if kind != SPACE]
        self._seen = {(self._class(tokens[a][1]), self._class(tokens[b][1])): b > a + 1 for a, b in pairwise(solid)}

    def _class(self, text: str) -> str:
        return shaper(self._language)(text).lower() if self._language.word.fullmatch(text) else text

    def between(self, first: str, second: str) -> str:
        usual = first not in _NO_SPACE_AFTER and second not in _NO_SPACE_BEFORE
        return " " * self._seen.get((self._class(first), self._class(second)), usual)


def _likeliest(tables: list[Table], mixer: Mixer, cursor: Cursor, line: list[str], prefix: str) -> tuple[str, float]:
    """The next symbol among those that start with `prefix`, and its probability among them."""
    codes = encode([END_OF_LINE, *cursor.above[-_CONTEXT_SYMBOLS:], *line, "word"], cursor.language)
    hashes = contexts(codes, sources(codes)[-1:])
    spans = [table.words_from(prefix) if prefix else (0, ABSENT) for table in tables]
    found = followers(tables, mixer, hashes, spans, _PER_CELL, 0 if prefix else _LEAST_WEIGHT)
    if not found:
        return END_OF_LINE, 0
    chances = np.exp(mixer.log_probabilities(gather(tables, hashes, identify(tables, found)[:, None]))[0])
    return found[chances.argmax()], float(chances.max() / (chances.sum() + 1e-3 / 4 ** len(prefix) if prefix else 1))


def habitual(cursor: Cursor, tables: list[Table], mixer: Mixer) -> tuple[str, dict[int, float]]:
    """Text to insert, and the probability of its start up to each token's end."""
    stem, prefix = split_line(cursor)
    line, spacing = symbols(cursor.language.lex(stem)), _Spacing(cursor)
    previous = cursor.line[-1][1] if cursor.line and cursor.line[-1][0] != SPACE and not prefix else ""
    text, chance, chances = "", 1.0, {}
    for _ in range(_SYMBOLS):
        symbol, probability = _likeliest(tables, mixer, cursor, line, prefix)
        chance *= probability
        if symbol in _UNSPELLED or chance < _HOPELESS:
            break
        token = symbol if is_word(symbol) else symbol[1:]
        text += (spacing.between(previous, token) if previous else "") + token[len(prefix) :]
        chances[len(text)] = chance
        line, previous, prefix = [*line, symbol], token, ""
    return text, chances
