"""How one person shortens words, learned from the lines that they kept and repaired. It stays on their machine."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from stenocode import settings, storage
from stenocode.engine import channel
from stenocode.engine.shortening import matcher, parts
from stenocode.errors import StenoError

FORMAT = 1
MOST_WORDS = 2_000
_MEANINGS = 3  # Of one short form.
_LEAST_LETTERS, _MOST_LETTERS = 4, 80  # Of a word whose typing tells a habit.
_MOST_COUNTED = 1_000  # Then all are halved, so that a habit can change.
# In log odds: for the latest repair of some keys, and for earlier ones. One or two letters stand for many words.
_LATEST, _EARLIER, _FEW_LETTERS = 6.0, 4.0, {1: 0.3, 2: 0.5}
_PRIOR_WORDS, _WAY_WEIGHT, _LEAST_WAY = 30, 0.6, -2.0
# For words of one part and of several: the share of each way among the typists that the rankers were fitted on.
_USUAL = {
    "single": {"in full": 0.4, "1 letter": 0.08, "2 letters": 0.15, "3 letters": 0.15, "more": 0.08, "other": 0.14},
    "compound": {"in full": 0.35, "initials": 0.2, "start": 0.15, "other": 0.3},
}


class Lesson(NamedTuple):
    typed: str
    word: str
    was_repaired: bool


def can_stand_for(typed: str, word: str) -> bool:
    return len(word) <= _MOST_LETTERS and bool(channel.flat(typed) and matcher(typed).match(f"\n{word}"))


def _way(typed: str, word: str) -> tuple[str, str] | None:
    keys, letters, found = channel.flat(typed), channel.flat(word), parts(word)
    if len(letters) < _LEAST_LETTERS:
        return None
    kind = "compound" if len(found) > 1 else "single"
    if keys == letters:
        return kind, "in full"
    if kind == "compound" and keys == "".join(part[0] for part in found).lower():
        return kind, "initials"
    if not letters.startswith(keys):
        return kind, "other"
    return kind, "start" if kind == "compound" else list(_USUAL[kind])[min(len(keys), 4)]


@dataclass(frozen=True, eq=False)
class Habits:
    words: Mapping[str, list[str]] = field(default_factory=dict)  # What each short form was repaired to, latest last.
    ways: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # Counts, laid out as `_USUAL`.

    @cached_property
    def _way_odds(self) -> dict[tuple[str, str] | None, float]:
        found: dict[tuple[str, str] | None, float] = {}
        for kind, counts in self.ways.items():
            for way, usual in _USUAL[kind].items():
                share = (counts.get(way, 0) + _PRIOR_WORDS * usual) / (sum(counts.values()) + _PRIOR_WORDS)
                found[kind, way] = _WAY_WEIGHT * max(math.log(share / usual), _LEAST_WAY)
        return found

    def repaired_odds(self, typed: str, word: str) -> float:
        if word not in (meant := self.words.get(typed, [])):
            return 0
        return (_LATEST if word == meant[-1] else _EARLIER) * _FEW_LETTERS.get(len(typed), 1)

    def odds(self, typed: str, word: str) -> float:
        """In log odds, how much likelier this person is than others to type these keys for the word."""
        by_way = self._way_odds.get(_way(typed, word), 0.0) if self.ways and typed != word else 0
        return by_way + self.repaired_odds(typed, word)

    def after(self, lessons: Iterable[Lesson]) -> "Habits":
        words, ways = dict(self.words), {kind: Counter(self.ways.get(kind, {})) for kind in _USUAL}
        for typed, word, was_repaired in lessons:
            if was_repaired:
                words[typed] = [*(each for each in words.pop(typed, []) if each != word), word][-_MEANINGS:]
            if way := _way(typed, word):
                ways[way[0]][way[1]] += 1
        halved = {
            kind: {way: count / (1 + (counts.total() > _MOST_COUNTED)) for way, count in counts.items()}
            for kind, counts in ways.items()
        }
        return Habits(dict(list(words.items())[-MOST_WORDS:]), halved)


NONE = Habits()


def path() -> Path:
    return settings.home() / "preferences" / "habits.json"


def load(file: Path | None = None) -> Habits:
    try:
        stored = storage.read_json(file := file or path())
        if stored["format"] > FORMAT:
            raise StenoError(f"{file} was written by a newer Stenocode; upgrade to use it.")
        ways = {kind: {way: max(float(n), 0) for way, n in stored["ways"].get(kind, {}).items()} for kind in _USUAL}
        return Habits({typed: list(map(str, meant)) for typed, meant in stored["words"].items()}, ways)
    except FileNotFoundError:
        return NONE
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise StenoError(f"{file} cannot be read ({error}); mend it, or run `steno habits --clear`.") from error


def _save(habits: Habits) -> None:
    storage.write_json(path(), {"format": FORMAT, "words": habits.words, "ways": habits.ways})


def learn(lessons: Iterable[Lesson]) -> None:
    with storage.locked("preferences"):
        _save(load().after(lessons))


def forget(words: list[str]) -> None:
    """Each is a short form, or a word that one stands for."""
    with storage.locked("preferences"):
        old = load()
        if unknown := set(words).difference(old.words, *old.words.values()):
            raise StenoError(f"Nothing was learned of {min(unknown)!r}; `steno habits` lists what was.")
        kept = {typed: [each for each in meant if each not in words] for typed, meant in old.words.items()}
        _save(Habits({typed: meant for typed, meant in kept.items() if meant and typed not in words}, old.ways))


def clear() -> None:
    with storage.locked("preferences"):
        path().unlink(missing_ok=True)
