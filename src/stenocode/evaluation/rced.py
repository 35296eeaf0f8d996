"""Reading the R paper's evaluation events (RCED), which are JSON Lines."""

import json
from pathlib import Path

import polars as pl

from stenocode.datasets.cases import SCHEMA
from stenocode.datasets.code_lines import RCED_LANGUAGE
from stenocode.decoding import decode
from stenocode.engine.engine import MAX_FILE_CHARS
from stenocode.errors import StenoError

SUFFIXES = (".jsonl", ".json", ".ndjson")
METHOD = "These are RCED events, counted as they come. Nothing checks whether the model learned from their files."
_FIELDS = ("before_cursor", "after_cursor_token", "group")
_MOST_BYTES = 2 * 1024**3


def is_events(source: str) -> bool:
    return source.lower().endswith(SUFFIXES) and Path(source).is_file()


def _case(line: str, where: str) -> tuple[str, ...]:
    try:
        event = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise StenoError(f"{where} is not JSON; give RCED's events, one object per line.") from error
    for field in _FIELDS:
        if not isinstance(event, dict) or not isinstance(event.get(field), str):
            raise StenoError(f"{where} has no text in {field!r}; give RCED's events, one object per line.")
    before, truth, group = (event[field] for field in _FIELDS)
    if len(before) > MAX_FILE_CHARS:
        raise StenoError(f"{where} has more than {MAX_FILE_CHARS:,} characters of code; leave that event out.")
    lengths = range(len(truth), 0, -1) if str(event.get("prefix")).lower() == "prefix" else ()
    typed = next((truth[:length] for length in lengths if before.endswith(truth[:length])), "")
    return (
        "rced",
        str(event.get("url", where)),
        RCED_LANGUAGE,
        "complete",
        group,
        before.removesuffix(typed),
        typed,
        truth,
        "",
    )


def read(path: Path) -> pl.DataFrame:
    if path.stat().st_size > _MOST_BYTES:
        raise StenoError(f"{path} is over 2 GiB; split it into smaller files.")
    lines = enumerate(decode(path.read_bytes()).split("\n"), 1)
    cases = [_case(line, f"Line {number} of {path}") for number, line in lines if line.strip()]
    if not cases:
        raise StenoError(f"{path} has no events; give RCED's events, one object per line.")
    return pl.DataFrame(cases, schema=SCHEMA, orient="row")
