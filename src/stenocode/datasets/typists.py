"""Simulated typists. Each maps a word to what is typed for it."""

import random
from collections.abc import Callable, Container, Iterable
from typing import TypeAlias

from stenocode.engine.shortening import parts, shorthand
from stenocode.languages import Language
from stenocode.languages.tokens import WORD, Token

Typist: TypeAlias = Callable[[str], str]


def type_line(tokens: Iterable[Token], typist: Typist) -> str:
    return "".join([typist(text) if kind == WORD else text for kind, text in tokens])


def in_full(word: str) -> str:
    return word


def letters(abbreviations: Container[str]) -> Typist:
    return lambda word: word[0] if word in abbreviations else word


def standard_shorthand(language: Language, *known: Container[str]) -> Typist:
    """Shortens every keyword, and every known name of 3 or more characters."""

    def typist(word: str) -> str:
        shortens = word in language.keywords or (len(word) > 2 and any(word in names for names in known))
        return shorthand(word) if shortens else word

    return typist


def sometimes(typist: Typist, share: float, rng: random.Random) -> Typist:
    return lambda word: typist(word) if rng.random() < share else word


def longer_shorthand(standard: Typist) -> Typist:
    """Types more than `standard`: two letters of each part, or four of a single word."""

    def typist(word: str) -> str:
        pieces = parts(word)
        return word if standard(word) == word else "".join(piece[: 2 if len(pieces) > 1 else 4] for piece in pieces)

    return typist
