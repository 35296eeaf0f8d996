"""Reading our own event files into the database, while editors may still be writing them."""

import glob
from collections.abc import Iterator, Mapping
from pathlib import Path

from stenocode.telemetry import events, retention, store

_BATCH_BYTES = 256 << 20  # Bounds memory, and the work that a kill undoes.


def _batches(sizes: Mapping[Path, int]) -> Iterator[list[Path]]:
    batch: list[Path] = []
    total = 0
    for path, size in sizes.items():
        batch.append(path)
        total += size
        if total >= _BATCH_BYTES:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def read(db: store.Database, paths: list[Path], tally: store.Tally) -> None:
    """Store the events of these files. A torn line reads as a row of nulls, which is counted and left out."""
    columns = {name: kind for name, kind in store.columns(db).items() if not name.startswith(("tool", "table_"))}
    columns["v"] = "INTEGER"
    query = f"""
        SELECT '{store.OWN_TOOL}' AS tool, * FROM read_json(
            $paths, columns = $columns, format = 'newline_delimited', ignore_errors = true, hive_partitioning = false
        )"""
    for batch in _batches({path: path.stat().st_size for path in paths}):
        names = [glob.escape(str(path.resolve())) for path in batch]
        store.load(db, tally, [(query, {"paths": names, "columns": columns})])


def read_new(db: store.Database) -> store.Tally:
    """Store the events of the files that have grown."""
    root, tally = events.folder(), store.Tally()
    done = dict(db.execute("SELECT name, size_bytes FROM ingested_files").fetchall())
    # Sizes are taken before reading, so a line that is added meanwhile makes the file look new again.
    sizes = {path: about.st_size for path, about in events.files().items()}
    names = {path: path.relative_to(root).as_posix() for path in sizes}
    for batch in _batches({path: size for path, size in sizes.items() if done.get(names[path]) != size}):
        read(db, batch, tally)
        if not any("newer" in reason for reason in tally.rejected):  # Those must be read again after the upgrade.
            db.execute(
                "INSERT OR REPLACE INTO ingested_files SELECT unnest($names), unnest($sizes)",
                {"names": [names[path] for path in batch], "sizes": [sizes[path] for path in batch]},
            )
    return tally


def ingest(db: store.Database) -> store.Tally:
    """Store what is new, and keep the files and the database within their bounds."""
    tally = read_new(db)
    retention.bound_files(db)
    retention.bound_database(db)
    return tally


if __name__ == "__main__":  # As an editor starts it, leaving cores for the typing.
    with store.connect() as database:
        database.execute("SET threads = 1")
        ingest(database)
