"""Tabby's event files, in which a completion, its views and their outcomes are separate lines, perhaps days apart."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from stenocode.telemetry.importers import rows

_REACTIONS = ("view", "select", "dismiss")
_UNANSWERED_US = 10_000_000  # When a view with no logged end is taken to be over.


@dataclass(slots=True)
class _View:
    choice: object
    name: object
    at_us: int
    ended_us: int
    outcome: str = "ignored"  # Clients also send `dismiss` when the person just types on, so it is no explicit cancel.


def recognizes(record: dict[str, Any]) -> bool:
    return "ts" in record and isinstance(record.get("event"), dict)


def _events(paths: list[Path], rejected: Counter[str]) -> Iterator[tuple[str, int, dict[str, Any]]]:
    """The kind, time and fields of each line that is about a completion."""
    for path in paths:
        for record in rows.json_lines(path, rejected):
            kind, body = next(iter(record["event"].items()), ("", None)) if recognizes(record) else ("", None)
            if kind not in ("completion", *_REACTIONS) or not isinstance(body, dict):
                rejected["not about a code completion"] += 1
            elif not isinstance(record["ts"], int) or not 0 <= record["ts"] < 1e14:
                rejected["no valid time"] += 1
            elif not isinstance(body.get("completion_id"), str):
                rejected["no user or event id"] += 1
            else:
                yield kind, record["ts"] * 1000, body | {"user": record.get("user") or body.get("user")}


def _views(paths: list[Path], rejected: Counter[str]) -> dict[str, list[_View]]:
    reactions = [event for event in _events(paths, rejected) if event[0] in _REACTIONS]
    views: dict[str, list[_View]] = defaultdict(list)
    for kind, at_us, body in sorted(reactions, key=lambda event: (event[1], _REACTIONS.index(event[0]))):
        seen, choice, name = views[body["completion_id"]], body.get("choice_index", 0), body.get("view_id")
        view = next((old for old in reversed(seen) if old.choice == choice and name in (None, old.name)), None)
        if view is None or (kind == "view" and name is None and view.at_us != at_us):
            seen.append(view := _View(choice, name, at_us, at_us + _UNANSWERED_US))
        if kind == "select" and view.outcome != "accepted":
            view.outcome = "partly_accepted" if body.get("kind") == "line" else "accepted"
        if kind != "view":
            view.ended_us = at_us
    return views


def _choice(body: dict[str, Any], index: object) -> str | None:
    choices = body["choices"] if isinstance(body.get("choices"), list) else []
    return next((rows.text(c.get("text")) for c in choices if isinstance(c, dict) and c.get("index") == index), None)


def _rows(paths: list[Path], rejected: Counter[str]) -> Iterator[dict[str, Any]]:
    views = _views(paths, rejected)
    orphans = set(views)
    # A second pass, so that the prompts, which are most of a log, are never all in memory.
    for kind, at_us, body in _events(paths, Counter()):
        if kind != "completion":
            continue
        orphans.discard(name := body["completion_id"])
        segments = body["segments"] if isinstance(body.get("segments"), dict) else {}
        # With no view it was not shown, or its client sends no events. That is no rejection.
        for number, view in enumerate(views.get(name) or [_View(0, None, at_us, at_us, "unknown")]):
            suggestion = _choice(body, view.choice)
            first_line = (suggestion or "").lstrip("\r\n").partition("\n")[0]
            began_us = view.at_us if number else min(at_us, view.at_us)
            yield {
                "key": rows.text(f"{name}:{view.at_us if number else 0}"),
                "user": rows.text(body["user"]),
                "at_us": began_us,
                "ended_us": view.ended_us,
                "language": rows.text(body.get("language")),
                **rows.surroundings(segments),
                "suggestion": suggestion,
                "is_repeat": number > 0,
                "outcome": view.outcome,
                "inserted_chars": len(first_line) if view.outcome == "partly_accepted" else None,
            }
    if orphans:
        rejected["its completion is in a file that was not imported with it"] += sum(len(views[n]) for n in orphans)


def read(paths: list[Path], rejected: Counter[str]) -> Iterator[pl.DataFrame]:
    return rows.frames(_rows(paths, rejected))
