"""Reading our own event files into the database, while editors may still be writing them."""

import glob
from collections.abc import Iterator, Mapping
from pathlib import Path

from stenocode.telemetry import events, store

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
    columns = {name: kind for name, kind in store.columns(db).items() if name != "tool"} | {"v": "INTEGER"}
    query = f"""
        SELECT '{store.OWN_TOOL}' AS tool, * FROM read_json(
            $paths, columns = $columns, format = 'newline_delimited', ignore_errors = true, hive_partitioning = false
        )"""
    for batch in _batches({path: path.stat().st_size for path in paths}):
        store.load(
            db, tally, query, {"paths": [glob.escape(str(path.resolve())) for path in batch], "columns": columns}
        )


def ingest(db: store.Database) -> store.Tally:
    """Store what is new under telemetry/events, where a team may also put folders of files from other machines."""
    root, tally = events.folder(), store.Tally()
    done = dict(db.execute("SELECT name, size_bytes FROM ingested_files").fetchall())
    # Sizes are taken before reading, so a line that is added meanwhile makes the file look new again.
    sizes = {path: path.stat().st_size for path in sorted(root.rglob("*.jsonl")) if path.is_file()}
    names = {path: path.relative_to(root).as_posix() for path in sizes}
    for batch in _batches({path: size for path, size in sizes.items() if done.get(names[path]) != size}):
        read(db, batch, tally)
        if not any("newer" in reason for reason in tally.rejected):  # Those must be read again after the upgrade.
            db.execute(
                "INSERT OR REPLACE INTO ingested_files SELECT unnest($names), unnest($sizes)",
                {"names": [names[path] for path in batch], "sizes": [sizes[path] for path in batch]},
            )
    return tally
