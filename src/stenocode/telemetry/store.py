"""The DuckDB database of events: opening it, migrating it, and loading rows into it exactly once."""

import filecmp
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeAlias

import duckdb

from stenocode import storage
from stenocode.errors import StenoError
from stenocode.telemetry import consent, events

Database: TypeAlias = duckdb.DuckDBPyConnection
OWN_TOOL = "stenocode"
FILE = "events.duckdb"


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


def _has_foreign_tables(db: Database) -> bool:
    found = db.execute("SELECT table_name, column_name FROM duckdb_columns() WHERE NOT internal").fetchall()
    return ("events", "explore_probability") not in found and not set(found) <= {("migrations", "version")}


def is_foreign(path: Path) -> bool:
    """Whether this is another program's database. One that does not open is taken for ours, and damaged."""
    try:
        with duckdb.connect(path, read_only=True, config={"autoinstall_known_extensions": False}) as db:
            return _has_foreign_tables(db)
    except duckdb.Error:
        return False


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
def _writable(path: Path) -> Iterator[Path]:
    """DuckDB takes a question mark for the start of a URL's query, and cannot write its log. It gets a copy then."""
    if "?" not in str(path):
        yield path
        return
    with tempfile.TemporaryDirectory(prefix="steno-telemetry-") as folder:
        copy = Path(folder, path.name)
        if path.exists():
            shutil.copyfile(path, copy)
        try:
            yield copy
        finally:
            if copy.exists() and not (path.exists() and filecmp.cmp(copy, path, shallow=False)):
                with storage.atomic(path) as partial:
                    shutil.copyfile(copy, partial)


@contextmanager
def connect() -> Iterator[Database]:
    """Wait for the database, which one process can hold at a time."""
    config: dict[str, Any] = {"autoinstall_known_extensions": False, "memory_limit": "2GB"}
    config["preserve_insertion_order"] = False
    with storage.locked("telemetry"), _writable(consent.private_folder() / FILE) as path:
        try:
            if not path.exists():  # Half of a new file would never open again.
                with storage.atomic(path) as partial:
                    duckdb.connect(partial, config=config).close()
            db = duckdb.connect(path, config=config)
        except duckdb.Error as error:
            raise StenoError(
                f"Cannot open {path} ({str(error).splitlines()[0]}); close the program that holds it, "
                "or move it away to rebuild it from the event files that are left."
            ) from error
        with db:
            db.execute("SET enable_progress_bar = false")
            if _has_foreign_tables(db):
                raise StenoError(f"{path} is another program's database; set STENO_HOME to another folder.")
            migrate(db)
            yield db


def columns(db: Database) -> dict[str, str]:
    """The name and type of each column of `events`."""
    return {row[0]: row[1] for row in db.execute("DESCRIBE events").fetchall()}


def load(
    db: Database,
    tally: Tally,
    queries: Iterable[tuple[str, object]],
    supersede: bool = False,
    number_rows: Callable[[Database], None] = lambda db: None,
) -> None:
    """Store the rows of queries, given with their parameters, that have `v` and any columns of `staged`."""
    extra = "0 AS v, '' AS problem, false AS has_unique_id, false AS has_legacy_text"
    db.execute(f"CREATE OR REPLACE TEMP TABLE staged AS SELECT *, {extra} FROM events LIMIT 0")
    staged = sum(count(db, f"INSERT INTO staged BY NAME {query}", parameters) for query, parameters in queries)
    db.execute(f"SET VARIABLE format = {events.FORMAT}")
    db.execute(sql("rejections"))
    reasons = "SELECT rejection, count(*) FROM checked WHERE rejection IS NOT NULL GROUP BY ALL"
    rejected = Counter(dict(db.execute(reasons).fetchall()))
    with transaction(db):
        number_rows(db)
        updated = count(db, sql("supersede")) if supersede else 0
        stored = count(db, sql("load"), {"keep_code": consent.current().context})
    db.execute("DROP TABLE staged")
    tally.added += stored - updated
    tally.updated += updated
    tally.duplicates += staged - rejected.total() - stored
    tally.rejected += rejected
