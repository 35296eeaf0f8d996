"""The gates in a closed loop, with simulated typists: python -m benchmarks.gates --fit SOURCE... --test SOURCE...

Typists work in the first repositories with no gate, and gates are fitted on their events. Other typists then type
the same passages of the test repositories with no gate, the plain threshold and each fitted gate.
It uses the base model of the current STENO_HOME, and writes only to a home of its own.
"""

import argparse
import json
import os
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from stenocode.bundles import local_models, naming
from stenocode.engine.engine import Candidate
from stenocode.experiments.replay import replay
from stenocode.gates.gate import NAME
from stenocode.gates.gatekeeper import Gatekeeper
from stenocode.telemetry import ingest, store
from stenocode.training.gates import ab_tests, fitting


def decision_time(text: str, requests: int = 3000) -> dict[str, float]:
    """Milliseconds for one request's features and both decisions, and for writing its event."""
    keeper, answer = Gatekeeper(simulated_user="timing"), Candidate("name(value)", 0.8)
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


def _typed(arguments: argparse.Namespace, gates: str, name: str) -> list[dict[str, Any]]:
    """Each test typist's totals under one gate."""
    replay(arguments.test, len(arguments.test), arguments.test_characters, gates, seed=1)
    with store.connect() as db:
        ingest.ingest(db)
        users = store.records(db, store.sql("user_totals"))
    return [user for user in users if user["user"].startswith("sim-1-") and user["experiment"] == name]


def closed_loop(arguments: argparse.Namespace, home: Path) -> dict[str, Any]:
    replay(arguments.fit, len(arguments.fit), arguments.fit_characters, "none", seed=0)
    with store.connect() as db:
        ingest.ingest(db)
    # Every gate is fitted before any test event exists.
    fits = [fitting.fit(fitting.Options(rate), home / f"gate-{rate}") for rate in arguments.fnr]
    if fits[0]["filter"] is None:
        return fits[0]
    none, threshold = (_typed(arguments, gates, gates) for gates in ("none", "threshold"))
    fitted = {}
    for version, (rate, fit) in enumerate(zip(arguments.fnr, fits, strict=True), 1):
        local_models.publish(NAME, version, home / f"gate-{rate}")  # Measured whatever its status, which is reported.
        users = _typed(arguments, "champion", fit["gate"])
        fitted[rate] = {
            "against_none": ab_tests.compare(none, users, paired=True),
            "against_threshold": ab_tests.compare(threshold, users, paired=True),
            "fit": {name: value for name, value in fit.items() if name != "curves"},
        }
    return {
        "simulated": True,
        "totals_with_no_gate": {name: sum(user[name] for user in none) for name in ab_tests.TOTALS},
        "threshold_against_none": ab_tests.compare(none, threshold, paired=True),
        "fitted": fitted,
        "decision_time": decision_time(Path(fitting.__file__).read_text(encoding="utf-8")),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--fit", nargs="+", required=True, metavar="SOURCE")
    parser.add_argument("--test", nargs="+", required=True, metavar="SOURCE")
    parser.add_argument("--fit-characters", type=int, default=2700, help="for each repository's typist")
    parser.add_argument("--test-characters", type=int, default=1200)
    parser.add_argument("--fnr", type=float, nargs="+", default=[0.1, 0.3], help="a gate is fitted for each")
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the events")
    arguments = parser.parse_args()
    base = local_models.find()
    with tempfile.TemporaryDirectory() as temporary:
        os.environ["STENO_HOME"] = str(home := arguments.keep or Path(temporary))
        local_models.publish(naming.BASE, base.name, base)
        print(json.dumps(closed_loop(arguments, home), indent=1))


if __name__ == "__main__":
    main()
