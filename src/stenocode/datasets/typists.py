"""Simulated typists. Each maps a word to what is typed for it."""

import random
from collections.abc import Callable, Container, Iterable
from typing import TypeAlias

from stenocode.engine.shortening import SIGILS, parts, shorthand
from stenocode.languages import Language
from stenocode.languages.tokens import WORD, Token

Typist: TypeAlias = Callable[[str], str]


def type_line(tokens: Iterable[Token], typist: Typist) -> str:
    return "".join(typist(text) if kind == WORD else text for kind, text in tokens)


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


def loose_shorthand(standard: Typist, rng: random.Random) -> Typist:
    """Shortens the same words as `standard`, in the other ways that people do."""

    def typist(word: str) -> str:
        short, pieces = standard(word), parts(word)
        if short == word:
            return word
        bare = word.lstrip(SIGILS)
        ways = [
            short,
            short.lower(),
            word[: len(word) - len(bare)] + short,
            bare[: rng.randint(1, 5)].rstrip("."),
            "".join(piece[: rng.randint(1, 3)] for piece in pieces),
            "".join(piece[: rng.randint(1, 3)] for piece in pieces).lower(),
            bare[0] + "".join(letter for letter in bare[1:] if letter not in "aeiou_.")[: rng.randint(1, 4)],
        ]
        return rng.choice(ways)

    return typist


def longer_shorthand(standard: Typist) -> Typist:
    """Types more than `standard`: two letters of each part, or four of a single word."""

    def typist(word: str) -> str:
        pieces = parts(word)
        return word if standard(word) == word else "".join(piece[: 2 if len(pieces) > 1 else 4] for piece in pieces)

    return typist
