"""The second stage of personalizing: a fine-tuned backbone, which must beat the budget-0 model on held-out files."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from stenocode import progress
from stenocode.bundles import bundle_files, lineage
from stenocode.bundles.manifest import MANIFEST, read_manifest
from stenocode.corpus.snapshot import Snapshot
from stenocode.datasets import documents
from stenocode.datasets.abbreviations import SetRule
from stenocode.datasets.cases import Sample
from stenocode.engine.backbone.prompt import Backbone
from stenocode.engine.engine import Engine
from stenocode.engine.model import Model
from stenocode.evaluation import findings, paired
from stenocode.evaluation.metrics import RECIPROCAL_RANK
from stenocode.evaluation.trials import answer, personal_trial, without
from stenocode.evaluation.verdict import Verdict
from stenocode.release import assembly
from stenocode.training.backbone import pretrained
from stenocode.training.backbone.export import export_backbone
from stenocode.training.backbone.runs import Tuned
from stenocode.training.backbone.sequences import TooLittleData

_SAMPLE, _TIMED = Sample(200, 300, 15, ("letters", "shorthand")), 24
_FEWEST_HELD_OUT_LINES = 100


def base_weights(base_folder: Path) -> Path:
    """The Llama-format folder that a base model's backbone was exported from."""
    if (base_folder / assembly.WEIGHTS).is_dir():
        return base_folder / assembly.WEIGHTS
    return pretrained.locate(read_manifest(base_folder)["lineage"]["backbone"]["backbone"])


def seen_files(files: pl.DataFrame) -> pl.DataFrame:
    """The files that gradient steps may see. The rest must be enough to judge the result on."""
    held_out = pl.Series(map(documents.is_held_out, files["path"]), dtype=pl.Boolean)
    lines = files.filter(held_out)["text"].str.count_matches("\n").sum()
    if len(files) < findings.LEAST_FILES or lines < _FEWEST_HELD_OUT_LINES:
        raise TooLittleData("There is too little code to hold some out.")
    return files.filter(~held_out)


def build_tuned(
    snapshot: Snapshot, base_folder: Path, untuned_folder: Path, tuned: Tuned, rule: SetRule, folder: Path
) -> Verdict:
    """Judge the tuned backbone as it would be served. If it wins, leave the untuned bundle with it in `folder`."""
    with progress.bar("Exporting the tuned backbone to int8"):
        export_backbone(tuned.folder, folder / "backbone", adapter=tuned.adapter)
    base, files = Model.load(base_folder), documents.lex(assembly.repository_files(snapshot))
    if lineage.learned_from(read_manifest(base_folder)["lineage"], snapshot):
        base = without(base, "corpus")
    trial = personal_trial(base, files, rule)
    cases = pl.concat(part.cases(sample) for part, sample in assembly.shared(_SAMPLE, trial))
    judged = pl.col("task") != "suggest"  # The two models cut their suggestions at different places.
    if cases.filter(judged).is_empty():
        raise TooLittleData("The held-out files have no code to measure on.")
    before = answer(Engine(trial.model), cases.filter(judged), "Measuring the budget-0 model")
    trial = replace(trial, model=replace(trial.model, backbone=Backbone(folder / "backbone")))
    after = answer(Engine(trial.model), cases, "Measuring the fine-tuned model")
    gain = paired.gain(before, after.filter(judged), RECIPROCAL_RANK)
    verdict = Verdict("both backbones were tested on the files that fine-tuning never saw", gain, must_gain=True)
    if not verdict.objection:
        manifest = read_manifest(untuned_folder)
        found = findings.condense(
            f"{manifest['evaluation']['method']} With fine-tuning, {verdict}.", after, trial.timings(_TIMED)
        )
        ignored = shutil.ignore_patterns("backbone", MANIFEST, assembly.REPORT, bundle_files.RECEIPT)
        shutil.copytree(
            untuned_folder, folder, copy_function=bundle_files.link_or_copy, ignore=ignored, dirs_exist_ok=True
        )
        history = manifest["lineage"] | {"fine_tuning": describe(tuned, verdict)}
        model = Model.load(folder)
        own = {file.language: model.knowledge[file.language] for file in files}
        assembly.finish(folder, manifest["name"], replace(model, knowledge=own), found, history)
    return verdict


def describe(tuned: Tuned, verdict: Verdict) -> dict[str, Any]:
    kept = {key: tuned.summary[key] for key in ("tokens", "seconds", "device", "dtype")}
    return {"adapters": tuned.adapter is not None, **kept, "gain": verdict.gain, "won": not verdict.objection}
