import email
import json
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from stenocode.corpus.build import build
from stenocode.datasets.abbreviations import SetRule
from stenocode.datasets.cases import Sample
from stenocode.datasets.documents import is_held_out
from stenocode.engine.bundle import read_manifest
from stenocode.registry import shelf, versions
from stenocode.training import tuning
from stenocode.training.backbones import Tuned
from stenocode.training.sequences import TooLittleData
from tests.training import samples

REPOSITORY = str(Path(email.__file__).parent)


def test_gradient_steps_never_see_a_held_out_file():
    seen = tuning.seen_files(samples.files())
    assert 0 < len(seen) < len(samples.files()) and not any(map(is_held_out, seen["path"]))
    with pytest.raises(TooLittleData):
        tuning.seen_files(seen)
    with pytest.raises(TooLittleData):
        tuning.seen_files(samples.files().with_columns(text=pl.lit("x = 1\n")))


def test_a_backbone_that_is_no_better_builds_no_bundle(model_home, tmp_path, monkeypatch):
    monkeypatch.setattr(tuning, "_SAMPLE", Sample(20, 20, 0, ("letters",)))
    base = shelf.find()
    unchanged = Tuned(tuning.base_weights(base), None, {})
    verdict = tuning.build_tuned(build([REPOSITORY]), base, base, unchanged, SetRule(), tmp_path)
    assert verdict.gain == {"value": 0, "low": 0, "high": 0, "n": 40} and not verdict.wins
    assert not (tmp_path / "manifest.json").exists()


def test_a_winner_replaces_the_budget_zero_version(trained_home, steno_home, prefect_server):
    versions.promote(shelf.BASE, versions.register(shelf.BASE, next(trained_home.glob("models/steno-base/1"))))
    command = [sys.executable, "-m", "stenocode", "personalize", REPOSITORY, "--budget", "2", "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    assert result["version"] == 2 and result["fine_tuning"]["gain"]["value"] > 0
    assert done.stderr.index("version 1, which you can use") < done.stderr.index("Fine-tuning")

    tuned = shelf.find(REPOSITORY)
    assert read_manifest(tuned)["lineage"]["fine_tuning"] == result["fine_tuning"]
    untuned = versions.rollback(result["name"])
    weights = [(folder / "backbone" / "weights.bin").read_bytes() for folder in (shelf.find(), untuned, tuned)]
    assert weights[0] == weights[1] != weights[2]
