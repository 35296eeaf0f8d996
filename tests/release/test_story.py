"""What MLflow, the commands and the pages tell of a version."""

import json
from pathlib import Path

import mlflow
import pandas
import pytest
from mlflow.exceptions import MlflowException
from mlflow.pyfunc import scoring_server

import stenocode
from stenocode import StenoError, orchestration
from stenocode.bundles.manifest import read_manifest
from stenocode.bundles.naming import BASE
from stenocode.datasets.cases import Sample
from stenocode.datasets.documents import is_held_out
from stenocode.evaluation.verdict import Verdict
from stenocode.gates.gate import Gate
from stenocode.registry import artifacts, builds, tracking, versions
from stenocode.release import gate_versions, personal, provenance
from tests.corpus.repos import commit, git
from tests.release.helpers import defining, known, shop

pytestmark = pytest.mark.usefixtures("on_prefect_server")


def test_a_version_tells_where_it_came_from_and_how_good_it_is(base, steno, tmp_path, monkeypatch):
    monkeypatch.setattr(personal, "_SAMPLE", Sample(30, 4, 0, ("hurried",)))
    steno("personalize", folder := shop(tmp_path / "<i>shop"))
    result = steno("personalize", commit(folder, defining("zoo_second")))
    head, client = git(folder, "rev-parse", "HEAD").strip(), tracking.connect()
    version, found = client.get_model_version(result["name"], "2"), result["evaluation"]
    saved, lineage = found["headline"]["keys_saved"], read_manifest(Path(result["bundle"]))["lineage"]
    assert (version.tags["commit"], version.tags["base_version"]) == (head, "1") and 0.1 < saved["value"] < 0.6
    assert f"saves {saved['value']:.0%}" in version.description and r"\<i\>shop" in version.description

    runs = mlflow.search_runs(None, f"tags.repository = '{folder}'", search_all_experiments=True, output_format="list")
    assert len(runs) == 2 and (run := runs[0]).info.run_id == version.run_id
    metrics = run.data.metrics
    assert (metrics["keys_saved"], metrics["keys_saved.n"], metrics["python.complete.mrr.n"]) == (saved["value"], 30, 4)
    stages = [metrics[f"seconds.{stage}"] for stage in ("counts", "figures", "verdict")]
    assert 0 < sum(stages) < (run.info.end_time - run.info.start_time) / 1000
    digests = {each.dataset.name: each.dataset.digest for each in run.inputs.dataset_inputs}
    assert digests == {"corpus": lineage["corpus_digest"][:32], "cases": found["cases_digest"][:32]}
    [flow_run] = orchestration.post("flow_runs/filter", {"flow_runs": {"id": {"any_": [run.data.tags["prefect_run"]]}}})
    assert f"commit:{head}" in flow_run["tags"]

    listed = steno("models", "list", folder)
    assert [row["version"] for row in listed] == [1, 2] and listed[1]["headline"] == found["headline"]
    report, overview = (Path(each["report"]).read_text() for each in (result, steno("models", "report")))
    order = [f"saves {saved['value']:.0%}", "against version 1", ">v1<", "<h2>Python", "<h2>Sample errors", "<h2>Terms"]
    assert list(map(report.index, order)) == sorted(map(report.index, order))
    assert "Completion: MRR" not in report and "<i>" not in report + overview  # Four cases are no result.
    assert "&lt;i&gt;shop" in overview and Path(result["report"]).as_uri() in overview and "→ v2" in overview
    steno("models", "remove", folder)
    assert not list((base.parents[2] / "reports").glob("*"))


def test_every_form_of_input_is_answered_and_a_misspelled_field_is_refused(base):
    tracking.connect()
    model = mlflow.pyfunc.load_model(f"models:/{BASE}@champion")
    schema, rows = model.metadata.get_input_schema(), model.input_example
    assert model.metadata.get_output_schema()

    def texts(answers):
        return [[each["text"] for each in found] for found in answers]

    wanted, frame = texts(model.predict(rows)), pandas.DataFrame(rows)
    assert all(wanted) and model.predict([]) == []
    for form in (frame, frame.convert_dtypes(), frame.to_dict("list"), [{"k": None} | row for row in rows]):
        assert texts(model.predict(form)) == wanted
    assert len(model.predict({"task": "complete", "before": ["ret", "imp"]})) == 2
    csv = frame.to_csv(index=False)
    bodies = [
        {"inputs": rows},
        {"dataframe_records": rows},
        {"dataframe_split": json.loads(frame.to_json(orient="split"))},
    ]
    for body, kind in [*((json.dumps(each), "application/json") for each in bodies), (csv, "text/csv")]:
        reply = scoring_server.invocations(body, kind, model, schema)
        assert texts(json.loads(reply.response)["predictions"]) == wanted
    typo = [{"task": "expand", "line": "r x", "mdoe": "shorthand"}]
    for form in (typo, typo[0], pandas.DataFrame(typo)):
        with pytest.raises(StenoError, match="'mdoe'; did you mean 'mode'"):
            model.predict(form)
    for key in ("inputs", "dataframe_records"):
        with pytest.raises(MlflowException, match="unexpected error .StenoError"):
            scoring_server.invocations(json.dumps({key: typo}), "application/json", model, schema)


def test_a_champion_on_hold_stays_until_it_is_released(base, steno, tmp_path):
    name = steno("personalize", folder := shop(tmp_path / "shop", "zoo_first"))["name"]
    assert steno("models", "hold", folder) == {"name": name, "version": 1, "on_hold": True}
    result = steno("personalize", commit(folder, defining("zoo_second")))
    assert (result["status"], result["version"]) == ("rejected", 1) and "models release" in result["message"]
    assert [row["status"] for row in steno("models", "refresh", name)] == ["unchanged"]
    assert known(folder) == known(name) == {"zoo_first"}
    assert any("on hold" in row["message"] for row in steno("doctor"))
    assert steno("models", "prune", name, "--keep", 0) == []  # Version 2 waits for the release.
    assert "It is on hold" in Path(steno("models", "report")["report"]).read_text()
    gone = {path.name: None for path in folder.glob("part*.py")}
    assert "it is held" in steno("personalize", commit(folder, gone))["message"]

    assert steno("models", "release", name)[0]["version"] == 2 and known(folder) == {"zoo_first", "zoo_second"}
    assert [bool(row["declined"] or row["on_hold"]) for row in steno("models", "list", name)] == [False, False, True]
    assert "is not on hold" in steno("models", "release", folder, status=1)
    assert steno("models", "rollback", folder)[0]["version"] == 1
    assert steno("models", "promote", folder, 2)[0]["version"] == 2
    assert steno("models", "pull", folder)[0]["name"] == name
    assert steno("models", "prune", folder, "--keep", 0) == [{"name": name, "version": each} for each in (1, 3)]


def test_two_versions_are_compared_with_what_each_knew_and_not_by_memory(base, steno, tmp_path):
    def uses(seed):
        names = [f"zoo_{animal}_{food}" for animal in ("okapi", "tapir", "lemur") for food in ("hay", "figs", "nuts")]
        calls = (f"keeper.{name}({seed}, pen_{seed})\n" for name in names[seed % 9 :] + names[: seed % 9])
        return "".join(f"def round_{seed}_{at}(keeper):\n    {call}" for at, call in enumerate(calls))

    paths = [f"zoo{number}.py" for number in range(40)]
    tested = {path: uses(at) for at, path in enumerate(paths) if is_held_out(path)}
    taught = {path: uses(at) for at, path in enumerate(paths) if not is_held_out(path)}
    steno("personalize", folder := shop(tmp_path / "shop"))
    steno("personalize", commit(folder, tested))
    steno("personalize", commit(folder, taught))
    same = steno("models", "compare", folder, 1, 2, "--lines", 30)  # Version 2 has only read the tested files.
    assert "neither clearly" in same["verdict"] and {row["difference"]["value"] for row in same["figures"]} == {0}
    found = steno("models", "compare", folder, 3, 2, "--lines", 60)
    assert found["verdict"] == "Version 2 is worse than version 3." and "is gone" not in found["method"]
    for row in found["figures"]:
        assert row["difference"]["value"] == pytest.approx(row["b"]["value"] - row["a"]["value"])
    small = "--lines", 2, "--events", 0, "--suggestions", 0
    assert steno("evaluate", folder, "--repo", folder, "--version", 1, *small)["model"] == f"{found['name']}/1"


def test_two_bases_are_compared_on_code_that_neither_has_read(variant, steno, tmp_path):
    versions.register(BASE, variant())
    found = steno("models", "compare", BASE, 1, 2, "--on", shop(tmp_path / "shop"), "--lines", 12)
    assert "as they are served" in found["method"] and (found["gain"]["value"], found["gain"]["n"]) == (0, 36)
    assert [row["task"] for row in found["figures"]] == ["all"]  # The others have too few cases.
    own = steno("models", "compare", BASE, 1, 2, "--lines", 12)
    assert "corpus counts left out" in own["method"] and own["gain"]["value"] == 0


def test_gates_on_hold_are_registered_and_not_served(steno, tmp_path, monkeypatch):
    monkeypatch.setattr(gate_versions.report, "write_fit", lambda result: None)
    Gate().save(tmp_path)
    fit = dict.fromkeys(("gate", "source", "message", "requests", "target_false_negative_rate"), "made up")
    fit |= {"status": "promoted", "trigger": {}, "filter": {}, "together": {}}
    gate_versions.publish(fit, tmp_path, {})
    steno("models", "hold", "steno-gates")
    assert gate_versions.publish(fit, tmp_path, {})["status"] == "on_hold"
    assert [row["champion"] for row in steno("models")] == [True, False]
    assert steno("models", "release", "steno-gates")[0]["version"] == 2


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("models compare steno-base 1 1", "give two versions"),
        ("models compare steno-base 1 9", "has no version 9"),
        ("models compare steno-gates 1 2", "steno gates report"),
        ("models hold steno-repo-none", "has no champion"),
        ("models hold nowhere", "no model named nowhere"),
        ("models list steno-repo-none", "no model named steno-repo-none"),
        ("models refresh steno-base", "not a repository's model"),
        ("evaluate . --version 9", "has no version 9"),
        ("evaluate . --repo steno-repo-none", "no typing model named"),
    ],
)
def test_a_model_or_version_that_is_not_there_is_named(base, steno, command, message):
    assert message in steno(*command.split(), status=1)


def test_a_name_never_falls_back_to_the_base(base):
    assert stenocode.load(BASE).version == "steno-base/1"
    with pytest.raises(StenoError, match="no typing model named steno-repo-none"):
        stenocode.load("steno-repo-none")


@pytest.mark.parametrize(("must_gain", "metric"), [(False, "mrr_gain"), (True, "keys_saved_gain")])
def test_gains_in_different_units_are_different_metrics(base, must_gain, metric):
    verdict = Verdict("made up", {"value": 0.2, "low": 0.1, "high": 0.3, "n": 40}, must_gain)
    metrics = provenance.of(base, verdict, "", None).metrics
    assert {name: value for name, value in metrics.items() if name.endswith("gain")} == {metric: 0.2}


def test_the_upload_of_a_long_build_is_not_swept_by_another_machine(team):
    with tracking.registry() as client, builds.run(client, BASE, builds.Build(started=1)) as run_id:
        artifacts.sweep(client, BASE)
        assert client.get_run(run_id).info.lifecycle_stage == "active"
