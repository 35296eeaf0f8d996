"""Writing the datasets of code as Parquet. A process holds one shard's source, and the rows of a small part of it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from stenocode import progress
from stenocode.corpus import workers
from stenocode.corpus.snapshot import Snapshot
from stenocode.datasets.documents import is_held_out
from stenocode.datasets.export import folder, rows
from stenocode.datasets.export.origins import Origin
from stenocode.datasets.export.request import Request
from stenocode.datasets.export.vocabulary import Words

_SHARD_BYTES, _GROUP_BYTES = 4_000_000, 250_000  # Of source, for a file and for one of its row groups.
_SIZE = pl.col("text").str.len_bytes().cast(pl.Int64)


@dataclass(frozen=True)
class _Shard:
    part: Path  # Of the snapshot.
    positions: list[int]
    size_bytes: int
    split: str
    number: int
    origins: Mapping[str, Origin]
    vocabulary: Mapping[str, Words]
    request: Request
    out: Path


def _runs(files: pl.DataFrame, size_bytes: int) -> list[pl.DataFrame]:
    """Consecutive files, in runs of about that size."""
    return files.with_columns(run=(pl.col("size").cum_sum() - pl.col("size")) // size_bytes).partition_by("run")


def _plan(
    snapshot: Snapshot, origins: Mapping[str, Origin], vocabulary: Mapping[str, Words], request: Request, out: Path
) -> Iterator[_Shard]:
    numbers = Counter[str]()
    for part in snapshot.parts():
        files = pl.scan_parquet(part, glob=False).select("repository", "split", size=_SIZE).with_row_index().collect()
        for side in files.filter(pl.col("repository").is_in(list(origins))).partition_by("split"):
            for run in _runs(side, _SHARD_BYTES):
                split, own = run["split"][0], {id: origins[id] for id in run["repository"].unique()}
                size_bytes = int(run["size"].sum())
                yield _Shard(part, list(run["index"]), size_bytes, split, numbers[split], own, vocabulary, request, out)
                numbers[split] += 1


def _array(values: Sequence[object], column: rows.Column) -> pa.Array:
    return pa.array(values, column.kind)


def _tables(shard: _Shard, files: pl.DataFrame) -> dict[str, pa.Table]:
    words = {name: (frozenset(each.letters), frozenset(each.common)) for name, each in shard.vocabulary.items()}
    places: list[tuple[object, ...]] = []
    found: dict[str, tuple[list[tuple[object, ...]], list[int]]] = {name: ([], []) for name in shard.request.datasets}
    for id, path, language, text in files.select("repository", "path", "language", "text").iter_rows():
        origin, file = shard.origins[id], rows.File(path, language, text, *words[language])
        for name, (made, owners) in found.items():
            made += rows.MAKERS[name](file, shard.request)
            owners += [len(places)] * (len(made) - len(owners))
        places.append(
            (origin.repository, origin.family, origin.split, origin.licence, path, language, is_held_out(path))
        )
    shared = list(map(_array, zip(*places, strict=True), rows.OF_EVERY_ROW))
    return {
        name: pa.table(
            [*map(_array, zip(*made, strict=True), rows.COLUMNS[name]), *(each.take(owners) for each in shared)],
            [column.name for column in (*rows.COLUMNS[name], *rows.OF_EVERY_ROW)],
        )
        for name, (made, owners) in found.items()
        if made
    }


def _write(shard: _Shard) -> None:
    files = pl.read_parquet(shard.part, glob=False)[shard.positions].with_columns(size=_SIZE)
    with ExitStack() as stack:
        writers: dict[str, pq.ParquetWriter] = {}
        for run in _runs(files, _GROUP_BYTES):
            for name, table in _tables(shard, run).items():
                if name not in writers:
                    opened = folder.shard_writer(shard.out, name, shard.split, shard.number, table.schema)
                    writers[name] = stack.enter_context(opened)
                writers[name].write_table(table)


def write(
    snapshot: Snapshot, origins: Mapping[str, Origin], vocabulary: Mapping[str, Words], request: Request, out: Path
) -> None:
    """Which rows a file holds does not depend on the number of workers."""
    shards = sorted(_plan(snapshot, origins, vocabulary, request, out), key=lambda shard: -shard.size_bytes)
    size = sum(shard.size_bytes for shard in shards)
    with progress.bar(f"Writing the datasets of {size / 1e6:,.1f} MB of code", size) as advance:
        done = workers.processes(_write, shards) if size > _SHARD_BYTES else map(_write, shards)
        for shard, _ in zip(shards, done, strict=True):
            advance(shard.size_bytes)
