"""Each archive here is a home that the release of that commit wrote from made-up code. None is ever rewritten."""

import json
import os
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import stenocode
from stenocode import config
from stenocode.corpus.snapshot import Snapshot
from stenocode.engine.requests import respond
from stenocode.gates.gate import Champion
from stenocode.telemetry import consent, ingest, store

# Passes of another size round differently, which can also swap candidates that are this close.
ROUNDING = 0.03


def assert_same(answers, recorded):
    for found, wanted in zip(answers, recorded, strict=True):
        chances = [each["probability"] for each in found]
        assert chances == pytest.approx([chance for _, chance in wanted], abs=ROUNDING)
        if len(wanted) == 1 or (wanted and wanted[0][1] - wanted[1][1] > 2 * ROUNDING):
            assert found[0]["text"] == wanted[0][0]


@pytest.mark.parametrize(("model", "repo"), [("base", None), ("shop", "shop")])
def test_bundles_give_their_recorded_answers(released, model, repo):
    engine = stenocode.load(repo)
    answers = [respond(engine, row) for row in released["requests"]]
    assert_same(answers, released["answers"][model])
    sure = [
        (found, wanted)
        for found, wanted in zip(answers, released["recorded"][model], strict=True)
        if wanted and wanted[0][1] > 0.6
    ]
    assert len(sure) > 30 and all(found[0]["text"] == wanted[0][0] for found, wanted in sure)


def test_the_registry_lists_restores_and_rolls_back(released, steno):
    assert [[row["name"], row["version"], row["champion"]] for row in steno("models")] == released["versions"]
    Path("home/models").rename("lost")
    names = list(dict.fromkeys(name for name, _, _ in released["versions"]))
    assert len(steno("models", "pull", *names)) == len(names)
    assert stenocode.load("shop").complete("x = shave_the_y")[0].text == "shave_the_yak"
    steno("models", "rollback", stenocode.load("shop").version.split("/")[0])
    assert "shave_the_yak" not in [each.text for each in stenocode.load("shop").complete("x = shave_the_y")]


@pytest.mark.parametrize("first", ["", "import stenocode"], ids=["with its own code", "with today's"])
def test_mlflow_loads_the_champions(released, steno, first):
    steno("models")  # Corrects the paths of a home that has moved.
    script = f"""{first}
import json, sys, mlflow
recorded = json.load(open("recorded.json"))
model, gate = (mlflow.pyfunc.load_model(f"models:/steno-{{name}}@champion") for name in ("base", "gates"))
print(json.dumps([model.predict(recorded["requests"]), gate.predict(recorded["gate"]["rows"])]))"""
    environment = os.environ | {"MLFLOW_TRACKING_URI": "sqlite:///home/mlruns/mlflow.db"}
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stderr
    answers, decisions = json.loads(done.stdout)
    assert_same(answers, released["answers"]["base"])
    assert [[each["trigger"], each["filter"]] for each in decisions] == released["gate"]["decisions"]


def test_the_gate_decides_as_it_did(released):
    gate, wanted = Champion().current(), released["gate"]
    assert gate.name == wanted["name"]
    assert [gate.scorers["filter"].score(row) for row in wanted["rows"]] == pytest.approx(wanted["scores"], abs=1e-4)
    assert [[gate.triggers(row), gate.shows(row)] for row in wanted["rows"]] == wanted["decisions"]


def test_the_corpus_and_the_cases_open(released):
    for name, wanted in released["snapshots"].items():
        snapshot = Snapshot.open(Path("home/corpus/snapshots", name).resolve())
        characters = snapshot.scan().select(pl.col("text").str.len_chars().sum()).collect().item()
        assert [snapshot.digest, snapshot.files, characters] == wanted
    assert {name: len(pl.read_parquet(f"home/datasets/{name}")) for name in released["cases"]} == released["cases"]


def test_telemetry_keeps_every_event(released, steno):
    with store.connect() as db:
        assert store.count(db, "SELECT count(*) FROM events") == released["events_in_database"]
        ingest.ingest(db)
        assert store.count(db, "SELECT count(*) FROM events") == released["events"]
    figures = steno("stats", "--everyone")
    for name in ("keystrokes_saved", "typed_chars", "inserted_chars", "accept_rate"):
        assert figures[name] == released["stats"][name]


def test_choices_and_settings_hold(released):
    assert stenocode.load("shop").abbreviations("python") == released["abbreviations"]
    assert consent.stored() == consent.Consent(enabled=True, context=False)
    chosen = config.load()
    assert (chosen.repositories, chosen.keep) == ([str(Path("shop").resolve())], 3)


def test_a_repository_that_has_moved_since_keeps_its_model_and_goes_on_from_there(released, steno, on_prefect_server):
    name = stenocode.load("notes").version.split("/")[0]
    assert [name, 1, True] in released["versions"] and name != "steno-base"
    Path("notes/more.py").write_text("def count_the_toads(pond):\n    return count_the_newts(pond)\n")
    with pytest.raises(stenocode.StenoError, match="older than free typing; run `steno personalize`"):
        stenocode.load("notes").expand("x=ctt(pond", mode="free")
    result = steno("personalize", "notes")
    assert (result["name"], result["version"], result["status"]) == (name, 2, "promoted")
    assert stenocode.load("notes").complete("x = count_the_t")[0].text == "count_the_toads"
    assert stenocode.load("notes").expand("x=cttoads(pond", mode="free")[0].text == "x = count_the_toads(pond)"


def test_the_registry_stops_sharing_files_with_the_models_in_use(released, steno):
    weights = Path("home/models/steno-base/1/backbone/weights.bin")
    stored = list(Path("home/mlruns").rglob("weights.bin"))
    assert stored and all(map(weights.samefile, stored))
    steno("models", "pull")
    weights.write_bytes(bytes(weights.stat().st_size))
    steno("models", "pull")
    assert_same([respond(stenocode.load(), row) for row in released["requests"]], released["answers"]["base"])
