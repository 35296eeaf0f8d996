import json
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from stenocode import storage
from stenocode.bundles import local_models
from stenocode.cli.main import main
from stenocode.gates import features
from stenocode.gates.gate import NAME, OPEN, Champion, Gate
from stenocode.gates.gatekeeper import Gatekeeper
from stenocode.telemetry import consent, store
from stenocode.telemetry.importers.files import import_files
from stenocode.training.gates import classifier, dataset, effects, export, fitting, hybrid
from tests.gates.world import Answer, stored, work


def team(users=3, requests=250, **options):
    for seed in range(users):
        work(seed, requests, user=f"person{seed}", **options)


def read(source="stenocode"):
    stored()
    with store.connect() as db:
        return dataset.read(db, source)


def fit(folder, **options):
    stored()
    return fitting.fit(fitting.Options(**options), folder)


def test_served_scores_are_catboosts(tmp_path):
    team()
    rows = read()
    rows = rows.with_columns(pl.when(pl.col("seq") % 7 > 0).then(pl.col("scope", "mean_logprob", "pause_ms")))
    model = classifier.Classifier(rows, features.FILTER)
    Gate(scorers={"filter": export.scorer(model, rows)}, thresholds={"*": (OPEN, 0)}).save(tmp_path)
    served = Gate.load(tmp_path).scorers["filter"]
    assert any(category for _, category in served.columns)
    rows = pl.concat([rows, rows[:50].with_columns(scope=pl.lit("never seen"), previous_token=pl.lit("nor this"))])
    assert [served.score(row) for row in rows.to_dicts()] == pytest.approx(model.scores(rows), abs=1e-5)


def test_a_gate_that_beats_the_threshold_is_served_without_catboost(tmp_path):
    team()
    result = fit(tmp_path / "gate", false_negative_rate=0.05)
    assert (result["status"], result["split"]["by"]) == ("promoted", "user")
    assert result["trigger"]["auc"] > 0.7 and result["filter"]["auc"] > result["baselines"]["probability"]["auc"] + 0.1
    assert result["together"]["false_negative_rate"] == pytest.approx(0.05, abs=0.03)
    assert result["together"]["generations_saved"] > 0.3
    assert set(result["curves"]) == {"all", "python", "r"}

    keeper = Gatekeeper(simulated_user="seeded")
    local_models.publish(NAME, 1, tmp_path / "gate")  # While the editor is running.
    for explicit in (False, True):
        event = keeper.begin("suggest", "# a note abo", ")", "python", model="m/1", explicit=explicit, pause_ms=400)
        assert (keeper.trigger(event) and keeper.filter(event, Answer("ut", 0.001), 9)) == explicit
        assert (event.gate, event.stopped_by) == (result["gate"], None if explicit else "trigger")
    script = (
        "import sys; from stenocode.gates.gatekeeper import Gatekeeper;"
        "print(Gatekeeper().begin('suggest', '', '', 'r', model='m').gate,"
        "*{'catboost', 'duckdb', 'polars', 'torch', 'mlflow', 'prefect'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == result["gate"]


def test_the_threshold_stays_when_the_probability_is_all_there_is_to_know(tmp_path):
    team(chance=lambda _, answer: answer.probability)
    assert fit(tmp_path)["status"] == "not_better"


def test_labels_that_are_noise_give_an_auc_of_a_half(tmp_path):
    team(chance=lambda *_: 0.3)
    result = fit(tmp_path)
    assert [result["trigger"]["auc"], result["filter"]["auc"]] == pytest.approx([0.5, 0.5], abs=0.07)
    assert result["status"] == "not_better"


def test_too_few_events_say_how_many_are_needed(tmp_path):
    assert fit(tmp_path / "gate")["events_needed"] == 200
    work(1, 400, simulated_user="robot")
    work(0, 150)
    result = fit(tmp_path / "gate")
    assert (result["status"], result["events_needed"]) == ("too_few_events", 50)
    assert "50 more" in result["message"] and not (tmp_path / "gate").exists()


def test_one_user_is_split_by_time_and_several_by_user():
    work(0, 300, user="only")
    rows = read()
    for train, test in dataset.Split(rows):
        assert rows["at_us"].filter(train).max() < rows["at_us"].filter(test).min()
    team()
    rows = read()
    for train, test in dataset.Split(rows):
        assert not set(rows["user"].filter(train)) & set(rows["user"].filter(test))


def test_a_few_events_of_a_second_user_do_not_spoil_the_fit(tmp_path):
    work(0, 700, user="busy")
    work(1, 3, user="passing")
    result = fit(tmp_path)
    assert (result["status"], result["split"]["by"]) == ("promoted", "time")
    assert result["filter"]["auc"] > 0.7  # Predicted from the three events alone, it is a half.


def test_simulated_events_never_outweigh_real_ones(tmp_path):
    work(9, 3000, chance=lambda before, _: "#" in before or '"' in before, simulated_user="contrary")
    assert fit(tmp_path)["simulated"]
    team(requests=100)
    rows, result = read(), fit(tmp_path)
    weights, real = classifier.weights(rows), rows["judged"].to_numpy()
    assert weights[~real].sum() <= 0.2501 * weights[real].sum()
    assert (result["simulated"], result["requests"], result["simulated_in_training"]) == (False, 300, 3000)
    assert result["filter"]["auc"] > 0.65
    assert fitting.verdict(Gate(source="simulated"), True, Gate(source="stenocode"))[0] == "simulated"


def test_another_tools_gate_is_reported_and_never_served(tmp_path):
    luck = np.random.default_rng(0)
    score = luck.random(400)
    table = {
        "user": np.arange(400) % 3,
        "seq": range(400),
        "mean_logprob": -score,
        "accepted": luck.random(400) > score,
    }
    pl.DataFrame(table).with_columns(leak_outcome="accepted").write_csv(tmp_path / "log.csv")
    import_files([tmp_path / "log.csv"], tool="other")
    result = fit(tmp_path / "gate")
    assert (result["status"], result["source"]) == ("other_tool", "other")
    assert 0.75 < result["filter"]["auc"] < 0.9 and result["trigger"]["auc"] < 0.6
    local_models.publish(NAME, 1, tmp_path / "gate")  # As if promoted by hand.
    assert Champion().current().name == "threshold"


@pytest.mark.parametrize(("change", "message"), [({"format": 2}, "newer Stenocode"), ({"scorers": 3}, "damaged")])
def test_a_gate_that_cannot_be_read_leaves_the_threshold(change, message, tmp_path, caplog):
    Gate("odd", "stenocode").save(folder := tmp_path / "gate")
    storage.write_json(folder / "gate.json", storage.read_json(folder / "gate.json") | change)
    local_models.publish(NAME, 1, folder)
    assert Champion().current().name == "threshold"
    assert message in caplog.text


def log_of(score, accepted, symbols, language="r", trigger=None):
    rows = pl.DataFrame({"accepted": accepted, "symbols": symbols * accepted, "language": language})
    rows = rows.with_columns(shown=True, cancelled=False, weight=1.0)
    return effects.Log.of(rows, score * 0 if trigger is None else trigger, score)


def gated(log, rate, parts=effects.FILTER_ALONE, per_language=False, only=None):
    cuts = effects.thresholds(log, rate, parts, per_language)
    log = log if only is None else log[log.language == only]
    return effects.summary(log.counts, log.after(cuts))


def test_a_threshold_may_not_lose_more_of_the_symbols_than_of_the_suggestions():
    score, accepted = np.arange(100.0), np.ones(100, bool)
    assert gated(log_of(score, accepted, np.full(100, 5)), 0.1)["false_negative_rate"] == 0.1
    long_ones_score_low = gated(log_of(score, accepted, np.where(score < 10, 90, 10)), 0.1)
    assert (long_ones_score_low["false_negative_rate"], long_ones_score_low["symbols_change"]) == (0.02, -0.1)


def test_thresholds_per_language_and_for_both_gates_together():
    luck = np.random.default_rng(0)
    accepted, language = luck.random(4000) < 0.3, np.repeat(["r", "java"], 2000)
    score, trigger = luck.normal(accepted + (language == "r") * 2), luck.normal(accepted)
    log = log_of(score, accepted, np.ones(4000), language, trigger)
    assert gated(log, 0.1, only="java")["false_negative_rate"] > 0.17
    assert gated(log, 0.1, per_language=True, only="java")["false_negative_rate"] == pytest.approx(0.1, abs=0.003)
    together = gated(log, 0.1, effects.TOGETHER)
    assert 0.095 < together["false_negative_rate"] <= 0.1
    assert together["benefit"] > gated(log, 0.1)["benefit"]


def test_weighted_auc_with_ties():
    luck = np.random.default_rng(0)
    rows = pl.DataFrame({"accepted": luck.random(300) < 0.4, "weight": luck.choice([1.0, 33.0], 300)})
    scores = luck.normal(rows["accepted"].to_numpy()).round()
    expected = roc_auc_score(rows["accepted"], scores, sample_weight=rows["weight"])
    assert effects.auc(rows, scores, np.arange(300) % 10)["auc"] == pytest.approx(expected, abs=1e-5)


def test_the_hybrid_finds_what_only_the_context_shows(monkeypatch):
    monkeypatch.setattr("tests.gates.world.LINES", ["good = ", "poor = "])
    consent.save(consent.Consent(context=True))
    team(requests=120, chance=lambda before, _: 0.8 if "good" in before else 0.1)
    rows = read()
    with store.connect() as db:
        contexts = dataset.contexts(db, rows, 300)
    result = hybrid.compare(rows, dataset.Split(rows), contexts, lambda text, _: list(map(float, text.encode())))
    assert result["rows"] == 300
    assert result["trigger"]["hybrid"]["auc"] > 0.75 > 0.6 > result["trigger"]["catboost"]["auc"]


def test_the_flow_registers_serves_and_runs_an_ab_test(prefect_server, capsys):
    import mlflow

    def steno(*arguments):
        assert main(["gates", *arguments, "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    team()
    result = steno("fit", "--ab", "--fnr", "5%")
    assert (result["status"], result["model"]) == ("promoted", "steno-gates")
    with open(result["report"], encoding="utf-8") as report:
        assert report.read().count("<svg") == 3 * 4 + 2
    model = mlflow.pyfunc.load_model("models:/steno-gates@champion")
    rows = read().to_dicts()
    asked = [{name: row[name] for name in features.FILTER if row[name] is not None} for row in rows[:40]]
    gate = Champion().current()
    expected = [{"trigger": gate.triggers(row), "filter": gate.shows(row)} for row in rows[:40]]
    assert model.predict(asked) == expected and {each["filter"] for each in expected} == {True, False}

    for seed in range(24):
        work(100 + seed, 40, user=f"tester{seed}", gates="champion")
    (test,) = steno("report")["experiments"]
    assert test["experiment"] == result["gate"] and sum(test["users"].values()) == 24
    assert test["metrics"]["generations"]["change"] < -0.15
    assert fitting.verdict(Gate(source="stenocode"), True, Champion().current())[0] == "trial_running"
    assert steno("end-ab", "adopt")["gate"] == Champion().current().name == result["gate"]
    assert not Champion().current().on_trial
    assert main(["gates", "end-ab", "drop"]) == 1
