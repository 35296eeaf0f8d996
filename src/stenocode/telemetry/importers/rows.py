"""What every reader shares: rows that still hold code and names go in, and events without them come out."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from stenocode.languages import BY_ALIAS, BY_EXTENSION
from stenocode.telemetry import consent, events, shapes, store
from stenocode.telemetry.events import Event

BATCH_ROWS = 100_000
MOST_LINE_BYTES = 16 << 20
TEXTS = ("key", "user", "language", "outcome", "prefix", "suffix", "suggestion", "problem")
_DIGESTS = {"key": "seq", "place": "table_place", "content": "table_content"}
_CARET = ("scope", "previous_token", "line_above", "line_chars", "indent_chars", "word_chars")
_SUGGESTION = ("suggestion_start", "suggestion_end", "suggestion_chars", "suggestion_tokens", "suggestion_lines")
_LANGUAGE_IDS = {alias: each.name for alias, each in BY_ALIAS.items()} | {"py": "python", "rmd": "r", "c++": "cpp"}


def json_lines(path: Path, rejected: Counter[str]) -> Iterator[dict[str, Any]]:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        while line := file.readline(MOST_LINE_BYTES):
            if not line.strip():
                continue
            try:
                record = json.loads(line)
            except (ValueError, RecursionError):
                record = None
            if isinstance(record, dict):
                yield record
            else:
                rejected["not a complete JSON object"] += 1


def text(value: object) -> str | None:
    """A JSON value if it is a string. Editors cut text at UTF-16 offsets, which can leave half of an emoji."""
    return value.encode(errors="replace").decode() if isinstance(value, str) else None


def language_of(path: str | None) -> str | None:
    suffix = Path((path or "").replace("\\", "/")).suffix.lower()
    return BY_EXTENSION[suffix].name if suffix in BY_EXTENSION else suffix[1:] or None


def surroundings(record: dict[str, Any]) -> dict[str, str | None]:
    """A record's `prefix` and `suffix`, cut to what is used."""
    prefix, suffix = text(record.get("prefix")), text(record.get("suffix"))
    return {"prefix": prefix and prefix[-events.SCANNED_CHARS :], "suffix": suffix and suffix[: shapes.REACH]}


def frames(rows: Iterator[dict[str, Any]]) -> Iterator[pl.DataFrame]:
    while batch := list(islice(rows, BATCH_ROWS // 5)):
        yield pl.DataFrame(batch, infer_schema_length=None)


def _describe(
    rows: pl.DataFrame, column: str, names: Sequence[str], fill: Callable[[Event, str], None]
) -> pl.DataFrame:
    """Add the shape of a text column, worked out once for each distinct text. What the log itself says is kept."""
    distinct = rows.select("language", column).drop_nulls(column).unique()
    if distinct.is_empty():
        return rows
    described = []
    for language, value in distinct.iter_rows():
        fill(event := Event("suggest", language), value)
        described.append([getattr(event, name) for name in names])
    shaped = distinct.hstack(pl.DataFrame(described, schema=list(names), orient="row", infer_schema_length=None))
    joined = rows.join(shaped, on=["language", column], how="left", nulls_equal=True, suffix="_derived")
    logged = [name for name in names if name in rows.columns]
    return joined.with_columns(pl.coalesce(name, f"{name}_derived") for name in logged).drop("^.*_derived$")


def _mapped(rows: pl.DataFrame, column: str, function: Callable[[str], str]) -> pl.Expr:
    mapping = {value: function(value) for value in rows[column].drop_nulls().unique()}
    return pl.col(column).replace_strict(mapping, default=None, return_dtype=pl.String)


def _anonymous(tool: str, rows: pl.DataFrame) -> pl.DataFrame:
    """Shapes in place of code, and digests in place of names."""
    rows = rows.with_columns((pl.col(n) if n in rows.columns else pl.lit(None)).cast(pl.String).alias(n) for n in TEXTS)
    language = pl.col("language").str.strip_chars().str.to_lowercase().replace(_LANGUAGE_IDS)
    rows = rows.with_columns(
        pl.col("user").fill_null(""),
        pl.when(language.str.contains(r"^[a-z0-9+#_-]{1,20}$")).then(language).alias("language"),
        near=pl.col("prefix").str.tail(shapes.REACH),
        rest=pl.col("suffix").str.head(shapes.REACH),
    )
    rows = _describe(rows, "near", _CARET, lambda event, near: shapes.describe_caret(event, near, None))
    rows = _describe(rows, "rest", ["follows"], lambda event, rest: shapes.describe_caret(event, "", rest))
    rows = _describe(rows, "suggestion", _SUGGESTION, shapes.describe_suggestion)
    # Logs name people by e-mail address. With our random id mixed in, a digest cannot be checked against a guess.
    salt = f"{consent.user_id()}:{tool}:"
    user = _mapped(rows, "user", lambda name: hashlib.sha256((salt + name).encode()).hexdigest()[:12])
    if consent.current().context:
        kept = {"context": "prefix", "suggestion": "suggestion"}
        rows = rows.with_columns(_mapped(rows, old, events.kept_text).alias(new) for new, old in kept.items())
    else:
        rows = rows.drop("suggestion")
    defaults = {
        "ended_us": pl.col("at_us"),
        "generated": pl.col("outcome") != "not_generated",
        "inserted_chars": pl.when(pl.col("outcome") == "accepted").then(
            pl.col("suggestion_chars") if "suggestion_chars" in rows.columns else None
        ),
    }
    rows = rows.with_columns(
        (pl.coalesce(name, value) if name in rows.columns else value).alias(name) for name, value in defaults.items()
    )
    rows = rows.with_columns(user=user, session=user, tool=pl.lit(tool), kind=pl.lit("suggest"), v=events.FORMAT)
    return rows.drop("prefix", "suffix", "near", "rest")


def queries(db: store.Database, tool: str, batches: Iterator[pl.DataFrame]) -> Iterator[tuple[str, None]]:
    """For `store.load`, from rows with `at_us`, any of TEXTS, and other columns. `key` identifies a user's row."""
    for batch in batches:
        db.register("imported", _anonymous(tool, batch).to_arrow())
        texts = [name for name in _DIGESTS if name in batch]
        digests = [f"(md5_number_lower({name}) >> 1)::BIGINT AS {_DIGESTS[name]}" for name in texts]
        yield f"SELECT * EXCLUDE ({', '.join(texts)}), {', '.join(digests)} FROM imported", None
        db.unregister("imported")
