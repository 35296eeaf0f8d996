"""Requests and answers as plain data, for the commands and the MLflow model."""

from collections.abc import Mapping
from typing import Any

from stenocode.engine import request_rows
from stenocode.engine.engine import Candidate, Engine
from stenocode.errors import StenoError

FIELDS = ("task", "language", "line", "before", "after", "mode", "k", "lines", "path")


def _count(k: Any) -> Any:
    """A column with gaps holds 2 as 2.0, and a column read as text holds "2"."""
    whole = k.is_integer() if isinstance(k, float) else isinstance(k, str) and k.isdecimal() and len(k) < 10
    return int(k) if whole else k


def _plain(candidate: Candidate, with_doubts: bool) -> dict[str, Any]:
    doubts = [
        {"start": each.start, "end": each.end, "text": each.text, "alternatives": list(each.alternatives)}
        for each in candidate.doubts
    ]
    return {"text": candidate.text, "probability": candidate.probability} | ({"doubts": doubts} if with_doubts else {})


def respond(engine: Engine, row: Mapping[str, Any]) -> list[dict[str, Any]]:
    given = request_rows.fields(row, FIELDS)
    language, before, after = given.get("language", "python"), given.get("before", ""), given.get("after", "")
    counts = {name: _count(given[name]) for name in ("k", "lines") if name in given}
    k, path = counts.get("k"), given.get("path")
    match task := given.get("task"):
        case "expand" | "preview" if "line" not in given:
            raise StenoError(f"A row to {task} has no `line`; give the line as it was typed.")
        case "complete" | "suggest" if given.get("line"):
            raise StenoError(f"A row to {task} has a `line`; put the code up to the cursor in `before`.")
        case "expand":
            mode = given.get("mode", "letters")
            found = engine.expand(given["line"], language, before, after, mode, 3 if k is None else k, path)
        case "preview":
            found = list(filter(None, [engine.preview(given["line"], language, before, after, path)]))
        case "complete":
            found = engine.complete(before, language, after, 5 if k is None else k, path)
        case "suggest":
            found = list(
                filter(None, [engine.suggest(before, language, after, lines=counts.get("lines", 1), path=path)])
            )
        case _:
            raise StenoError(f"`task` is {task!r}; choose expand, preview, complete or suggest.")
    return [_plain(candidate, with_doubts=task in ("expand", "preview")) for candidate in found]
