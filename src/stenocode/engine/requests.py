"""Requests and answers as plain data, for the commands and the MLflow model."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from stenocode.engine.engine import Engine
from stenocode.errors import StenoError


def respond(engine: Engine, row: Mapping[str, Any]) -> list[dict[str, Any]]:
    if not isinstance(row, Mapping):
        raise StenoError(f"A row is a {type(row).__name__}; pass rows with `task` and `language` fields.")
    # A data frame gives None or NaN for a field that a row lacks, and NaN is not equal to itself.
    given = {key: value for key, value in row.items() if value is not None and value == value}
    language, before, after = given.get("language", "python"), given.get("before", ""), given.get("after", "")
    count = {"k": int(given["k"])} if "k" in given else {}
    match given.get("task"):
        case "expand":
            found = engine.expand(given.get("line", ""), language, before, after, given.get("mode", "letters"), **count)
        case "complete":
            found = engine.complete(before, language, after, **count)
        case "suggest":
            found = [suggestion] if (suggestion := engine.suggest(before, language, after)) else []
        case other:
            raise StenoError(f"{other!r} is not a task; choose expand, complete or suggest.")
    return [asdict(candidate) for candidate in found]
