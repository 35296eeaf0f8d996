"""CSV and Parquet tables with a row per suggestion. Only listed columns are read, so hindsight cannot slip in."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import polars as pl
import pyarrow
import pyarrow.parquet

from stenocode.decoding import decode
from stenocode.errors import StenoError
from stenocode.telemetry.importers import cells, rows

# Our name, its reader, and the other headings that it goes by. The first heading found is used.
COLUMNS: dict[str, tuple[cells.Reader, *tuple[str, ...]]] = {
    "user": (cells.label, "user_id", "programmer_id"),
    "key": (cells.label, "id", "event_id", "completion_id"),
    "seq": (cells.count,),
    "time_ms": (cells.milliseconds, "t_request_ms", "timestamp_ms"),
    "timestamp": (cells.moment, "time"),
    "outcome": (cells.outcome, "accepted"),
    "language": (cells.label,),
    "prefix": (cells.code, "prefix_code", "context"),
    "suffix": (cells.code, "suffix_code"),
    "suggestion": (cells.code, "completion"),
    "probability": (cells.fraction, "confidence"),
    "mean_logprob": (cells.fraction,),
    "alternative_logprob": (cells.fraction, "mean_alt_logprob"),
    "latency_ms": (cells.milliseconds, "since_issued_ms"),
    "pause_ms": (cells.milliseconds,),
    "chars_per_second": (cells.fraction,),
    "caret_offset": (cells.count, "cursor_offset"),
    "inserted_chars": (cells.count, "symbols_completed"),
    **dict.fromkeys(("document_chars", "typed_chars"), (cells.count,)),
    **dict.fromkeys(("suggestion_chars", "suggestion_lines", "suggestion_tokens"), (cells.count,)),
    "is_repeat": (cells.flag,),
    "explicit": (cells.flag, "requested"),
    "simulated": (cells.flag,),
    "arm": (cells.arm,),
    "gate": (cells.label, "experiment"),
}
_IDENTIFYING = ("key", "seq", "time_ms", "timestamp")
_DISTINGUISHING = ("caret_offset", "suggestion_chars", "probability")  # Of two rows that share a time.
_UNIQUE_ID = r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}"
_TITLE_ROWS = 30


def _positions(header: Iterable[str]) -> dict[str, int]:
    """Where each column that we know is."""
    headings = [re.sub(r"[\W_]+", "", heading.lower()) for heading in header]
    found = {}
    for name, column in COLUMNS.items():
        spellings = [spelling.replace("_", "") for spelling in (name, *column[1:])]
        if spelling := next((spelling for spelling in spellings if spelling in headings), None):
            found[name] = headings.index(spelling)
    return found


def _no_outcome(path: Path) -> StenoError:
    return StenoError(
        f"{path} is not a Stenocode, Continue or Tabby log, nor a table with an 'outcome' or 'accepted' column; "
        "see docs/telemetry.md for the columns."
    )


def _parquet(path: Path) -> Iterator[pl.DataFrame]:
    with pyarrow.parquet.ParquetFile(path) as file:
        header = file.schema_arrow.names
        if "outcome" not in (found := _positions(header)):
            raise _no_outcome(path)
        for batch in file.iter_batches(rows.BATCH_ROWS, columns=[header[index] for index in found.values()]):
            yield pl.DataFrame(batch).select(pl.col(header[index]).alias(name) for name, index in found.items())


def _lines(path: Path) -> Iterator[str]:
    with path.open("rb") as file:
        size = -1 if b"\0" in file.peek()[:4] else 1 << 20  # UTF-16 cannot be cut at a line feed's byte.
        while block := file.read(size) + file.readline():
            yield from io.StringIO(decode(block))


def _csv(path: Path, rejected: Counter[str]) -> Iterator[pl.DataFrame]:
    csv.field_size_limit(rows.MOST_LINE_BYTES)
    lines = _lines(path)
    for line in islice(lines, _TITLE_ROWS):
        headers = {separator: next(csv.reader([line], delimiter=separator), []) for separator in ",;\t|"}
        separator = max(headers, key=lambda separator: len(_positions(headers[separator])))
        if "outcome" in (found := _positions(header := headers[separator])) and len(found) > 1:
            break
    else:
        raise _no_outcome(path)
    filled = (row for row in csv.reader(lines, delimiter=separator) if any(map(str.strip, row)) and row != header)
    least = max(found.values()) + 1
    while batch := list(islice(filled, rows.BATCH_ROWS // 2)):
        whole = [row for row in batch if len(row) >= least and not any(row[len(header) :])]
        rejected += Counter({"wrong number of cells": len(batch) - len(whole)})
        texts = {name: [row[index] for row in whole] for name, index in found.items()}
        yield pl.DataFrame(texts, schema=dict.fromkeys(found, pl.String))


def _joined(names: Iterable[str]) -> pl.Expr:
    return pl.concat_str((pl.col(name).cast(pl.String).fill_null("") for name in names), separator=":")


def _recognition(table: pl.DataFrame) -> dict[str, pl.Expr]:
    """What overlap.py knows a row again by."""
    given = [name for name in _IDENTIFYING if name in table]
    identity = given or table.columns
    if "key" not in table and "seq" not in table:
        identity = identity + [name for name in (*_DISTINGUISHING, "suggestion") if name in table]
    # The last two come with the outcome. Empty cells are left out, so that an empty column is the same as none.
    others = [name for name in table.columns if name not in ("row", "user", "outcome", "inserted_chars")]
    named = (f"\0{name}=" + pl.col(name).cast(pl.String) for name in others)
    content = pl.concat_str(pl.lit(""), *named, ignore_nulls=True)
    has_unique_id = pl.col("key").str.contains(_UNIQUE_ID).fill_null(False) if "key" in table else pl.lit(False)
    if "timestamp" in table and given[0] in ("key", "seq"):  # Two logs may share an id, but not in one millisecond.
        has_unique_id |= (pl.col(given[0]).is_not_null() & (pl.col("timestamp") % 1000 != 0)).fill_null(False)
    return {
        "key": _joined(identity),
        "place": pl.coalesce(pl.col(name).cast(pl.String) for name in (*given, "row")),
        "content": pl.when(has_unique_id).then(_joined(given or ["row"])).otherwise(content),
        "has_unique_id": has_unique_id,
    }


def _parsed(raw: pl.DataFrame, first_row: int) -> pl.DataFrame:
    """Typed columns. A cell that cannot be read rejects its row, since a guess would be silent."""
    raw = cells.with_decimal_points(raw, {name: COLUMNS[name][0] for name in raw.columns})
    values = {name: COLUMNS[name][0](raw[name]) for name in raw.columns}
    problems = [
        pl.when(value.is_null() & ~cells.is_blank(raw[name])).then(pl.lit(cells.complaint(name, COLUMNS[name][0])))
        for name, value in values.items()
    ]
    table = pl.DataFrame(values).with_row_index("row", first_row)
    clock = next((name for name in ("time_ms", "timestamp") if name in values), None)
    order = pl.col("seq" if "seq" in values else "row")
    return table.with_columns(
        pl.col("outcome").fill_null("unknown"),
        at_us=((pl.col(clock) * 1000).round() if clock else order).cast(pl.Int64, strict=False),
        problem=pl.coalesce(problems),
        **_recognition(table),
    ).drop("row", "seq", "time_ms", "timestamp", strict=False)


def read(path: Path, rejected: Counter[str]) -> Iterator[pl.DataFrame]:
    with path.open("rb") as file:
        is_parquet = file.read(4) == b"PAR1"
        is_utf8 = is_parquet or all(line.isascii() or "\ufffd" not in line.decode(errors="replace") for line in file)
    count = 0
    try:
        for raw in _parquet(path) if is_parquet else _csv(path, rejected):
            has_legacy_text = not is_utf8 and pl.any_horizontal(pl.all().str.contains(r"[^\x00-\x7f]"))
            yield _parsed(raw, count).hstack(raw.with_columns(has_legacy_text=has_legacy_text)[["has_legacy_text"]])
            count += len(raw)
    except (pyarrow.ArrowException, csv.Error, UnicodeError, pl.exceptions.PolarsError) as error:
        raise StenoError(f"Cannot read {path} ({str(error).splitlines()[0]}); export it again.") from error
