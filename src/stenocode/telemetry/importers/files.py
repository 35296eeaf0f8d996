"""Importing files of any supported kind, which is told from their content."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from stenocode.errors import StenoError
from stenocode.telemetry import ingest, retention, store
from stenocode.telemetry.importers import continue_log, overlap, rows, tabby_log, table

_SUFFIXES = (".jsonl", ".json", ".ndjson", ".csv", ".tsv", ".parquet")
_LOG_READERS = {"continue": continue_log.read, "tabby": tabby_log.read}


def _kind(path: Path) -> str | None:
    """None for a file with nothing in it, or for JSON Lines of something else."""
    with path.open("rb") as file:
        start = file.read(1 << 16).lstrip(b"\xef\xbb\xbf \t\r\n")
    if start and not start.startswith(b"{") and path.suffix.lower() not in _SUFFIXES[:3]:
        return "table"
    for record in islice(rows.json_lines(path, Counter()), 1000):
        if "v" in record and "session" in record:
            return store.OWN_TOOL
        if tabby_log.recognizes(record):
            return "tabby"
        if continue_log.recognizes(record):
            return "continue"
    return None


def _by_kind(paths: Sequence[Path]) -> dict[str, list[Path]]:
    found = defaultdict(list)
    for path in paths:
        if not path.exists():
            raise StenoError(f"{path} does not exist; name a log, a table or a folder of them.")
        inside = sorted(file for file in path.rglob("*") if file.suffix.lower() in _SUFFIXES and file.is_file())
        kinds = {file: kind for file in (inside if path.is_dir() else [path]) if (kind := _kind(file))}
        if not kinds:
            raise StenoError(
                f"{path} holds no events of Stenocode, Continue or Tabby as UTF-8 JSON Lines, and no table."
            )
        for file, kind in kinds.items():
            found[kind].append(file)
    return found


def import_files(paths: Sequence[Path], tool: str = "table") -> dict[str, Any]:
    """Store the events of files and folders. `tool` names where tables came from, to keep two tools' rows apart."""
    if tool in (store.OWN_TOOL, "simulated"):
        raise StenoError(f"{tool!r} is kept for our own events; give the table's tool another name.")
    found, tally = _by_kind(paths), store.Tally()
    with store.connect() as db:
        for kind, files in found.items():
            unread: Counter[str] = Counter()
            if kind == store.OWN_TOOL:
                ingest.read(db, files, tally)
                retention.bound_database(db)
            elif kind == "table":
                for file in files:
                    queries = rows.queries(db, tool, table.read(file, unread))
                    store.load(db, tally, queries, supersede=True, number_rows=overlap.number_rows)
            else:
                store.load(db, tally, rows.queries(db, kind, _LOG_READERS[kind](files, unread)), supersede=True)
            tally.rejected += unread
    return tally.as_json() | {"files": {kind: len(files) for kind, files in found.items()}}
