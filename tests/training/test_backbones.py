import argparse
import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import psutil
import pytest
import torch
from safetensors.numpy import load_file

from stenocode import storage
from stenocode.errors import StenoError
from stenocode.registry import curves, tracking
from stenocode.training.backbone import launch, loop, recipe, runs, worker
from stenocode.training.backbone.job import CHECKPOINT, SUMMARY, WEIGHTS, Job
from stenocode.training.backbone.recipe import SIZES, Recipe, Size
from stenocode.training.backbone.trainer import Trainer
from tests.training import samples

TINY = Recipe("scratch-tiny", minutes=1000, tokens=30_000, preprocessing="variables")
CPU = torch.device("cpu")


def ignore(*_):
    pass


@pytest.fixture
def in_process(monkeypatch):
    """The real loop, without the cost of starting torch anew."""
    monkeypatch.setattr(launch, "run", lambda folder, *_: loop.train(folder, CPU, ignore))


@pytest.fixture(scope="module")
def pretrained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pretrained")
    samples.reference_model(folder)
    return folder


def summary(folder):
    return storage.read_json(folder / SUMMARY)


def gain(report):
    return report["first_validation_loss"] - report["validation_loss"]


def test_a_killed_run_resumes_to_the_same_weights(tmp_path):
    def kill(_, tokens):
        for child in psutil.Process().children() if tokens > 8000 else ():
            if child.status() != psutil.STATUS_ZOMBIE and "stenocode.training.backbone.worker" in child.cmdline():
                child.kill()

    with pytest.raises(StenoError, match="killed.*memory.*resume"):
        runs.prepare(TINY, samples.files(), tmp_path, kill)
    (checkpoint,) = tmp_path.glob(f"*/model/{CHECKPOINT}")
    assert not checkpoint.with_name(WEIGHTS).exists()
    with curves.logged("tiny", {"minutes": 1}) as log:
        resumed = runs.prepare(TINY, samples.files(), tmp_path, log)
    assert gain(summary(resumed)) > 1.5 and not checkpoint.exists()

    client = tracking.connect()
    (run,) = client.search_runs([tracking.experiment(client, curves.EXPERIMENT)])
    logged = sorted((point.step, point.value) for point in client.get_metric_history(run.info.run_id, "loss"))
    assert logged == [(point["tokens"], point["loss"]) for point in summary(resumed)["curve"]]

    Job.load(resumed).save(tmp_path / "straight")
    loop.train(tmp_path / "straight", CPU, ignore)
    straight = load_file(tmp_path / "straight" / WEIGHTS)
    for name, weight in load_file(resumed / WEIGHTS).items():
        np.testing.assert_allclose(weight, straight[name], atol=1e-5)
    assert set(pl.read_parquet(resumed.parent / "dataset" / "texts.parquet")["repository"]) == {"made-up"}


def test_without_torch_only_gradient_steps_are_refused(tmp_path, pretrained, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    assert runs.prepare(Recipe(str(pretrained)), samples.files(), tmp_path, ignore) == pretrained
    with pytest.raises(StenoError, match="needs PyTorch"):
        runs.prepare(TINY, samples.files(), tmp_path, ignore)


def test_a_projects_own_work_is_never_taken_for_an_old_run(tmp_path, in_process):
    for name in ("run1", "0123456789abcdef"):
        storage.write_json(tmp_path / name / "model/job.json", {})
        os.utime(tmp_path / name / "model", (0, 0))
    runs.prepare(replace(TINY, tokens=1000), samples.files(), tmp_path, ignore)
    assert (tmp_path / "run1/model/job.json").exists() and not (tmp_path / "0123456789abcdef").exists()


def test_two_processes_learn_what_one_does(tmp_path):
    two = runs.prepare(replace(TINY, processes=2), samples.files(), tmp_path, ignore)
    Job.load(two).save(tmp_path / "one")
    loop.train(tmp_path / "one", CPU, ignore)
    assert summary(two)["processes"] == 2 and summary(two)["step"] == summary(tmp_path / "one")["step"]
    assert summary(two)["validation_loss"] == pytest.approx(summary(tmp_path / "one")["validation_loss"], abs=0.03)


@pytest.mark.skipif(sys.platform != "linux", reason="It reads the names of threads from /proc.")
def test_a_worker_ends_its_process_groups_threads_before_it_exits(tmp_path, in_process):
    Job.load(runs.prepare(replace(TINY, tokens=1000), samples.files(), tmp_path, ignore)).save(tmp_path / "again")
    script = """
from pathlib import Path
from stenocode.training.backbone import worker
assert worker.main(Path(".")) == 0
print([name for each in Path("/proc/self/task").glob("*/comm") if "gloo" in (name := each.read_text())])"""
    group = {"TORCHELASTIC_RUN_ID": "1", "RANK": "0", "WORLD_SIZE": "1", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": "0"}
    environment = launch.environment(2) | group
    printed = subprocess.check_output(
        [sys.executable, "-c", script], cwd=tmp_path / "again", env=environment, text=True
    )
    assert printed.splitlines()[-1] == "[]"


def test_the_clock_ends_a_run_and_the_reference_opens_the_result(tmp_path, in_process):
    import transformers

    folder = runs.prepare(Recipe("scratch-tiny", minutes=0.01), samples.files(), tmp_path, ignore)
    assert summary(folder)["seconds"] >= 0.6 > [0, *(point["seconds"] for point in summary(folder)["curve"])][-2]
    _, report = transformers.LlamaForCausalLM.from_pretrained(folder, output_loading_info=True)
    assert not report["missing_keys"] and not report["unexpected_keys"]


def test_distilling_from_a_scratch_teacher(tmp_path, in_process, monkeypatch):
    monkeypatch.setitem(SIZES, "scratch-medium", Size(2, 96))
    student = runs.prepare(replace(TINY, teacher="scratch-medium", tokens=15_000), samples.files(), tmp_path, ignore)
    assert storage.read_json(student.with_name("teacher") / "config.json")["hidden_size"] == 96
    assert storage.read_json(student / "config.json")["hidden_size"] == 64 and gain(summary(student)) > 0.5


def test_a_student_follows_its_pretrained_teacher(tmp_path, in_process, pretrained):
    taught = replace(TINY, teacher=str(pretrained), tokens=15_000)
    alone, led = (runs.prepare(replace(taught, alpha=a), samples.files(), tmp_path, ignore) for a in (0, 1))
    assert storage.read_json(led / "config.json")["vocab_size"] == 1024 and not (led / "substitution.json").exists()
    assert gain(summary(alone)) > gain(summary(led)) + 0.15  # This teacher is random, so following it costs.


def test_continuing_a_pretrained_model(tmp_path, in_process, pretrained):
    continued = Recipe(str(pretrained), minutes=1000, tokens=10_000, learning_rate=0.003)
    folder = runs.prepare(continued, samples.files(), tmp_path, ignore)
    assert gain(summary(folder)) > 0.2
    assert load_file(folder / WEIGHTS).keys() == load_file(pretrained / WEIGHTS).keys()


@pytest.mark.parametrize("adapters", [True, False])
def test_fine_tuning(tmp_path, in_process, pretrained, adapters):
    files = samples.files().head(12)
    tuned = runs.finetune(pretrained, files, 1000, tmp_path, ignore, adapters)
    assert gain(tuned.summary) > 0 and (tuned.folder == pretrained) == adapters == (tuned.adapter is not None)
    if adapters:
        stored = load_file(tuned.adapter)
        assert len(stored) == 2 * 7 * 2 and stored["model.layers.1.mlp.up_proj.lora_B"].any()


def test_budget_zero_needs_no_torch(pretrained):
    script = (
        "import sys; from stenocode.training.backbone import recipe, runs as backbones;"
        "print(backbones.prepare(recipe.Recipe(sys.argv[1]), None, None, None), 'torch' in sys.modules)"
    )
    printed = subprocess.run([sys.executable, "-c", script, pretrained], capture_output=True, text=True, check=True)
    assert printed.stdout == f"{pretrained} False\n"


def test_too_little_data(tmp_path):
    for files, tokens in ((samples.files().head(1), r"[1-9][\d,]*"), (samples.files().clear(), "0")):
        with pytest.raises(StenoError, match=f"^{tokens} tokens of code are too few to train on"):
            runs.prepare(TINY, files, tmp_path, ignore)


@pytest.mark.parametrize("rate", [30, 1e30])
def test_a_diverging_run_leaves_no_weights(tmp_path, in_process, rate):
    with pytest.raises(StenoError, match="diverged"):
        runs.prepare(replace(TINY, learning_rate=rate, tokens=8000), samples.files(), tmp_path, ignore)
    assert not list(tmp_path.glob("*/model/*.safetensors"))


def test_running_out_of_memory(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(launch, "run", lambda folder, *_: worker.main(folder))
    monkeypatch.setattr(Trainer, "step", lambda *_: torch.empty(2**50))
    runs.prepare(TINY, samples.files(), tmp_path, ignore)
    assert "ran out of memory" in capsys.readouterr().out


def parsed(*options):
    parser = argparse.ArgumentParser()
    recipe.add_options(parser)
    return recipe.from_options(parser.parse_args(options))


def test_default_budgets():
    assert parsed() == Recipe() and parsed("--backbone", "scratch").minutes == 15


@pytest.mark.parametrize(
    "options", ["--budget -1", "--budget nan", "--backbone scratch --budget 0", "--teacher scratch", "--alpha 2"]
)
def test_bad_options(options):
    with pytest.raises(StenoError, match=options.split()[0]):
        parsed(*options.split())
