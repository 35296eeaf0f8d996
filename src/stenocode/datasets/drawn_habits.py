"""The simulated typists that the rankers are fitted on: habits drawn at random, which no figure is measured with."""

import random
import re
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass

from stenocode.datasets.habits import without_closers, without_spaces
from stenocode.engine import channel
from stenocode.engine.expansion.typed_line import opened
from stenocode.engine.shortening import SIGILS, parts
from stenocode.languages import Language
from stenocode.languages.tokens import COMMENT, OPERATOR, SPACE, STRING, WORD, Token

Way = Callable[[Sequence[str], random.Random], list[str]]
"""From a name's parts to what is typed of each."""


def _whole(found: Sequence[str], rng: random.Random) -> list[str]:
    return list(found)


def _start(found: Sequence[str], rng: random.Random) -> list[str]:
    left, kept = rng.choices(range(1, 7), (2, 4, 8, 6, 2, 1))[0], list[str]()
    for part in found:
        kept, left = [*kept, part[: max(left, 0)]], left - len(part)
    return kept


def _initials(found: Sequence[str], rng: random.Random) -> list[str]:
    return [part[0] for part in found] if len(found) > 1 else _start(found, rng)


def _each_start(found: Sequence[str], rng: random.Random) -> list[str]:
    return [part[: rng.choice((1, 2, 3, 3, 4, 9) if len(found) > 1 else (2, 3, 3, 4, 5))] for part in found]


def _end_cut(found: Sequence[str], rng: random.Random) -> list[str]:
    """As far as it takes to tell the name from others."""
    last = rng.randrange(len(found) > 1, len(found))
    return [*found[:last], found[last][: rng.choice((1, 3, 3, 3, 4, 4, 5, 9) if last else (3, 4, 5))]]


def _customary(found: Sequence[str], rng: random.Random) -> list[str]:
    def short(part: str) -> str:
        if part.lower() not in channel.CUSTOMARY:
            return part if len(part) <= 5 else part[: rng.randint(3, 4)] + "s" * part.endswith("s")
        return part[0] + rng.choice(channel.CUSTOMARY[part.lower()])[1:]

    return list(map(short, found))


def _no_vowels(found: Sequence[str], rng: random.Random) -> list[str]:
    return [(part[0] + re.sub("(?i)[aeiou]", "", part[1:]))[: rng.choice((2, 3, 4, 4, 9))] for part in found]


def _some_letters(found: Sequence[str], rng: random.Random) -> list[str]:
    kept = [part[0] + "".join(letter for letter in part[1:] if rng.random() < 0.4) for part in found]
    return [part if not at or rng.random() < 0.7 else "" for at, part in enumerate(kept)]


# With each one's share among all typists. The last ones are those that people trust for a name that is not at hand.
_WAYS: dict[Way, float] = {_some_letters: 0.3, _start: 2, _initials: 2, _no_vowels: 1.2, _each_start: 1.5}
_SAFE_WAYS: dict[Way, float] = {_end_cut: 1.5, _customary: 2, _whole: 0.7}
_NEW_NAME_SHARE = 0.3  # Nothing can expand a new name, but people try, and a probability must allow for that.


@dataclass(frozen=True)
class DrawnHabit:
    """Each number is a chance."""

    ways: dict[Way, float]
    least: int  # Letters of a word that is worth shortening.
    shortens: float
    keywords: float
    far_names: float  # Shortened though only the repository has them,
    unknown_names: float  # or not even that,
    declared_names: float  # or though the line brings them into the file.
    lower_case: float
    separators: float
    slips: float
    in_fields: float
    no_spaces: float
    no_closers: float
    no_last_signs: float  # Nor a last quote, opening brace, empty call or closer of a line above.

    @staticmethod
    def draw(rng: random.Random) -> "DrawnHabit":
        pick = rng.choice
        haste = pick((0, 0, 0.5, 1, 1))
        return DrawnHabit(
            ways={way: rng.gammavariate(0.6 * share, 1) + 1e-6 for way, share in (_WAYS | _SAFE_WAYS).items()},
            least=pick((3, 4, 4, 5, 6)),
            shortens=pick((0.35, 0.6, 0.8, 0.9, 1)),
            keywords=pick((0.2, 0.7, 0.9, 1)),
            far_names=pick((0.5, 1, 1)),
            unknown_names=pick((0, 0.3, 0.7, 1)),
            declared_names=pick((0, 0, 1)),
            lower_case=pick((haste, haste, 0.3, 1)),
            separators=pick((0, 0, 0.5, 1)),
            slips=pick((0, 0, 0.015)),
            in_fields=pick((0, 1)),
            no_spaces=pick((haste, haste, 0.3)),
            no_closers=pick((haste, haste, 0.7)),
            no_last_signs=pick((0, 0, 0.8)),
        )

    def type_line(
        self, tokens: Sequence[Token], language: Language, near: Container[str], far: Container[str], rng: random.Random
    ) -> str:
        """`near` are the names above in the file, and `far` those of the repository."""
        if rng.random() < self.no_closers:
            tokens = _without_last_signs(tokens) if rng.random() < self.no_last_signs else without_closers(tokens)
        if rng.random() < self.no_spaces:
            share = rng.choice((1, 1, 0.7))
            tokens = without_spaces(tokens, language, lambda: rng.random() < share)
        if [kind for kind, _ in tokens[-2:]] == [SPACE, COMMENT] and rng.random() < self.no_spaces + self.no_closers:
            tokens = [*tokens[:-2], (SPACE, " "), tokens[-1]]
        if rng.random() < self.in_fields:
            tokens = [piece for each in tokens for piece, _ in opened(each, language)]
        code = [at for at, (kind, _) in enumerate(tokens) if kind != SPACE]
        texts, said = [text for _, text in tokens], set[str]()
        for before, at, after in zip([None, *code], code, [*code[1:], None], strict=False):
            if tokens[at][0] != WORD or not parts(word := tokens[at][1]):
                continue
            if word in language.keywords or word in near or word in said:
                chance = 1.0
            else:
                chance = self.far_names if word in far else self.unknown_names
                if _declares(tokens, before, after, language):
                    chance *= self.declared_names * (1 if word in far else _NEW_NAME_SHARE)
            if rng.random() < chance:
                share = self.keywords if word in language.keywords else self.shortens
                ways = (
                    self.ways
                    if word in near or word in far or word in language.keywords or word in said
                    else _SAFE_WAYS
                )
                typed = self._word(word, ways if len(word) >= self.least and rng.random() < share else {_whole: 1}, rng)
                texts[at] = typed if language.word.fullmatch(typed) else word
            said.add(word)
        return "".join(texts)

    def shortened(self, word: str, rng: random.Random) -> str:
        return self._word(word, self.ways, rng)

    def _word(self, word: str, ways: dict[Way, float], rng: random.Random) -> str:
        way = rng.choices(list(ways), list(ways.values()))[0]
        kept, bare = [part for part in way(parts(word), rng) if part], word.lstrip(SIGILS)
        if way is _whole and rng.random() < 0.5 + self.separators:
            typed = word
        elif rng.random() < self.separators:
            separator = next((sign for sign in "_." if sign in bare and way is not _initials), "")
            typed = word.removesuffix(bare) + separator.join(kept)
        else:
            typed = "".join(kept)
        typed = typed.lower() if rng.random() < self.lower_case else typed
        return _slipped(typed, rng) if len(typed) > 3 and rng.random() < self.slips else typed


def _declares(tokens: Sequence[Token], before: int | None, after: int | None, language: Language) -> bool:
    (kind, left), right = (SPACE, "") if before is None else tokens[before], "" if after is None else tokens[after][1]
    follows_type = (kind == WORD and left not in language.keywords) or left in (">", "]")
    return left in language.declarers or follows_type or (right in language.assignments and left not in ("(", ","))


def _slipped(typed: str, rng: random.Random) -> str:
    at = rng.randrange(1, len(typed) - 1)
    head, key, tail = typed[:at], typed[at], typed[at + 1 :]
    near = rng.choice(channel.NEIGHBOURS.get(key, key))
    return head + rng.choice([tail[0] + key + tail[1:]] * 3 + [near + tail, key + key + tail, key + near + tail, tail])


def _without_last_signs(tokens: Sequence[Token]) -> Sequence[Token]:
    if tokens[-1][0] == COMMENT:
        return tokens
    kept = list(tokens)
    last = re.search(r"(?:\(\))?[)\]} ]*[;:{]?$", "".join(t if kind in (OPERATOR, SPACE) else "x" for kind, t in kept))
    size = len(last[0]) if last else 0
    while size >= len(kept[-1][1]) and any(kind != SPACE for kind, _ in kept[:-1]):
        size -= len(kept.pop()[1])
    kind, text = kept[-1]
    return [*kept[:-1], (kind, text[:-1])] if kind == STRING and re.search(r"[\w}]['\"`]$", text) else kept
