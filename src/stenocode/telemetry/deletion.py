"""Deleting all telemetry, and nothing else: the home may be a project with a `telemetry/` of its own."""

import re
from contextlib import suppress
from pathlib import Path

from stenocode import layout, settings, storage
from stenocode.telemetry import consent, events, store


def _is_doomed(path: Path) -> bool:
    if path.name == "user":
        return path.is_file() and re.fullmatch(rb"[\w-]{12}\s*", path.read_bytes()) is not None
    if path.name.startswith(store.FILE):
        return not store.is_foreign(path.with_name(store.FILE))
    return path.name != "settings.json"


def delete() -> int:
    """Remove every event, the database, the user id and the gate reports; keep the choices. Returns the bytes freed."""
    with storage.locked("telemetry"):
        event_files = list(filter(events.is_event_file, events.files()))
        reports = [path for path in layout.entries(settings.home() / "reports") if "gates-" in path.name]
        doomed = [*event_files, *filter(_is_doomed, layout.entries(consent.folder())), *reports]
        freed = sum(file.stat().st_size for path in doomed for file in (path, *path.rglob("*")) if file.is_file())
        for path in doomed:
            storage.remove(path)
        emptied = {folder for path in event_files for folder in path.parents if folder.is_relative_to(events.folder())}
        for folder in sorted(emptied, reverse=True):
            with suppress(OSError):
                folder.rmdir()
    return freed
