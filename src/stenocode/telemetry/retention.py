"""The bounds on what editors record. Old events make way for new ones, and live on in the totals."""

from contextlib import suppress
from typing import Any

from stenocode.telemetry import events, store

MOST_EVENTS = 5_000_000  # Of people, and as many of the replay typist. Imported logs do not grow by themselves.
MOST_WITH_CODE = 500_000
_KEPT_SHARE = 0.75  # Cut well below a bound, so that it is seldom done.
_DAY_US = 86_400_000_000
_OWN = f"tool = '{store.OWN_TOOL}'"


def _cut(db: store.Database, condition: str, most: int) -> str | None:
    """A condition for the oldest of these events, if there are too many."""
    if store.count(db, f"SELECT count(*) FROM events WHERE {condition}") <= most:
        return None
    newest = f"SELECT at_us FROM events WHERE {condition} ORDER BY at_us DESC LIMIT 1 OFFSET {int(most * _KEPT_SHARE)}"
    return f"{condition} AND at_us <= {store.count(db, newest)}"


def _retire(db: store.Database, old: str, simulated: bool) -> None:
    days = f'SELECT "user", min(at_us), max(at_us) FROM events WHERE {old} GROUP BY "user", at_us // {_DAY_US}'
    add = f"""
        INSERT INTO retired_totals BY NAME
        WITH events AS (FROM main.events WHERE at_us <= $last_us)
        SELECT $user AS "user", $simulated AS simulated, $last_us AS last_us, * FROM ({store.sql("stats")})"""
    with store.transaction(db):
        for user, first_us, last_us in db.execute(days).fetchall():
            db.execute(add, {"user": user, "simulated": simulated, "since_us": first_us, "last_us": last_us})
        db.execute(
            f"INSERT OR REPLACE INTO retired_sessions SELECT session, max(at_us) FROM events WHERE {old} GROUP BY ALL"
        )
        db.execute(f"DELETE FROM events WHERE {old}")


def bound_database(db: store.Database) -> None:
    for simulated in (False, True):
        if old := _cut(db, f"{_OWN} AND simulated = {simulated}", MOST_EVENTS):
            _retire(db, old, simulated)
    if old := _cut(db, f"{_OWN} AND context IS NOT NULL", MOST_WITH_CODE):
        db.execute(f"UPDATE events SET context = NULL, suggestion = NULL WHERE {old}")


def bound_files(db: store.Database) -> None:
    """Delete the oldest event files, once all that they hold is in the database."""
    found = events.files()
    excess = sum(about.st_size for about in found.values()) - events.MOST_BYTES * _KEPT_SHARE
    if excess <= 0:
        return
    read = dict(db.execute("SELECT name, size_bytes FROM ingested_files").fetchall())
    for path in sorted(found, key=lambda path: found[path].st_mtime_ns):
        name = path.relative_to(events.folder()).as_posix()
        with suppress(OSError):
            if excess > 0 and events.is_event_file(path) and path.stat().st_size == read.get(name):
                path.unlink()
                excess -= read[name]
                db.execute("DELETE FROM ingested_files WHERE name = ?", [name])


def totals(db: store.Database, chosen: dict[str, Any]) -> list[dict[str, Any]]:
    """The rows of stats.sql for these parameters, with the retired events added."""
    query = f"""
        SELECT kind, sum(COLUMNS(* EXCLUDE (kind, repaired))), flatten(list(repaired)) AS repaired FROM (
            FROM ({store.sql("stats")})
            UNION ALL BY NAME
            SELECT * EXCLUDE ("user", simulated, last_us) FROM retired_totals
            WHERE simulated = $simulated AND ($user IS NULL OR "user" = $user) AND last_us >= $since_us
        ) GROUP BY kind"""
    return store.records(db, query, chosen)
