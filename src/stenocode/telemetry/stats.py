"""What the models have done for a person."""

import time
from collections import Counter
from typing import Any

from stenocode.telemetry import consent, ingest, retention, store

_COUNTS = ("requests", "shown", "accepted", "typed_chars", "inserted_chars", "keystrokes_saved")


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def _summary(db: store.Database, user: str | None, simulated: bool, since_us: int) -> dict[str, Any]:
    rows = retention.totals(db, {"user": user, "simulated": simulated, "since_us": since_us})
    total = {name: sum(row[name] for row in rows) for name in _COUNTS}
    kinds = {
        row["kind"]: {name: row[name] for name in _COUNTS if name != "typed_chars"}
        | {"accept_rate": _share(row["accepted"], row["shown"])}
        for row in sorted(rows, key=lambda row: row["kind"])
        if row["kind"] != "typing"
    }
    repairs = Counter(sorted(filter(None, (label for row in rows for label in row["repaired"] or ()))))
    return {
        "keystrokes_saved": total["keystrokes_saved"],
        "typed_chars": total["typed_chars"],
        "inserted_chars": total["inserted_chars"],
        "rocc": _share(total["inserted_chars"], total["typed_chars"] + total["inserted_chars"]),
        "accept_rate": kinds.get("suggest", {}).get("accept_rate"),
        "kinds": kinds,
        "most_repaired": [{"abbreviation": label, "repairs": count} for label, count in repairs.most_common(10)],
    }


def stats(days: float | None = None, everyone: bool = False) -> dict[str, Any]:
    """This person's figures, or with `everyone` the pool's. The replay typist's are kept apart, under `simulated`."""
    since_us = int(max(0, time.time() - days * 86_400) * 1e6) if days else 0
    with store.connect() as db:
        ingest.ingest(db)
        simulated = _summary(db, None, True, since_us)
        real = _summary(db, None if everyone else consent.user_id(), False, since_us)
    return real | {"simulated": simulated if simulated["kinds"] else None}
