"""The settings that an editor sends."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from stenocode.engine.channel import MODES


@dataclass(frozen=True)
class Options:
    mode: str = "letters"
    suggestions: bool = True
    completion: bool = True
    highlight: bool = True
    telemetry: bool = True

    def updated(self, given: object) -> tuple["Options", list[str]]:
        """These options with the given ones, and a sentence for each that could not be used."""
        if not isinstance(given, Mapping):
            return self, [f"The settings must be an object, not {given!r}."] if given else []
        taken: dict[str, Any] = {}
        complaints = []
        for name, value in given.items():
            if name not in _NAMES:
                complaints.append(f"There is no setting {name!r}; the settings are {', '.join(_NAMES)}.")
            elif value in tuple(MODES) if name == "mode" else isinstance(value, bool):
                taken[name] = value
            else:
                expected = f"one of {', '.join(MODES)}" if name == "mode" else "true or false"
                complaints.append(f"The setting {name!r} must be {expected}, not {value!r}.")
                if name == "telemetry":  # It may have been a refusal.
                    taken[name] = False
        return replace(self, **taken), complaints


_NAMES = [field.name for field in fields(Options)]
