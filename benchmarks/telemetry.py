"""Ingest and feature speed on synthetic events: python -m benchmarks.telemetry [--events N] [--peer]."""

import argparse
import json
import os
import random
import resource
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from stenocode.telemetry import consent, events, ingest, store
from stenocode.telemetry.events import Event
from stenocode.training.gates import dataset

_SESSION_EVENTS = 20_000
_TEMPLATES = 5
_PLACEHOLDER = "SESSION00000"


def _session(seed: int, count: int) -> bytes:
    """One editor's file, as the real writer encodes it. Half of the requests show a suggestion."""
    chance, lines, now = random.Random(seed), [], 1_800_000_000_000_000
    classes = ("name", "keyword", "open", "close", "member", "assign", "nothing")
    for seq in range(1, count + 1):
        now += chance.randrange(100_000, 3_000_000)
        event = Event("suggest", chance.choice(("python", "java", "javascript", "r")), model="steno-base/3", seq=seq)
        event.user, event.session, event.gate = f"user{seed:08}", _PLACEHOLDER, "threshold"
        event.at_us, event.ended_us = now, now + chance.randrange(1000, 2_000_000)
        event.chars_per_second, event.pause_ms = round(chance.uniform(0, 8), 1), chance.randrange(200, 3000)
        event.last_action, event.previous_action, event.recent_deletes, event.typed_chars = "type", "type", 0, 2
        event.scope, event.follows = chance.choice(("top", "block", "call", "string")), "nothing"
        event.previous_token, event.line_above, event.suggestion_start, event.suggestion_end = chance.choices(
            classes, k=4
        )
        event.line_chars, event.indent_chars, event.word_chars = (chance.randrange(most) for most in (80, 16, 9))
        event.caret_offset = chance.randrange(20_000)
        event.document_chars = event.caret_offset + chance.randrange(9000)
        event.generated, event.explore_probability, event.prior_shown, event.prior_accepted = True, 0.03, 700, 210
        event.latency_ms, event.probability = round(chance.uniform(20, 150), 1), round(chance.random() ** 2, 5)
        event.suggestion_chars, event.suggestion_tokens = chance.randrange(1, 60), chance.randrange(1, 12)
        event.suggestion_lines = 1
        if event.probability < 0.25:
            event.outcome, event.gated_by, event.stopped_by = "hidden", "filter", "filter"
        elif chance.random() < event.probability:
            event.outcome, event.inserted_chars = "accepted", event.suggestion_chars
        else:
            event.outcome = chance.choice(("ignored", "typed_through", "cancelled"))
        lines.append(events.encode(event))
    return b"".join(lines)


def write_events(count: int) -> int:
    """Five distinct sessions, repeated under new session ids. Returns the bytes written."""
    events.folder().mkdir(parents=True)
    templates = [_session(seed, min(count, _SESSION_EVENTS)) for seed in range(_TEMPLATES)]
    return sum(
        (events.folder() / f"{number}.jsonl").write_bytes(
            templates[number % _TEMPLATES].replace(_PLACEHOLDER.encode(), consent.random_id().encode())
        )
        for number in range(max(1, count // _SESSION_EVENTS))
    )


def measure() -> dict[str, Any]:
    started = time.perf_counter()
    with store.connect() as db:
        added = ingest.read_new(db).added
        ingested = time.perf_counter()
        rows = sum(len(batch) for batch in dataset.features(db, store.OWN_TOOL, simulated=False))
        featured = time.perf_counter()
        ingest.read_new(db)
        again = time.perf_counter()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {
        "events": added,
        "feature_rows": rows,
        "ingest_s": round(ingested - started, 2),
        "features_s": round(featured - ingested, 2),
        "total_s": round(featured - started, 2),
        "ingest_again_s": round(again - featured, 3),
        "peak_memory_gb": round(peak / 1e9, 2),
        "database_gb": round((consent.folder() / "events.duckdb").stat().st_size / 1e9, 3),
    }


def peer() -> float:
    """Seconds for pandas to read the same files, drop duplicates and store Parquet. It checks nothing."""
    import pandas

    started = time.perf_counter()
    table = pandas.concat(pandas.read_json(path, lines=True) for path in events.folder().glob("*.jsonl"))
    table.drop_duplicates(["session", "seq"]).to_parquet(consent.folder() / "peer.parquet")
    return round(time.perf_counter() - started, 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=1_000_000, help="each takes 0.8 kB of temporary disk space")
    parser.add_argument("--peer", action="store_true", help="time pandas too, which holds every event in memory")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ["STENO_HOME"] = str(Path(home))
        size = write_events(arguments.events)
        result = {"synthetic": True, "files_gb": round(size / 1e9, 2)} | measure()
        print(json.dumps(result | ({"pandas_ingest_s": peer()} if arguments.peer else {}), indent=1))


if __name__ == "__main__":
    main()
