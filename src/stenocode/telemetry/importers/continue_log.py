"""Continue's autocomplete.jsonl. It logs only suggestions that were shown, with no score and no position."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import polars as pl

from stenocode.telemetry.importers import rows

_WAIT_US = 10_000_000  # Continue settles a rejection after 10 s and logs no time for an acceptance: assume the latest.


def _unwrapped(record: dict[str, Any]) -> dict[str, Any]:
    """An HTTP destination gets the event inside a wrapper."""
    data = record.get("data")
    return {"eventName": record.get("name"), **data} if isinstance(data, dict) else record


def recognizes(record: dict[str, Any]) -> bool:
    event = _unwrapped(record)
    return event.get("eventName") in (None, "autocomplete") and any(k in event for k in ("completionId", "cacheHit"))


def _time_us(stamp: Any, position: int) -> int:
    if stamp is None:  # Logs from before November 2024 have only their order.
        return position
    if isinstance(stamp, str) and not stamp.isdecimal():
        moment = datetime.fromisoformat(stamp)
        stamp = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1000
    if not 0 <= float(stamp) < 1e14:
        raise ValueError(stamp)
    return round(float(stamp)) * 1000


def _rows(path: Path, rejected: Counter[str]) -> Iterator[dict[str, Any]]:
    seen: defaultdict[str, dict[int, int]] = defaultdict(dict)
    for position, record in enumerate(rows.json_lines(path, rejected)):
        event = _unwrapped(record)
        if not recognizes(record):
            rejected["not an autocomplete event"] += 1
            continue
        try:
            at_us = _time_us(event.get("timestamp"), position)
        except (ValueError, TypeError, OverflowError):
            rejected["no valid time"] += 1
            continue
        accepted, latency = event.get("accepted"), event.get("time")
        name = rows.text(event.get("completionId"))
        key = name or hashlib.sha256(json.dumps(event, sort_keys=True).encode()).hexdigest()
        # An id may come again at another time, and lines with neither may be the same. Each is an event of its own.
        number = seen[key].setdefault(at_us, len(seen[key]))
        yield {
            "key": f"{key}#{number}" if number else key,
            "user": rows.text(event.get("uniqueId")),  # Never `userId`: Continue fills that with an access token.
            "at_us": at_us,
            "ended_us": at_us + _WAIT_US,
            "language": rows.language_of(rows.text(event.get("filepath"))),
            **rows.surroundings(event),
            "suggestion": rows.text(event.get("completion")),
            "latency_ms": float(latency) if isinstance(latency, int | float) and 0 <= latency < 1e9 else None,
            "is_repeat": event.get("cacheHit") is True,
            "outcome": "accepted" if accepted is True else "ignored" if accepted is False else "unknown",
        }


def read(paths: list[Path], rejected: Counter[str]) -> Iterator[pl.DataFrame]:
    return rows.frames(row for path in paths for row in _rows(path, rejected))
