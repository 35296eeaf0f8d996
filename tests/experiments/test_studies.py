import json
from pathlib import Path

import polars as pl
import pytest
import torch

from stenocode.cli.commands.experiments import NAMES
from stenocode.cli.main import main
from stenocode.evaluation import paired
from stenocode.evaluation.metrics import RECIPROCAL_RANK
from stenocode.experiments import report, studies
from stenocode.training.backbone import launch, loop
from tests import projects


def test_context_is_counted_in_lines_of_code_and_never_starts_inside_a_string():
    before = 'a = 1\nb = """\ntext\n""" % a\n\n# why\nc = 3\n'
    none, one, three, *rest = studies.last_lines(before, "python")
    assert (none, one, three) == ("", "c = 3\n", before) and rest == [before, before]


def test_a_gain_is_measured_on_pairs():
    files = {"repository": "r", "path": [str(index // 2) for index in range(40)]}
    before, after = (pl.DataFrame(files | {"rank": ranks * 20}) for ranks in ([2, 0], [1, 0]))
    assert paired.gain(before, after, RECIPROCAL_RANK) == {"value": 0.25, "low": 0.25, "high": 0.25, "n": 40}
    assert paired.gain(after, before, paired.RIGHT)["value"] == -0.5


def test_every_experiment_runs(model_home, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(launch, "run", lambda folder, *_: loop.train(folder, torch.device("cpu"), lambda _: None))
    test = projects.write_made_up(tmp_path / "<b>test", ["py"], 30, seed=7)
    projects.write_made_up(test, ["R"], 2, seed=7)
    options = "--lines 20 --events 20 --student scratch-tiny --tokens 5000 --json"
    assert main(["experiments", str(test), *options.split()]) == 0
    result = json.loads(capsys.readouterr().out)
    found = result["experiments"]
    assert tuple(found) == NAMES == tuple(report.EXPERIMENTS) and all(found.values())

    assert [row["context_lines"] for row in found["context"] if row["language"] == "r"] == [0, 1, 3, 5, 7, "whole file"]
    saved = [row["compression"]["value"] for row in found["collisions"] if row["language"] == "all"]
    assert saved[0] < saved[4]
    plain, distilled, _ = found["distillation"]
    assert plain["tokens"] == distilled["tokens"]
    assert distilled["mrr_gain"]["value"] == pytest.approx(distilled["mrr"]["value"] - plain["mrr"]["value"])
    base, _, counted, tuned = found["personalization"]
    assert counted["mrr"]["n"] == base["mrr"]["n"] and counted["compression"] == tuned["compression"]

    html = Path(result["report"]).read_text()
    assert html.count("<table>") == len(NAMES) <= html.count("<svg") and "<b>" not in html
    assert "Teacher, plain student" in report.text(result)


def test_testing_on_training_code_is_refused(model_home, sample_code, capsys):
    assert main(["experiments", str(sample_code)]) == 1
    assert "among the training code" in capsys.readouterr().err
