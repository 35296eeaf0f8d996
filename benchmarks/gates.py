"""The gates in a closed loop, with simulated typists: python -m benchmarks.gates --fit SOURCE... --test SOURCE...

Typists work in the first repositories with no gate, and gates are fitted on their events. Other typists then type
the same passages of the test repositories three times: with no gate, the plain threshold and the fitted gate.
It uses the base model of the current STENO_HOME, and writes only to a home of its own.
"""

import argparse
import json
import os
import tempfile
import time
from collections import namedtuple
from pathlib import Path
from typing import Any

import numpy as np

from stenocode.gates import experiment, fitting
from stenocode.gates.gate import NAME
from stenocode.gates.replay import replay
from stenocode.gates.serving import Gatekeeper
from stenocode.registry import shelf
from stenocode.telemetry import ingest, store


def decision_time(text: str, requests: int = 3000) -> dict[str, float]:
    """Milliseconds for one request's features and both decisions, and for writing its event."""
    keeper, answer = Gatekeeper(simulated_user="timing"), namedtuple("Answer", "text probability")("name(value)", 0.8)
    times = []
    for number in range(requests):
        before = text[: number * 7 % len(text)]
        started = time.perf_counter()
        event = keeper.begin("suggest", before, "", "python", model="timing/1", pause_ms=200)
        event.explored = True  # So that both models run every time.
        if keeper.trigger(event):
            keeper.filter(event, answer, 50)
        keeper.finish(event, "accepted" if number % 3 else "ignored")
        times.append((time.perf_counter() - started) * 1000)
    return {"median_ms": round(float(np.median(times)), 3), "p95_ms": round(float(np.quantile(times, 0.95)), 3)}


def closed_loop(arguments: argparse.Namespace, home: Path) -> dict[str, Any]:
    replay(arguments.fit, len(arguments.fit), arguments.fit_characters, "none", seed=0)
    with store.connect() as db:
        ingest.ingest(db)
    fit = fitting.fit(fitting.Options(arguments.fnr), home / "gate")
    if fit["filter"] is None:
        return fit
    shelf.publish(NAME, 1, home / "gate")  # Measured whatever its status, which is reported.
    for gates in ("none", "threshold", "champion"):
        replay(arguments.test, len(arguments.test), arguments.test_characters, gates, seed=1)
    with store.connect() as db:
        ingest.ingest(db)
        users = [user for user in store.records(db, store.sql("user_totals")) if user["user"].startswith("sim-1-")]
    arms = {name: [user for user in users if user["experiment"] == name] for name in ("none", "threshold", fit["gate"])}
    return {
        "simulated": True,
        "fit": {name: value for name, value in fit.items() if name != "curves"},
        "test_typists": len(arguments.test),
        "generations_with_no_gate": sum(user["generations"] for user in arms["none"]),
        "fitted_against_none": experiment.compare(arms["none"], arms[fit["gate"]], paired=True),
        "threshold_against_none": experiment.compare(arms["none"], arms["threshold"], paired=True),
        "fitted_against_threshold": experiment.compare(arms["threshold"], arms[fit["gate"]], paired=True),
        "decision_time": decision_time(Path(fitting.__file__).read_text(encoding="utf-8")),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--fit", nargs="+", required=True, metavar="SOURCE")
    parser.add_argument("--test", nargs="+", required=True, metavar="SOURCE")
    parser.add_argument("--fit-characters", type=int, default=900, help="for each repository's typist")
    parser.add_argument("--test-characters", type=int, default=450)
    parser.add_argument("--fnr", type=float, default=fitting.Options().false_negative_rate)
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the events")
    arguments = parser.parse_args()
    base = shelf.find()
    with tempfile.TemporaryDirectory() as temporary:
        os.environ["STENO_HOME"] = str(home := arguments.keep or Path(temporary))
        shelf.publish(shelf.BASE, base.name, base)
        print(json.dumps(closed_loop(arguments, home), indent=1))


if __name__ == "__main__":
    main()
