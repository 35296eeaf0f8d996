"""The commands as a user runs them, with real git, Prefect and MLflow."""

import json
import os
import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import polars as pl
import pytest
from packaging.requirements import Requirement
from packaging.version import Version

import stenocode
from stenocode.bundles import local_models
from tests import projects

ROWS = [
    {"task": "expand", "language": "python", "line": "        r s.r.size()", "before": "class A:\n    def f(self):\n"},
    {"task": "expand", "language": "java", "line": "re to;", "mode": "shorthand"},
    {"task": "complete", "language": "r", "before": "result <- read."},
    {"task": "suggest", "language": "javascript", "before": "  const element = document.get"},
]


def steno(home, *arguments, check=True, **environment):
    command = [sys.executable, "-m", "stenocode", *map(str, arguments)]
    done = subprocess.run(
        command, capture_output=True, text=True, cwd=home, env=os.environ | {"STENO_HOME": str(home)} | environment
    )
    assert not check or done.returncode == 0, done.stderr
    assert "Traceback" not in done.stderr and "Warning" not in done.stderr, done.stderr
    return done


def report(home, *arguments, **environment):
    return json.loads(steno(home, *arguments, "--json", **environment).stdout)


def git(folder, *arguments):
    subprocess.run(
        ["git", "-C", folder, "-c", "user.name=t", "-c", "user.email=t@example.com", *arguments],
        check=True,
        capture_output=True,
    )


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    folder = projects.write_made_up(tmp_path_factory.mktemp("shop"), ["py", "java"], 14, seed=1)
    (folder / "zoo.py").write_text("def feed_the_okapi(okapi_food):\n    return '<script>alert(1)</script>'\n")
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        git(folder, *arguments)
    return folder


@pytest.fixture(scope="module")
def built(tmp_path_factory, prefect_server, sample_code, tiny_weights, repository):
    home = tmp_path_factory.mktemp("main-job")
    base = report(home, "train", sample_code, "--backbone", tiny_weights, "--effort", 12)
    return home, base, report(home, "personalize", repository.as_uri(), "--budget", 0)


def test_both_models_are_registered_with_figures_and_lineage(built):
    home, base, personal = built
    listed = report(home, "models", "list")
    assert {(row["name"], row["champion"]) for row in listed} >= {("steno-base", True), (personal["name"], True)}
    assert set(base["evaluation"]["figures"]) >= {"python", "javascript"}  # Those with a held-out file.
    accuracy = personal["evaluation"]["figures"]["python"]["letters"]["accuracy"]
    assert 0.8 < accuracy["low"] <= accuracy["value"] <= accuracy["high"] and accuracy["n"] >= 20
    assert personal["evaluation"]["figures"]["python"]["shorthand"]["accuracy"]["value"] > 0.7
    lineage = json.loads(Path(personal["bundle"], "manifest.json").read_text())["lineage"]
    assert len(lineage["sources"][0]["commit"]) == 40 and lineage["base"]["version"] == "1"
    assert "<svg" in Path(personal["report"]).read_text() and "<script" not in Path(personal["report"]).read_text()
    assert {"before", "typed", "truth"} <= set(pl.read_parquet(home / "datasets/steno-base/lines.parquet").columns)


def test_a_consumer_gets_no_new_major_release(built):
    stored = next((built[0] / "mlruns/artifacts/models").glob("*/artifacts/requirements.txt")).read_text().split()
    wanted = {each.name: each.specifier for each in map(Requirement, stored)}
    assert wanted.keys() >= {"numpy", "onnxruntime", "tokenizers"}
    for name, allowed in wanted.items():
        installed = Version(metadata.version(name))
        assert installed in allowed and Version(str(installed.major + 1)) not in allowed


def test_bundles_have_no_pickles_and_share_the_backbone(built):
    _, base, personal = built
    assert {path.suffix for path in Path(personal["bundle"]).rglob("*.*")} <= {
        ".json",
        ".npy",
        ".npz",
        ".onnx",
        ".bin",
        ".html",
    }
    assert Path(base["bundle"], "backbone/weights.bin").samefile(Path(personal["bundle"], "backbone/weights.bin"))


def test_a_clone_finds_the_model_and_it_knows_every_file(built, repository, tmp_path):
    git(tmp_path, "clone", repository.as_uri(), "clone")
    completed = report(built[0], "complete", "x = feed_t", "--repo", tmp_path / "clone")
    assert completed[0]["text"] == "feed_the_okapi"
    expanded = steno(built[0], "expand", "fto(of)", "--mode", "shorthand", "--repo", repository.as_uri())
    assert expanded.stdout == "feed_the_okapi(okapi_food)\n"
    expanded = steno(built[0], "expand", "fto(of", "--mode", "free", "--repo", repository.as_uri())
    assert expanded.stdout == "feed_the_okapi(okapi_food)\n"
    assert "feed_the_okapi" not in steno(built[0], "complete", "x = feed_t", "-k", 40).stdout


def test_the_mlflow_model_answers_like_the_engine_without_torch_or_prefect(built, monkeypatch):
    script = (
        "import json, sys, mlflow, pandas\n"
        "model, rows = mlflow.pyfunc.load_model('models:/steno-base@champion'), json.loads(sys.argv[1])\n"
        "assert not {'torch', 'prefect'} & set(sys.modules) and 'mlruns' in sys.modules['stenocode'].__file__\n"
        "print(json.dumps([model.predict(rows), model.predict(pandas.DataFrame(rows))]))"
    )
    environment = os.environ | {"MLFLOW_TRACKING_URI": f"sqlite:///{built[0]}/mlruns/mlflow.db"}
    done = subprocess.run(
        [sys.executable, "-c", script, json.dumps(ROWS)], capture_output=True, text=True, env=environment
    )
    assert done.returncode == 0, done.stderr
    monkeypatch.setenv("STENO_HOME", str(built[0]))
    engine = stenocode.load()
    wanted = [
        engine.expand(ROWS[0]["line"], "python", ROWS[0]["before"]),
        engine.expand(ROWS[1]["line"], "java", mode="shorthand"),
        engine.complete(ROWS[2]["before"], "r"),
        list(filter(None, [engine.suggest(ROWS[3]["before"], "javascript")])),
    ]
    expected = [
        [{"text": c.text, "probability": pytest.approx(c.probability, abs=0.02)} for c in each] for each in wanted
    ]
    for rows, found in zip(expected[:2], wanted[:2], strict=True):  # The expansions.
        for row, candidate in zip(rows, found, strict=True):
            row["doubts"] = [
                {"start": each.start, "end": each.end, "text": each.text, "alternatives": list(each.alternatives)}
                for each in candidate.doubts
            ]
    assert json.loads(done.stdout) == [expected, expected]


def test_a_teammate_pulls_from_the_registry_and_a_moved_home_opens(built, tmp_path):
    steno(tmp_path, "models", "pull", MLFLOW_TRACKING_URI=f"sqlite:///{built[0]}/mlruns/mlflow.db")
    assert steno(tmp_path, "expand", "        r s.r.size()").stdout == "        return self.request.size()\n"
    moved = tmp_path / "moved"
    shutil.copytree(built[0] / "mlruns", moved / "mlruns")
    assert report(moved, "models", "pull")[0]["name"] == "steno-base"
    (moved / "models/steno-base/1/backbone/model.onnx").write_bytes(b"")
    assert "steno models pull" in steno(moved, "expand", "r x", check=False).stderr
    steno(moved, "models", "pull")
    assert report(moved, "expand", "r x")


def test_evaluate_never_scores_code_from_its_own_counts(built, sample_code, repository):
    small = "--lines", 30, "--events", 20, "--suggestions", 3, "--typist", "letters"
    assert "corpus counts were left out" in report(built[0], "evaluate", sample_code, *small)["evaluation"]["method"]
    result = report(built[0], "evaluate", repository.as_uri(), "--repo", repository.as_uri(), *small)
    assert "80%" in result["evaluation"]["method"] and Path(result["report"]).exists()


def version_known(repository):
    return stenocode.load(repository).complete("def a_")[0].text


def test_three_small_files_personalize_and_roll_back(built, tmp_path, monkeypatch):
    for name in "abc":
        (tmp_path / f"{name}.py").write_text(f"def {name}_first_version():\n    return 1\n")
    result = report(built[0], "personalize", tmp_path)
    assert result["evaluation"]["too_small"] and "too small to evaluate" in Path(result["report"]).read_text()
    again = report(built[0], "personalize", tmp_path)
    assert again.keys() == result.keys() and (again["status"], again["version"]) == ("unchanged", 1)
    (tmp_path / "a.py").write_text("def a_second_version():\n    return 2\n")
    assert report(built[0], "personalize", tmp_path)["version"] == 2
    monkeypatch.setenv("STENO_HOME", str(built[0]))
    assert version_known(tmp_path) == "a_second_version"
    assert report(built[0], "models", "rollback", local_models.name_for(tmp_path))[0]["version"] == 1
    assert version_known(tmp_path) == "a_first_version"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["personalize", "missing"], "missing"),
        (["personalize", "~nobody-here/app"], "does not exist"),
        (["personalize", "locks"], "no Python"),
        (["models", "promote", "steno-base", "9"], "no version 9"),
        (["train", "{code}", "--backbone", "nobody/nothing"], "has not been downloaded"),
    ],
)
def test_bad_input_gives_one_sentence_and_registers_nothing(built, sample_code, arguments, message):
    before = sorted((built[0] / "mlruns/artifacts/models").iterdir())
    done = steno(built[0], *(each.format(code=sample_code) for each in arguments), check=False)
    assert done.returncode == 1 and done.stdout == "" and message in done.stderr.splitlines()[-1]
    assert sorted((built[0] / "mlruns/artifacts/models").iterdir()) == before


def test_with_no_model_the_next_step_is_named(steno_home):
    done = steno(steno_home, "expand", "r x", check=False)
    assert done.returncode == 1 and "steno personalize" in done.stderr and len(done.stderr.splitlines()) == 1
