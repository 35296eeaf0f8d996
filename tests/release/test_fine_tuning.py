import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from stenocode.bundles import bundle_files, local_models, naming
from stenocode.bundles.backbones import DEFAULT_BACKBONE
from stenocode.bundles.manifest import read_manifest, write_manifest
from stenocode.corpus.build import build
from stenocode.datasets import selection
from stenocode.datasets.abbreviations import SetRule
from stenocode.datasets.documents import is_held_out
from stenocode.errors import TooLittleData
from stenocode.registry import versions
from stenocode.release import fine_tuning, personal
from stenocode.training.backbone import runs
from stenocode.training.backbone.runs import Tuned
from tests import varied_code
from tests.training import samples


@pytest.fixture
def repository(tmp_path_factory):
    """In a style that the base has not seen, so that gradient steps have much to teach."""
    folder = varied_code.write_package(tmp_path_factory.mktemp("code"), "kettles", 60)
    for path in folder.iterdir():
        path.write_text(path.read_text().replace("self", "this_one").replace("    ", "\t"))
    return str(folder)


def test_gradient_steps_never_see_a_held_out_file():
    seen = selection.seen_files(samples.files())
    assert 0 < len(seen) < len(samples.files()) and not any(map(is_held_out, seen["path"]))
    with pytest.raises(TooLittleData):
        selection.seen_files(seen)
    with pytest.raises(TooLittleData):
        selection.seen_files(samples.files().with_columns(text=pl.lit("x = 1\n")))


def test_a_backbone_that_is_no_better_does_not_pass(model_home, repository, monkeypatch):
    monkeypatch.setattr("stenocode.evaluation.verdict._TYPED_LINES", 40)
    base = local_models.find()
    unchanged = Tuned(runs.weights_of(base), None, {})
    files, exported = (
        personal.select("shop", snapshot := build([repository])),
        fine_tuning.export("shop", base, unchanged),
    )
    verdict = fine_tuning.judge(snapshot, files, base, exported, SetRule())
    assert verdict.gain == {"value": 0, "low": 0, "high": 0, "n": 40} and "not clearly better" in verdict.objection


def test_a_winner_replaces_the_budget_zero_version(trained_home, steno_home, repository, prefect_server, tmp_path):
    """The base's backbone misreads each token and has the default's say, or the counts would leave little to win."""
    base = Path(shutil.copytree(trained_home / "models/steno-base/1", tmp_path / "base"))
    np.fromfile(base / "backbone/embeddings.bin", "<f2")[::-1].copy().tofile(base / "backbone/embeddings.bin")
    (base / bundle_files.RECEIPT).unlink()
    manifest = read_manifest(base)
    manifest["lineage"]["backbone"]["backbone"] = DEFAULT_BACKBONE
    write_manifest(base, manifest)
    versions.promote(naming.BASE, versions.register(naming.BASE, base))
    command = [sys.executable, "-m", "stenocode", "personalize", repository, "--budget", "10000", "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    assert result["version"] == 2 and result["fine_tuning"]["gain"]["low"] > 0
    assert done.stderr.index("version 1, which you can use") < done.stderr.index("Fine-tuning")

    tuned = local_models.find(repository)
    assert read_manifest(tuned)["lineage"]["fine_tuning"] == result["fine_tuning"]
    untuned = versions.rollback(result["name"])
    again = json.loads(subprocess.run(command, capture_output=True, text=True, check=True).stdout)
    assert (again["status"], again["version"]) == ("unchanged", 1)  # The rollback holds.
    weights = [(folder / "backbone" / "weights.bin").read_bytes() for folder in (local_models.find(), untuned, tuned)]
    assert weights[0] == weights[1] != weights[2]
