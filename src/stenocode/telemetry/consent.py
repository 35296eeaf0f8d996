"""The off switch, the opt-in for code context, and the random user id."""

import os
import secrets
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path

from stenocode import settings, storage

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
    folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder()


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
    storage.write_json(private_folder() / "settings.json", {"version": _FORMAT, **asdict(choice)})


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


def delete() -> int:
    """Remove every event, the database, the user id and the gate reports; keep the choices. Returns the bytes freed."""
    with storage.locked("telemetry"):
        doomed = [path for path in folder().glob("*") if path.name != "settings.json"]
        doomed += (settings.home() / "reports").glob("gates-*")
        freed = sum(os.path.getsize(file) for path in doomed for file in (path, *path.rglob("*")) if file.is_file())
        for path in doomed:
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()
    return freed
