"""What in the home is ours, and keeping that from other users.

The home may be someone's project, with a `models/` or `corpus/` of its own. So the folders in `_CONTENTS` are only
meeting places: their entries are ours by name, and nothing else in them is changed or deleted.

Privacy comes from the mode of those folders and of our entries in them. What lies deeper keeps the usual modes, since
it is linked and copied to other places, a team's registry among them.
"""

import os
import re
import stat
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from stenocode import settings

_DIGEST = "[0-9a-f]{16}"
_SLUG = "[a-z0-9-]+-[0-9a-f]{12}"
_MODEL = f"steno-(base|gates|{_SLUG})"
_DATABASE = r"\.?{}\.db(-wal|-shm|-journal|\.unfinished)?"
_LEFT_BY_A_KILL = r"(\..+)?\.[0-9a-f]{12}\.(partial|removed|replaced)"
_CONTENTS = {
    "cache": "compiled",
    "corpus": r"splits\.json",
    "corpus/clones": r"tmp[a-z0-9_]{8}",
    "corpus/repositories": _SLUG,
    "corpus/requests": rf"{_DIGEST}\.json",
    "corpus/running": rf"{_DIGEST}\.json",
    "corpus/snapshots": _DIGEST,
    "datasets": _MODEL,
    "locks": r"[\w.-]+\.lock",
    "mlruns": f"artifacts|{_DATABASE.format('mlflow')}",
    "models": rf"{_MODEL}|\.shared|\.local",
    "preferences": r"habits\.json|(?P<language>[a-z]+)\.json",
    "prefect": rf"(embedded|full)\.log|memo_store\.toml|migrated-by|storage|ui|{_DATABASE.format('prefect')}",
    "reports": r"(evaluation|experiments)-\d{8}-\d{6}-\d{6}|models\.html|gates-(fit\.html|fit\.json|ab\.html)",
    "serve": rf"prefect\.json|prefect-login|webhook-secret|{_MODEL}\.log",
    "telemetry": r"settings\.json|user|events\.duckdb(\.wal|\.tmp)?",
    "telemetry/events": rf"\d{{8}}T\d{{6}}-{_DIGEST}\.jsonl",
    "training": f"{_DIGEST}|{_MODEL}",
    "work": rf"({_MODEL}|steno-doctor|steno-history)(\.[\w-]+)*",
}


def _place(path: Path) -> str | None:
    """The path from the home, which itself is ".". None outside it."""
    return path.relative_to(settings.home()).as_posix() if path.is_relative_to(settings.home()) else None


def is_ours(path: Path) -> bool:
    """Whether this is an entry of one of the home's folders, with a name that we give."""
    names = _CONTENTS.get(_place(path.parent) or "")
    found = re.fullmatch(f"{names}|{_LEFT_BY_A_KILL}", path.name) if names else None
    if found and (language := found.groupdict().get("language")):
        from stenocode.languages import LANGUAGES  # Too slow to import for every command.

        return language in LANGUAGES
    return found is not None


def entries(folder: Path) -> list[Path]:
    """What we wrote in one of the home's folders. Anything that deletes by listing a folder lists it with this."""
    return sorted(filter(is_ours, folder.glob("*")))


def is_exposed(path: Path) -> bool:
    """Whether the path's folder may be one that other users can enter, so that its own mode must keep them out."""
    return _place(path.parent) in _CONTENTS


def close(path: Path) -> None:
    """Take away the rights of the group and of others."""
    if (mode := stat.S_IMODE(path.stat().st_mode)) & 0o077:
        path.chmod(mode & ~0o077)


def _close_ours(folder: Path) -> bool:
    """Close the folder if all in it is ours, and else our entries. Returns whether none of it is someone else's."""
    found = list(folder.iterdir())
    ours = [path for path in found if (_close_ours(path) if _is_meeting_place(path) else is_ours(path))]
    for path in [folder] if found and ours == found else filter(is_ours, ours):
        with suppress(OSError):
            close(path)
    return ours == found


def _is_meeting_place(path: Path) -> bool:
    return _place(path) in _CONTENTS and path.is_dir()


@lru_cache(8)
def _protect(home: Path) -> None:
    for name in _CONTENTS:
        with suppress(OSError):  # It is absent, or another user's.
            if "/" not in name and (home / name).stat().st_mode & 0o077:
                _close_ours(home / name)


def protect() -> None:
    """Close what is open to other users, as after a copy or an older release. Windows inherits rights instead."""
    if os.name == "posix":
        _protect(settings.home())


def make_folder(path: Path) -> Path:
    """Create a folder with its parents. In the home, only their owner can get to them."""
    protect()
    if not path.is_dir():
        if path.parent != path:
            make_folder(path.parent)
        private = settings.home() in (path, path.parent) or is_exposed(path)
        path.mkdir(0o700 if private else 0o777, exist_ok=True)
    return path


def opener(path: str, flags: int) -> int:
    """For `open`, so that a new file is private from its first byte where it needs to be."""
    return os.open(path, flags, 0o600 if is_exposed(Path(path)) else 0o666)
