"""The DuckDB database of events: opening it, migrating it, and loading rows into it exactly once."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Any, TypeAlias

import duckdb

from stenocode import storage
from stenocode.errors import StenoError
from stenocode.telemetry import consent, events

Database: TypeAlias = duckdb.DuckDBPyConnection
OWN_TOOL = "stenocode"


@dataclass
class Tally:
    """What became of the rows that were read."""

    added: int = 0
    updated: int = 0
    duplicates: int = 0
    rejected: Counter[str] = field(default_factory=Counter)

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"rejected": dict(self.rejected.most_common())}


def sql(name: str) -> str:
    return files("stenocode").joinpath("sql", f"{name}.sql").read_text(encoding="utf-8")


def records(db: Database, query: str, parameters: object = None) -> list[dict[str, Any]]:
    rows = db.execute(query, parameters).fetchall()
    return [dict(zip((column[0] for column in db.description), row, strict=True)) for row in rows]


def count(db: Database, query: str, parameters: object = None) -> int:
    return int(db.execute(query, parameters).fetchall()[0][0])


@contextmanager
def transaction(db: Database) -> Iterator[None]:
    db.begin()
    try:
        yield
    except BaseException:
        db.rollback()
        raise
    db.commit()


def migrate(db: Database) -> None:
    """Apply, in order, each script of sql/migrations that this database has not had."""
    scripts = sorted(files("stenocode").joinpath("sql", "migrations").iterdir(), key=lambda script: script.name)
    db.execute("CREATE TABLE IF NOT EXISTS migrations (version INTEGER PRIMARY KEY)")
    version = count(db, "SELECT coalesce(max(version), 0) FROM migrations")
    if version > len(scripts):
        raise StenoError("The telemetry database was written by a newer Stenocode; upgrade to open it.")
    for number, script in enumerate(scripts[version:], version + 1):
        with transaction(db):
            db.execute(script.read_text(encoding="utf-8"))
            db.execute("INSERT INTO migrations VALUES (?)", [number])


@contextmanager
def connect() -> Iterator[Database]:
    """Wait for the database, which one process can hold at a time."""
    config: dict[str, Any] = {"autoinstall_known_extensions": False, "memory_limit": "2GB"}
    config["preserve_insertion_order"] = False
    with storage.locked("telemetry"):
        path = consent.private_folder() / "events.duckdb"
        try:
            if not path.exists():  # Half of a new file would never open again.
                with storage.atomic(path) as partial:
                    duckdb.connect(partial, config=config).close()
            db = duckdb.connect(path, config=config)
        except duckdb.Error as error:
            raise StenoError(
                f"Cannot open {path} ({str(error).splitlines()[0]}); close the program that holds it, "
                "or move it away to rebuild it from the event files."
            ) from error
        with db:
            db.execute("SET enable_progress_bar = false")
            migrate(db)
            yield db


def columns(db: Database) -> dict[str, str]:
    """The name and type of each column of `events`."""
    return {row[0]: row[1] for row in db.execute("DESCRIBE events").fetchall()}


def load(db: Database, tally: Tally, query: str, parameters: object = None, supersede: bool = False) -> None:
    """Store the rows of a query that has `v`, perhaps `problem`, and any columns of `events`."""
    db.execute("CREATE OR REPLACE TEMP TABLE staged AS SELECT *, 0 AS v, '' AS problem FROM events LIMIT 0")
    staged = count(db, f"INSERT INTO staged BY NAME {query}", parameters)
    db.execute(f"SET VARIABLE format = {events.FORMAT}")
    db.execute(sql("rejections"))
    reasons = "SELECT rejection, count(*) FROM checked WHERE rejection IS NOT NULL GROUP BY ALL"
    rejected = Counter(dict(db.execute(reasons).fetchall()))
    with transaction(db):
        updated = count(db, sql("supersede")) if supersede else 0
        stored = count(db, sql("load"), {"keep_code": consent.current().context})
    db.execute("DROP TABLE staged")
    tally.added += stored - updated
    tally.updated += updated
    tally.duplicates += staged - rejected.total() - stored
    tally.rejected += rejected
