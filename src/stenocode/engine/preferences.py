"""The words that a user has pinned to their letters set or banned from it. They hold for every model."""

from dataclasses import dataclass
from pathlib import Path

from stenocode import languages, settings, storage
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


class Watcher:
    """Reads a language's preferences again when they change, so that an open editor follows them."""

    def __init__(self) -> None:
        self._paths = {name: _path(each.counted_as) for name, each in languages.LANGUAGES.items()}
        self._read: dict[str, tuple[int, Preferences]] = {}

    def current(self, language: str) -> Preferences:
        path = self._paths[language]
        stamp = path.stat().st_mtime_ns if path.exists() else 0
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
