"""From the repositories' shards to one deduplicated, split snapshot. Only one shard's text is in memory at a time."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import polars as pl

from stenocode import layout, storage
from stenocode.corpus import duplicates, families, filters, report, shards, splits, store
from stenocode.corpus.listing import printable
from stenocode.corpus.repositories import Survey
from stenocode.corpus.snapshot import Repository, Snapshot
from stenocode.repos.sources import Skipped

_OUTPUT_BYTES = 16_000_000
_COLUMNS = ("repository", "family", "split", "path", "language", "text", "commit", "licence")
_VERDICT = ("repository", "path", "reason", "detail", "files")
_SKETCH_FILES = 12
_PASSED = pl.col("reason").is_null()


def _scan(paths: Sequence[Path], indices: Sequence[int]) -> pl.LazyFrame:
    """The files' rows in order, each with the number of its file (`part`) and of its repository (`index`)."""
    names = [str(path) for path in paths]
    file = pl.col("file")
    return pl.scan_parquet(names, glob=False, include_file_paths="file").with_columns(
        part=file.replace_strict(names, range(len(names)), return_dtype=pl.Int64),
        index=file.replace_strict(names, indices, return_dtype=pl.Int64),
    )


def _without_duplicates(files: pl.DataFrame, likeness: duplicates.Likeness) -> pl.DataFrame:
    """Of files that are alike keep one: on the training side, not in a fork, nearest the top, first by name."""
    depth = pl.col("path").str.count_matches("/", literal=True)
    ranked = files.filter(_PASSED).sort(pl.col("split") == "test", "is_fork", depth, "repository", "path", "row")["row"]
    keepers = files[likeness.keepers(ranked.to_numpy())].select(
        row=ranked,
        keeper="row",
        keeper_digest="digest",
        keeper_split="split",
        keeper_name=pl.col("repository") + "/" + pl.col("path"),
    )
    loses = _PASSED & (pl.col("row") != pl.col("keeper"))
    kind = pl.when(pl.col("digest") == pl.col("keeper_digest")).then(pl.lit("duplicate"))
    return files.join(keepers, on="row", how="left", maintain_order="left").with_columns(
        reason=pl.when(loses).then(kind.otherwise(pl.lit("near_duplicate"))).otherwise("reason"),
        detail=pl.when(loses).then("of " + pl.col("keeper_name")).otherwise("detail"),
    )


def _overlap(files: pl.DataFrame) -> dict[str, Any]:
    """How much of the test side the training side has too: files before deduplication, and runs of words after."""
    test = files.filter(pl.col("digest").is_not_null(), split="test")
    shingles = files.filter(_PASSED).select("split", "sample").explode("sample").drop_nulls("sample")
    ours, theirs = (shingles.filter(split=split)["sample"].unique() for split in ("test", "train"))
    return {
        "test_files": len(test),
        "test_files_also_in_train": len(test.filter(keeper_split="train")),
        "sampled_test_shingles": len(ours),
        "shingles_also_in_train": int(ours.is_in(theirs.implode()).sum()),
    }


def _write_files(parts: Sequence[Path], kept: pl.DataFrame, folder: Path) -> None:
    layout.make_folder(folder)
    batches = kept.with_columns(batch=(pl.col("size_bytes").cum_sum() // _OUTPUT_BYTES).first().over("part"))
    for number, batch in enumerate(batches.partition_by("batch")):
        tables = []
        for (part,), rows in batch.group_by("part", maintain_order=True):
            texts = pl.read_parquet(parts[part], columns=["text"], glob=False).to_series()
            tables.append(rows.with_columns(texts.gather(rows["position"])).select(_COLUMNS))
        shards.write(pl.concat(tables), folder / f"{number:06}.parquet")


def _unique_ids(surveys: Sequence[Survey]) -> list[str]:
    """Two clones or subfolders of one repository share its id, and then go by their locations."""
    counts = Counter(survey.id for survey in surveys)
    return [survey.id if counts[survey.id] == 1 else survey.source.key for survey in surveys]


def _about(surveys: Sequence[Survey], ids: Sequence[str], places: Sequence[tuple[str, str]]) -> pl.DataFrame:
    return pl.DataFrame(
        [
            (index, id, *place, survey.commit, survey.licence, survey.source.network is not None)
            for index, (survey, id, place) in enumerate(zip(surveys, ids, places, strict=True))
        ],
        schema={"index": pl.Int64}
        | dict.fromkeys(("repository", "family", "split", "commit", "licence"), pl.String)
        | {"is_fork": pl.Boolean},
        orient="row",
    )


@contextmanager
def _unless_done_meanwhile(folder: Path) -> Iterator[None]:
    """Another run of the same sources may write the same snapshot first."""
    try:
        yield
    except OSError:
        if not store.hold_if_there(folder):
            raise


def has_code(survey: Survey) -> bool:
    reasons = (pl.read_parquet(part, columns=["reason"], glob=False).to_series() for part in survey.parts)
    return any(column.null_count() for column in reasons)


def assemble(surveys: Sequence[Survey], skipped: Sequence[Skipped], root: Path) -> Snapshot:
    """At least one of the repositories must have code."""
    parts = [part for survey in surveys for part in survey.parts]
    facts = ("index", "part", "path", "language", "reason", "detail", "digest", "size_bytes", "redactions", "shingles")
    owners = [index for index, survey in enumerate(surveys) for _ in survey.parts]
    files = _scan(parts, owners).select(*facts, "sample").collect()
    files = files.with_columns(row=pl.int_range(pl.len()), position=pl.int_range(pl.len()).over("part"))
    ids = _unique_ids(surveys)
    with duplicates.compared(parts, files) as likeness:
        files = files.with_columns(likeness.clusters())
        related = families.find(surveys, parts, files.filter(_PASSED))
        with store.turn():
            places = splits.assign(surveys, related, root)
        about = _about(surveys, ids, places)
        files = _without_duplicates(files.join(about, on="index", maintain_order="left"), likeness)
    kept = files.filter(_PASSED).drop("sample")
    unread = _scan([survey.unread for survey in surveys], range(len(surveys))).collect().join(about, on="index")
    verdicts = pl.concat([unread.select(_VERDICT), files.with_columns(files=pl.lit(1, pl.Int64)).select(_VERDICT)])

    counts = dict(kept.group_by("index").len().iter_rows())
    sketch = pl.col("digest").sort().head(_SKETCH_FILES).cast(pl.String).str.tail(10)
    sketches = dict(kept.group_by("index").agg(sketch).iter_rows())
    dropped = dict(verdicts.group_by("reason").agg(pl.col("files").sum()).iter_rows())
    sizes = kept.group_by("language").agg(pl.len(), pl.col("size_bytes").sum()).sort("language")
    digest = hashlib.sha256(kept.select("repository", "split", "path", "digest").write_csv().encode()).hexdigest()
    snapshot = Snapshot(
        folder=root,
        digest=digest,
        repositories=[
            Repository(
                printable(s.source.name),
                id,
                s.commit,
                s.licence,
                *place,
                counts.get(index, 0),
                next(iter(s.history), None),
                sketches.get(index, []),
            )
            for index, (s, id, place) in enumerate(zip(surveys, ids, places, strict=True))
        ],
        dropped={reason: dropped[reason] for reason in filters.REASONS if dropped.get(reason)},
        languages={language: {"files": count, "size_bytes": size} for language, count, size in sizes.iter_rows()},
        redactions=int(kept["redactions"].sum()),
        overlap=_overlap(files),
        skipped=list(skipped),
    )
    record = {key: value for key, value in asdict(snapshot).items() if key not in ("folder", "read")}
    inputs = [path.name for survey in surveys for path in (*survey.parts, survey.unread)]
    folder = root / "snapshots" / hashlib.sha256(json.dumps([record, inputs]).encode()).hexdigest()[:16]
    if not store.hold_if_there(folder):
        with _unless_done_meanwhile(folder), storage.atomic(folder) as partial:
            _write_files(parts, kept, partial / "files")
            verdicts.sort("repository", "path", maintain_order=True).write_parquet(partial / "verdicts.parquet")
            roots = {id: printable(survey.source.key) for id, survey in zip(ids, surveys, strict=True)}
            storage.write_json(partial / "roots.json", {"format": store.FORMAT, "roots": roots})
            storage.write_json(partial / "snapshot.json", {"format": store.FORMAT, **record})
            storage.write_text(partial / "report.html", report.page(snapshot, verdicts))
            store.hold(partial)
    return replace(snapshot, folder=folder, read=sum(survey.changed for survey in surveys))
