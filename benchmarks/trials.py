"""The flows that `benchmarks.faults` breaks: how each gets new work, runs, and is checked. All data is made up.

Runs are forked from a process that has done the imports, so that a fault lands in the flow and not before it.
"""

import gc
import multiprocessing
import os
import sqlite3
import sys
import traceback
from collections.abc import Callable
from contextlib import closing
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

import polars as pl

import stenocode
from stenocode import StenoError, settings
from stenocode.bundles import bundle_files, local_models, naming
from stenocode.corpus.snapshot import Snapshot
from stenocode.datasets.cases import Sample
from stenocode.engine.engine import Engine
from stenocode.flows.corpus import corpus
from stenocode.flows.gates import gates
from stenocode.flows.personalize import personalize
from stenocode.flows.refresh import refresh_all
from stenocode.flows.telemetry import telemetry
from stenocode.flows.train import train
from stenocode.gates.gate import Gate
from stenocode.registry import artifacts, tracking, versions
from stenocode.release import base, comparison, personal
from stenocode.release.base import Options
from stenocode.service import flow_runner
from stenocode.telemetry import events, store
from stenocode.training.backbone.recipe import Recipe
from stenocode.training.gates.fitting import Options as GateOptions
from tests import projects
from tests.gates import world

_FORKS = multiprocessing.get_context("forkserver")
_STORES = [f"mlflow.store.{part}.sqlalchemy_store" for part in ("tracking", "model_registry")]
_FORKS.set_forkserver_preload(
    [
        __name__,
        "benchmarks.servers",
        "catboost",
        "mlflow.pyfunc",
        "alembic.script",
        "prefect.flow_engine",
        "prefect.task_engine",
        "prefect.deployments",
        "prefect.automations",
        *_STORES,
    ]
)


def word(number: int) -> str:
    return "quokka_" + "".join(chr(ord("a") + int(digit)) for digit in f"{number:03}")


def change(flow: str, work: Path, number: int) -> None:
    """Give the flow something new."""
    if flow in ("telemetry", "gates"):
        return wait(start(world.work, work, number, 50 if events.folder().exists() else 600))
    folder = projects.write_made_up(work / flow, ["py"], 11, seed=number)
    (folder / "new.py").write_text(f"def {word(number)}(amount):\n    return {word(number)}(amount - 1)\n")


def run(flow: str, work: Path) -> None:
    # Measuring writes nothing, so less of it puts more of the faults where files and databases change.
    few = Sample(10, 24, 2, ("letters",))
    for module in (base, personal):
        vars(module).update(_SAMPLE=few, _TIMED=4)
    vars(comparison).update(_BASE_SAMPLE=few)
    source = str(work / flow)
    if flow == "train":
        flow_runner.run(train, [source], None, Recipe(os.environ["WEIGHTS"]), Options(effort=4))
    else:
        calls: dict[str, tuple[Any, ...]] = {"corpus": (corpus, [source]), "personalize": (personalize, source)}
        flow_runner.run(*(calls | {"telemetry": (telemetry,), "gates": (gates, GateOptions(hybrid=False))})[flow])


def queue(sources: list[str]) -> None:
    rows = flow_runner.run(refresh_all, sources)
    assert [row["source"] for row in rows if row["status"] != "promoted"] == sources[:1], rows
    assert all(local_models.current(local_models.name_for(source)) for source in sources[1:])


def adopt(bundle: Path) -> None:
    versions.promote(naming.BASE, versions.register(naming.BASE, bundle), bundle)


def check_whole(registry: bool = True) -> None:
    """Every champion loads, and every store opens with all its files."""
    home = settings.home()
    for name in local_models.names():
        assert (folder := local_models.current(name)) and bundle_files.is_whole(folder), name
        if name == naming.GATES:
            Gate.load(folder)
        else:
            assert Engine(folder).complete("total = 1\nx = to"), name
    if registry:
        with tracking.registry() as client:
            for name in tracking.aliases():
                for version in [*tracking.versions_of(name)[-2:], *filter(None, [tracking.champion(client, name)])]:
                    with artifacts.fetched(client, version):
                        pass
    for path in home.glob("mlruns/mlflow.db"):
        with closing(sqlite3.connect(path)) as database:
            assert database.execute("PRAGMA quick_check").fetchall() == [("ok",)]
    for folder in home.glob("corpus/snapshots/[!.]*"):
        assert len((snapshot := Snapshot.open(folder)).scan().collect()) >= snapshot.files
    for path in [*home.glob("corpus/repositories/[!.]*/[!.]*.parquet"), *home.glob("datasets/*/[!.]*.parquet")]:
        pl.read_parquet(path)
    if (home / "telemetry" / "events.duckdb").exists():
        with store.connect() as db:
            assert store.count(db, "SELECT count(*) - count(DISTINCT (session, seq)) FROM events") == 0


def check_done(flow: str, work: Path, number: int) -> None:
    """And the newest work is in."""
    check_whole(registry=flow not in ("corpus", "telemetry"))
    if flow in ("telemetry", "gates"):
        written = {line for path in events.folder().rglob("*.jsonl") for line in path.open()}
        with store.connect() as db:
            assert store.count(db, "SELECT count(*) FROM events") == len(written)
    elif flow != "corpus":
        with tracking.registry():
            newest = tracking.versions_of(naming.BASE if flow == "train" else local_models.name_for(work / flow))[-1]
        model = stenocode.load(None if flow == "train" else work / flow).model
        knows = any(word(number) in table.vocabulary for table in model.knowledge["python"].tables.values())
        assert knows or versions.DECLINED in newest.tags


def _child(environment: dict[str, str], log: Path, function: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
    os.setsid()
    gc.freeze()  # Or each collection would copy all that the imports made.
    os.environ.clear()
    os.environ.update(environment)
    os.dup2(os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND), 2)
    status = 0
    try:
        function(*arguments)
    except (StenoError, OSError) as error:  # What the command turns into one sentence.
        print(f"steno: {error}", file=sys.stderr)
        status = 1
    except BaseException:
        traceback.print_exc()
        status = 2
    sys.stderr.flush()
    os._exit(status)


def start(function: Callable[..., Any], work: Path, *arguments: Any) -> BaseProcess:
    process = _FORKS.Process(target=_child, args=(dict(os.environ), work / "runs.log", function, arguments))
    process.start()
    process.log = work / "runs.log"  # type: ignore[attr-defined]
    return process


def wait(process: BaseProcess, allowed: tuple[int, ...] = (0,)) -> None:
    process.join(900)
    if process.exitcode not in allowed:
        log = process.log.read_text()[-3000:]  # type: ignore[attr-defined]
        raise AssertionError(f"A process ended with status {process.exitcode}:\n{log}")
