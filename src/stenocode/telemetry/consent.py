"""The off switch, the opt-in for code context, and the random user id."""

import secrets
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from stenocode import layout, settings, storage
from stenocode.errors import StenoError

_FORMAT = 1
_OFF = ("0", "off", "false", "no")


@dataclass(frozen=True)
class Consent:
    enabled: bool = True
    context: bool = False


def folder() -> Path:
    return settings.home() / "telemetry"


def private_folder() -> Path:
    """The telemetry folder, created so that only its owner can enter it."""
    return layout.make_folder(folder())


def stored() -> Consent:
    """The saved choice. One that cannot be understood may have been a refusal, so it counts as one."""
    try:
        saved = storage.read_json(folder() / "settings.json")
        if saved["version"] == _FORMAT:
            return Consent(saved["enabled"] is True, saved["context"] is True)
    except FileNotFoundError:
        return Consent()
    except (OSError, ValueError, KeyError, TypeError):
        pass
    return Consent(enabled=False)


def current() -> Consent:
    """The saved choice, unless STENO_TELEMETRY=off overrules it."""
    return Consent(enabled=False) if (settings.variable("STENO_TELEMETRY") or "").lower() in _OFF else stored()


def save(choice: Consent) -> None:
    path = private_folder() / "settings.json"
    with suppress(FileNotFoundError, ValueError):  # A damaged one is replaced.
        if not isinstance(saved := storage.read_json(path), dict) or not {"version", "enabled", "context"} <= set(
            saved
        ):
            raise StenoError(f"{path} is not Stenocode's, so nothing is recorded; set STENO_HOME to another folder.")
    storage.write_json(path, {"version": _FORMAT, **asdict(choice)})


def random_id() -> str:
    return secrets.token_urlsafe(9)  # 12 characters, the most that DuckDB compares without following a pointer.


def user_id() -> str:
    """This installation's id. It is random, so it says nothing about the person or the machine."""
    path = folder() / "user"
    if not path.exists():
        private_folder()
        with storage.locked("telemetry-user"):
            if not path.exists():
                storage.write_text(path, random_id())
    return path.read_text(encoding="ascii", errors="replace").strip()
