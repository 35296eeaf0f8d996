"""The settings that an editor sends."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from stenocode.engine.channel import MODES
from stenocode.languages import LANGUAGES, Language

_MOST_DELAY_MS = 10_000


@dataclass(frozen=True)
class Options:
    mode: str = "free"
    suggestions: bool = True
    previews: bool = True
    completion: bool = True
    highlight: bool = True
    delay: float = 0  # Milliseconds.
    languages: Mapping[str, bool] = field(default_factory=dict)
    learning: bool = True
    telemetry: bool = True

    def serves(self, language: Language) -> bool:
        return self.languages.get(language.name, self.languages.get(language.counted_as, True))

    def updated(self, given: object) -> tuple["Options", list[str]]:
        """These options with the given ones, and a sentence for each that could not be used."""
        if not isinstance(given, Mapping):
            return self, [f"The settings must be an object, not {given!r}."] if given else []
        taken: dict[str, Any] = {}
        complaints = []
        for name, value in given.items():
            expected, is_right = _FORMS.get(name, _SWITCH)
            if name not in _NAMES:
                complaints.append(f"There is no setting {name!r}; the settings are {', '.join(_NAMES)}.")
            elif is_right(value := {} if value == [] else value):  # Lua has one form for both.
                taken[name] = value
            else:
                complaints.append(f"The setting {name!r} must be {expected}, not {value!r}.")
                if name in ("telemetry", "learning"):  # It may have been a refusal.
                    taken[name] = False
        return replace(self, **taken), complaints


def _are_switches(value: Any) -> bool:
    return isinstance(value, dict) and all(name in LANGUAGES and isinstance(value[name], bool) for name in value)


_NAMES = [each.name for each in fields(Options)]
_SWITCH: tuple[str, Callable[[Any], bool]] = "true or false", lambda value: isinstance(value, bool)
_FORMS: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "mode": (f"one of {', '.join(MODES)}", lambda value: value in tuple(MODES)),
    "delay": (
        f"milliseconds from 0 to {_MOST_DELAY_MS:,}",
        lambda value: type(value) in (int, float) and 0 <= value <= _MOST_DELAY_MS,
    ),
    "languages": (f"true or false for any of {', '.join(LANGUAGES)}", _are_switches),
}
