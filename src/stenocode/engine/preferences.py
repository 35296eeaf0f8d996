"""The words that a user has pinned to their letters set or banned from it. They hold for every model."""

import logging
from dataclasses import dataclass
from pathlib import Path

from stenocode import languages, settings, storage
from stenocode.engine import user_habits
from stenocode.engine.user_habits import Habits
from stenocode.errors import StenoError

FORMAT = 1


@dataclass(frozen=True)
class Preferences:
    pinned: tuple[str, ...] = ()
    banned: tuple[str, ...] = ()

    def apply(self, words: list[str]) -> list[str]:
        return [word for word in dict.fromkeys([*words, *self.pinned]) if word not in self.banned]


def _path(language: str) -> Path:
    return settings.home() / "preferences" / f"{language}.json"


def _load(path: Path) -> Preferences:
    if not path.exists():
        return Preferences()
    try:
        stored = storage.read_json(path)
        if stored["format"] > FORMAT:
            raise StenoError(f"{path} was written by a newer Stenocode; upgrade to use it.")
        return Preferences(tuple(stored["pinned"]), tuple(stored["banned"]))
    except (ValueError, KeyError, TypeError) as error:
        raise StenoError(f"{path} cannot be read ({error}); mend or delete it.") from error


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        about = path.stat()
    except FileNotFoundError:
        return None
    return about.st_mtime_ns, about.st_ino


class Watcher:
    """Reads the habits, and a language's preferences, again when they change, so that an open editor follows them."""

    def __init__(self) -> None:
        self._paths = {name: _path(each.counted_as) for name, each in languages.LANGUAGES.items()}
        self._read: dict[str, tuple[object, Preferences]] = {}
        self._habits_path, self.has_habits = user_habits.path(), True
        self._habits: tuple[object, Habits] = None, user_habits.NONE

    def habits(self) -> Habits:
        if (stamp := _stamp(self._habits_path) if self.has_habits else None) != self._habits[0]:
            self._habits = stamp, user_habits.NONE
            try:
                self._habits = stamp, user_habits.load(self._habits_path) if stamp else user_habits.NONE
            except (StenoError, OSError) as error:
                logging.getLogger(__name__).error("%s Until then, no habits are followed.", error)
        return self._habits[1]

    def current(self, language: str) -> Preferences:
        path = self._paths[language]
        stamp = _stamp(path)
        if language not in self._read or self._read[language][0] != stamp:
            self._read[language] = stamp, _load(path)
        return self._read[language][1]


def change(language: str, pin: list[str], ban: list[str], reset: list[str]) -> None:
    definition = languages.named(language)
    for word in (*pin, *ban):
        if len(word) < 2 or not definition.word.fullmatch(word) or not definition.word.fullmatch(word[0]):
            raise StenoError(f"{word!r} cannot be shortened to a letter in {definition.name}; give a name or keyword.")
    with storage.locked("preferences"):
        old = _load(path := _path(definition.counted_as))
        pinned = sorted({*old.pinned, *pin} - {*ban, *reset})
        banned = sorted({*old.banned, *ban} - {*pin, *reset})
        storage.write_json(path, {"format": FORMAT, "pinned": pinned, "banned": banned})
