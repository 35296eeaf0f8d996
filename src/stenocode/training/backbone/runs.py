"""What the flows ask of training: a backbone for the base model, and one fine-tuned for a repository.

Nothing here imports torch. Work is kept under a digest of its inputs, so the same call resumes after a kill.
"""

import hashlib
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from stenocode import extras, layout, storage
from stenocode.bundles.manifest import WEIGHTS, read_manifest
from stenocode.engine.backbone import substitution
from stenocode.training.backbone import dataset, launch, pretrained, sequences, tokenizer
from stenocode.training.backbone.job import (
    ADAPTER,
    SUMMARY,
    Job,
    flops_per_token,
    read_config,
    tokens_per_second,
    weight_files,
)
from stenocode.training.backbone.launch import Log
from stenocode.training.backbone.recipe import SIZES, Recipe

_CHARACTERS_PER_TOKEN = 5
_FEWEST_CHARACTERS, _MOST_CHARACTERS = 200_000, 10**9
_KEPT_SECONDS = 7 * 24 * 3600
_SCRATCH_RATE, _CONTINUING_RATE = 0.01, 1e-4
_TUNING_RATE, _ADAPTER_RATE, _ADAPTER_RANK, _TUNING_EPOCHS = 5e-4, 1e-3, 16, 2
_ADAPT_FROM_BYTES = 100 * 10**6  # A smaller model is tuned whole.
_DESCRIPTION = "config.json", tokenizer.FILE, substitution.FILE


@dataclass(frozen=True)
class Tuned:
    """A Llama-format folder, the adapter to apply to it if any, and the run's summary."""

    folder: Path
    adapter: Path | None
    summary: dict[str, Any]


def prepare(recipe: Recipe, files: pl.DataFrame, work_folder: Path, log: Log) -> Path:
    """The Llama-format folder that the recipe asks for. `files` has repository, path, language and text."""
    size = SIZES.get(recipe.backbone)
    if size is None and not recipe.minutes:
        return pretrained.locate(recipe.backbone)
    extras.require("train", "Training a backbone")
    outside = recipe.teacher if size else recipe.backbone
    source = pretrained.locate(outside, served=not size) if outside and outside not in SIZES else None
    config = size.config(size.vocabulary) if size else read_config(source or "")
    files = _enough(files, config, recipe.minutes, recipe.tokens, recipe.seed)
    with _workplace(work_folder, files, source, recipe) as folder:
        data = dataset.write(folder / "dataset", files, source, size, recipe.preprocessing, recipe.seed)
        rate = recipe.learning_rate or (_SCRATCH_RATE if size else _CONTINUING_RATE)
        job = Job(
            model=str(data if size else source),
            dataset=str(data),
            seconds=recipe.minutes * 60,
            tokens=recipe.tokens,
            epochs=8 if size else 2,
            rate=rate,
            teacher=str(source) if size and source else None,
            alpha=recipe.alpha,
            seed=recipe.seed,
        )
        if recipe.teacher in SIZES:
            job, teacher = replace(job, seconds=job.seconds / 2), folder / "teacher"
            blank, larger = _describe(folder / "blank-teacher", data), SIZES[recipe.teacher]
            storage.write_json(blank / "config.json", larger.config(read_config(data)["vocab_size"]))
            _run(replace(job, model=str(blank)), teacher, "Training the teacher", log, "teacher_", recipe.processes)
            job = replace(job, teacher=str(teacher))
        return _run(job, folder / "model", f"Training {recipe.backbone}", log, "", recipe.processes)


def weights_of(base: Path) -> Path:
    """The Llama-format folder that a base bundle's backbone was exported from."""
    if (base / WEIGHTS).is_dir():
        return base / WEIGHTS
    return pretrained.locate(read_manifest(base)["lineage"]["backbone"]["backbone"])


def retrain_alone(student: Path) -> Path:
    """A distilled student's twin: the same start, and the same tokens in the same order, with no teacher."""
    summary, job = storage.read_json(student / SUMMARY), Job.load(student)
    alone = replace(job, teacher=None, tokens=summary["tokens"], seconds=1e9, rows=summary["rows"] // summary["step"])
    return _run(alone, student.with_name("alone"), "Training the student alone", lambda *_: None, "", 1)


def finetune(
    backbone: Path, files: pl.DataFrame, minutes: float, work_folder: Path, log: Log, adapters: bool | None = None
) -> Tuned:
    """Tune a Llama-format folder on a repository's files. By default a large model gets adapters."""
    extras.require("train", "Fine-tuning")
    backbone = backbone.resolve()
    if adapters is None:
        adapters = sum(path.stat().st_size for path in weight_files(backbone)) >= _ADAPT_FROM_BYTES
    files = _enough(files, read_config(backbone), minutes, None, 0)
    with _workplace(work_folder, files, backbone, (minutes, adapters)) as folder:
        job = Job(
            model=str(backbone),
            dataset=str(dataset.write(folder / "dataset", files, backbone)),
            seconds=minutes * 60,
            epochs=_TUNING_EPOCHS,
            rate=_ADAPTER_RATE if adapters else _TUNING_RATE,
            rank=_ADAPTER_RANK if adapters else 0,
        )
        result = _run(job, folder / "model", "Fine-tuning", log, "", 1)
    summary = storage.read_json(result / SUMMARY)
    return Tuned(backbone, result / ADAPTER, summary) if adapters else Tuned(result, None, summary)


def _enough(files: pl.DataFrame, config: dict[str, Any], minutes: float, tokens: int | None, seed: int) -> pl.DataFrame:
    """No more text than the budget can use, since preparing it takes time too."""
    expected = min(minutes * 60 * tokens_per_second(flops_per_token(config)), tokens or _MOST_CHARACTERS)
    characters = min(max(expected * _CHARACTERS_PER_TOKEN, _FEWEST_CHARACTERS), _MOST_CHARACTERS)
    return sequences.choose(files, int(characters), seed)


@contextmanager
def _workplace(work_folder: Path, files: pl.DataFrame, source: Path | None, settings: object) -> Iterator[Path]:
    weights = weight_files(source) if source else []
    digest = hashlib.sha256(repr((settings, [(str(path), path.stat().st_mtime_ns) for path in weights])).encode())
    for language, text in files.select("language", "text").iter_rows():
        digest.update(f"{language}\0{text}\0".encode())
    name = digest.hexdigest()[:16]
    with storage.locked(f"training-{name}"):
        for job in work_folder.glob("*/model/job.json"):  # Every call and checkpoint touches its folder.
            old = job.parts[-3] != name and time.time() - job.parent.stat().st_mtime > _KEPT_SECONDS
            if old and re.fullmatch("[0-9a-f]{16}", job.parts[-3]):  # The folder may hold a project's own work too.
                storage.remove(job.parents[1], ignore_errors=True)
        yield work_folder.resolve() / name


def _describe(folder: Path, source: Path) -> Path:
    """Copy everything of a model but its weights."""
    layout.make_folder(folder)
    for name in _DESCRIPTION:
        if (source / name).exists():
            shutil.copyfile(source / name, folder / name)
    return folder


def _run(job: Job, folder: Path, description: str, log: Log, prefix: str, processes: int) -> Path:
    job.save(_describe(folder, Path(job.model)))
    launch.run(folder, description, log, prefix, processes)
    return folder
