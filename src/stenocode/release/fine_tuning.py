"""The stages that follow fine-tuning: the tuned backbone must clearly beat the base's on held-out files."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from stenocode import progress
from stenocode.bundles import bundle_files
from stenocode.bundles.manifest import read_manifest, write_manifest
from stenocode.corpus.snapshot import Snapshot
from stenocode.datasets.abbreviations import SetRule
from stenocode.engine.backbone.prompt import Backbone
from stenocode.engine.model import Model
from stenocode.evaluation import verdict
from stenocode.evaluation.trials import is_in_corpus, personal_trial
from stenocode.evaluation.verdict import Verdict
from stenocode.release import stages
from stenocode.training.backbone.export import export_backbone
from stenocode.training.backbone.runs import Tuned


def build_for(name: str) -> str:
    """It is apart from the model's own build, so that pushes go on while it trains."""
    return f"{name}.tuning"


def export(build: str, untuned: Path, tuned: Tuned) -> Path:
    """The untuned bundle with the tuned backbone in it, as it would be served."""

    def write(folder: Path) -> None:
        with progress.bar("Exporting the tuned backbone to int8"):
            export_backbone(tuned.folder, folder / "backbone", adapter=tuned.adapter)
        write_manifest(bundle_files.lay(untuned, folder, "backbone"), read_manifest(untuned))

    weights = stages.stamp(tuned.adapter.parent if tuned.adapter else tuned.folder)
    return stages.run(build, "backbone", (bundle_files.identity(untuned), weights), write)


def judge(snapshot: Snapshot, files: Path, base: Path, exported: Path, rule: SetRule) -> Verdict:
    old = personal_trial(Model.load(base, refreshed=True), stages.lexed(files), rule, is_in_corpus(snapshot, base))
    new = replace(old, model=replace(old.model, backbone=Backbone(exported / "backbone")))
    method = "both backbones were tested on the files that fine-tuning never saw"
    return verdict.judge_backbone(method, new, old.model)


def describe(tuned: Tuned, judged: Verdict) -> dict[str, Any]:
    kept = {key: tuned.summary[key] for key in ("tokens", "seconds", "device", "dtype")}
    return {"adapters": tuned.adapter is not None, **kept, "gain": judged.gain, "won": not judged.objection}


def assemble(untuned: Path, exported: Path, figures: Path, outcome: dict[str, Any]) -> Path:
    def write(folder: Path) -> None:
        manifest = read_manifest(untuned)
        history = manifest["lineage"] | {"fine_tuning": outcome}
        stages.finish(folder, manifest["name"], figures, history, "repository", exported)

    return stages.run(stages.build_of(exported), "bundle", (exported.name, figures.name), write)
