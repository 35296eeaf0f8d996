"""Simulated typists with habits of their own. No ranker is fitted on them, so they show what a newcomer would get."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from stenocode.engine.shortening import SIGILS, parts
from stenocode.languages import Language
from stenocode.languages.tokens import OPERATOR, SPACE, WORD, Token

_OPENERS, _CLOSERS, _ENDINGS = "([{", ")]}", (":", ";")


def _whole(word: str, rng: random.Random) -> str:
    return word


def _prefix(word: str, rng: random.Random) -> str:
    return word[: len(word) - len(word.lstrip(SIGILS)) + rng.randint(2, 4)].rstrip("._")


def _initials(word: str, rng: random.Random) -> str:
    return "".join(part[0] for part in parts(word)) if len(parts(word)) > 1 else _prefix(word, rng)


def _first_part_and_initials(word: str, rng: random.Random) -> str:
    first, *rest = parts(word)
    return first + "".join(part[0] for part in rest) if rest else _prefix(word, rng)


def _consonants(word: str, rng: random.Random) -> str:
    return "".join((part[0] + "".join(c for c in part[1:] if c not in "aeiou"))[:3] for part in parts(word))


@dataclass(frozen=True)
class Habit:
    ways: dict[Callable[[str, random.Random], str], int]
    """How often a known word of 4 or more characters is shortened in each way."""
    is_hurried: bool = False
    """It then types known words in lower case, and leaves out spaces beside signs and the line's last closers."""
    is_steady: bool = False
    """It then shortens a word in the same way each time."""

    def type_line(self, tokens: Sequence[Token], language: Language, is_known: Callable[[str], bool], seed: str) -> str:
        return "".join(self.keys_for(tokens, language, is_known, seed))

    def keys_for(
        self, tokens: Sequence[Token], language: Language, is_known: Callable[[str], bool], seed: str
    ) -> list[str]:
        """What is typed of each token."""
        rng = random.Random(seed)

        def word(text: str) -> str:
            if not (is_known(text) and parts(text)):
                return text
            own = random.Random(text) if self.is_steady else rng
            short = own.choices(list(self.ways), list(self.ways.values()))[0](text, own) if len(text) > 3 else text
            short = short.lower() if self.is_hurried else short
            return short if language.word.fullmatch(short) and short not in language.keywords else text

        kept = without_spaces(without_closers(tokens), language) if self.is_hurried else tokens
        found, at = [], 0
        for token in tokens:
            is_typed = at < len(kept) and kept[at] == token
            found.append("" if not is_typed else word(token[1]) if token[0] == WORD else token[1])
            at += is_typed
        return found


def without_closers(tokens: Sequence[Token]) -> Sequence[Token]:
    """A bracket that was opened on an earlier line stays."""
    depth, needed = 0, 1
    for at, (kind, text) in enumerate(tokens):
        closes = kind == OPERATOR and text in _CLOSERS and depth > 0
        depth += (kind == OPERATOR and text in _OPENERS) - closes
        if not (closes or kind == SPACE or (kind == OPERATOR and text in _ENDINGS and not depth)):
            needed = at + 1
    return tokens[:needed]


def without_spaces(
    tokens: Sequence[Token], language: Language, chosen: Callable[[], bool] = lambda: True
) -> list[Token]:
    """A space stays where two signs would join into another, as in R's `x < -1`."""

    def is_spare(at: int) -> bool:
        if not 0 < at < len(tokens) - 1:
            return False
        (left, first), (right, second) = tokens[at - 1], tokens[at + 1]
        are_apart = left != right or len(language.lex(first + second)) == 2
        return OPERATOR in (left, right) and are_apart

    return [token for at, token in enumerate(tokens) if not (token[0] == SPACE and is_spare(at) and chosen())]


HABITS = {
    "careful": Habit({_whole: 3, _prefix: 3, _initials: 2, _first_part_and_initials: 1, _consonants: 1}),
    "hurried": Habit({_whole: 1, _prefix: 3, _initials: 3, _first_part_and_initials: 1, _consonants: 2}, True),
}
