"""The gates in a closed loop on real commits: python -m benchmarks.gates --fit SOURCE... --test SOURCE...

A simulated typist who takes previews and suggestions retypes commits of the first repositories with no gate, and a gate
is fitted on those events as `steno gates fit` does by default. The same lines of the test repositories are then typed
with no gate, with what a new user gets, and with the fitted gate. There are no pauses, so the server does no idle work.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import polars as pl
import psutil

from benchmarks.editors import work
from benchmarks.editors.scripted import Scripted
from benchmarks.editors.typist import Typist
from stenocode.bundles import local_models
from stenocode.engine import user_habits
from stenocode.engine.engine import Candidate
from stenocode.evaluation import keys
from stenocode.gates.gate import NAME
from stenocode.gates.gatekeeper import Gatekeeper
from stenocode.server.client import Editor
from stenocode.telemetry import ingest, store
from stenocode.telemetry.events import ACCEPTED, SHOWN
from stenocode.text_tables import columns
from stenocode.training.gates import fitting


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


def _typed(projects: list[work.Project], gates: str, user: str) -> tuple[pl.DataFrame, float, int]:
    """The lines with their keys, the server's CPU seconds, and the offers that were shown and not taken."""
    frames, seconds = [], 0.0
    for number, project in enumerate(projects):
        with Editor(project.repo, {"simulatedUser": f"{user}-{number}", "gates": gates}) as editor:
            editor.open(project.repo / project.lines[0][0].path).complete()  # The model's loading does not count.
            process = psutil.Process(editor.server.process.pid)
            seconds -= sum(process.cpu_times()[:2])
            frames.append(Typist(Scripted(editor)).retype_all(project))
            seconds += sum(process.cpu_times()[:2])
    user_habits.clear()
    with store.connect() as db:
        ingest.ingest(db)
        outcomes = db.execute("SELECT outcome FROM events WHERE kind = 'suggest' AND starts_with(\"user\", ?)", [user])
        return (
            pl.concat(frames),
            seconds,
            sum(each in SHOWN and each not in ACCEPTED for (each,) in outcomes.fetchall()),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--fit", nargs="+", required=True, metavar="SOURCE")
    parser.add_argument("--test", nargs="+", required=True, metavar="SOURCE")
    parser.add_argument("--commits", type=int, default=40)
    parser.add_argument("--fit-lines", type=int, default=250)
    parser.add_argument("--test-lines", type=int, default=125)
    arguments = parser.parse_args()
    with work.new_home() as folder:
        _typed(list(work.projects(arguments.fit, arguments.commits, arguments.fit_lines, folder)), "none", "fit")
        fit = fitting.fit(fitting.Options(hybrid=False), folder / "gate")  # Before any test event exists.
        print(fit["message"], {stage: fit[stage] and fit[stage]["auc"] for stage in ("trigger", "filter")}, flush=True)
        if fit["filter"] is None:
            return
        projects = list(work.projects(arguments.test, arguments.commits, arguments.test_lines, folder))
        arms = {"None": _typed(projects, "none", "none"), "A new user's": _typed(projects, "champion", "new")}
        local_models.publish(NAME, 1, folder / "gate")  # Measured whatever its status.
        arms["Fitted"] = _typed(projects, "champion", "team")
        table: list[tuple[object, ...]] = [
            ("GATE, SIMULATED", "LINES", "KEYS SAVED", "CHANGE", "UNWANTED", "CPU SECONDS")
        ]
        for name, (typed, seconds, unwanted) in arms.items():
            shares = map(work.share, (keys.saved(typed)["keys_saved"], keys.gain(arms["None"][0], typed)))
            table.append((name, len(typed), *shares, unwanted, round(seconds)))
        print(columns(table))
        print(decision_time(Path(fitting.__file__).read_text(encoding="utf-8")))


if __name__ == "__main__":
    main()
