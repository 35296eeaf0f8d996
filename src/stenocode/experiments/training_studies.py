"""The papers' experiments that train or export a backbone, which then serves beside the base's counts and rankers."""

import tempfile
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path

import polars as pl

from stenocode import progress, settings, storage
from stenocode.datasets import cases, documents, selection
from stenocode.datasets.abbreviations import SetRule
from stenocode.datasets.cases import Sample
from stenocode.engine.backbone.prompt import Backbone
from stenocode.engine.engine import Switches
from stenocode.engine.model import Model
from stenocode.errors import TooLittleData
from stenocode.evaluation import metrics, paired
from stenocode.evaluation.metrics import RECIPROCAL_RANK
from stenocode.evaluation.trials import Trial, personal_trial
from stenocode.experiments.studies import Row, Study, figures, run
from stenocode.registry import curves
from stenocode.training.backbone import pretrained, runs
from stenocode.training.backbone.export import export_backbone
from stenocode.training.backbone.job import SUMMARY
from stenocode.training.backbone.recipe import SIZES, Recipe

_ALONE = Switches(counts=False)  # As in the R paper. It also spares fitting rankers to each backbone.
_TIMED_EVENTS = 100


def _serving(study: Study, model: Model, weights: Path, adapter: Path | None = None, quantize: bool = True) -> Model:
    folder = Path(tempfile.mkdtemp(dir=study.scratch))
    export_backbone(weights, folder, quantize, adapter)
    return replace(model, backbone=Backbone(folder))


def _train(study: Study, recipe: Recipe) -> Path:
    with curves.logged(f"experiment: {recipe.backbone}", asdict(recipe)) as log:
        return runs.prepare(recipe, study.training, settings.home() / "training", log)


def _tokens(weights: Path) -> int:
    return int(storage.read_json(weights / SUMMARY)["tokens"])


def _gains(before: pl.DataFrame, after: pl.DataFrame) -> Row:
    scores = {"accuracy_gain": ("letters", paired.RIGHT), "mrr_gain": ("complete", RECIPROCAL_RANK)}
    return {
        name: paired.gain(before.filter(task=task), after.filter(task=task), score)
        for name, (task, score) in scores.items()
        if task in after["task"]
    }


def _row(results: pl.DataFrame, before: pl.DataFrame | None) -> Row:
    found = {name: figure for name, figure in figures(results).items() if name != "compression"}
    return found if before is None else found | _gains(before, results)


def _latency(study: Study, model: Model, switches: Switches) -> Row:
    longest = max(study.documents, key=lambda document: len(document.symbols))
    typed = cases.typing_down(longest, "complete", _TIMED_EVENTS + 1, cases.Words(()))
    times = run(model, typed, switches)["ms"].to_numpy()[1:]
    return {"median_ms": metrics.quantile(times, 0.5), "p95_ms": metrics.quantile(times, 0.95)} if len(times) else {}


def decoding(study: Study) -> Iterator[Row]:
    """Each row adds one technique to the row above."""
    recipe = replace(study.student, teacher=None, preprocessing="none")
    first = _train(study, recipe)
    recipe = replace(recipe, tokens=recipe.tokens or _tokens(first))
    others = [_train(study, replace(recipe, preprocessing=way)) for way in ("literals", "variables")]
    plain, literals, variables = (_serving(study, study.paper, weights) for weights in (first, *others))
    unstopped = replace(_ALONE, early_stopping=False)
    steps = {
        "plain": (plain, replace(unstopped, prefix_generation=False), first),
        "+ prefix generation": (plain, unstopped, first),
        "+ literal placeholders": (literals, unstopped, others[0]),
        "+ variable substitution": (variables, unstopped, others[1]),
        "+ early stopping": (variables, _ALONE, others[1]),
    }
    asked, before = study.cases(study.paper, events=True), None
    for name, (model, switches, weights) in progress.track(steps.items(), "Decoding techniques"):
        results = run(model, asked, switches)
        yield {"model": name, "tokens": _tokens(weights)} | _row(results, before) | _latency(study, model, switches)
        before = results


def distillation(study: Study) -> Iterator[Row]:
    name = study.student.teacher or str(runs.weights_of(study.bundle))
    recipe = replace(study.student, teacher=name)
    distilled = _train(study, recipe)
    teacher = distilled.with_name("teacher") if name in SIZES else pretrained.locate(name)
    plain = runs.retrain_alone(distilled)
    asked, before = study.cases(study.paper, events=True), None
    models = {"plain student": plain, "distilled student": distilled, "teacher": teacher}
    for label, weights in progress.track(models.items(), "Teacher and students"):
        model = _serving(study, study.paper, weights)
        results, tokens = run(model, asked, _ALONE), _tokens(weights) if (weights / SUMMARY).exists() else "pretrained"
        yield {"model": label, "tokens": tokens} | _row(results, before) | _latency(study, model, _ALONE)
        before = results if before is None else before


def quantization(study: Study) -> Iterator[Row]:
    asked, before = study.cases(study.paper, events=True), None
    unquantized = _serving(study, study.paper, runs.weights_of(study.bundle), quantize=False)
    for name, model in progress.track({"fp32": unquantized, "int8": study.paper}.items(), "Quantization"):
        results = run(model, asked)
        yield {"model": name} | _row(results, before) | _latency(study, model, Switches())
        before = results


def _personal_models(study: Study, files: pl.DataFrame) -> Iterator[tuple[str, Trial]]:
    seen, language = selection.seen_files(files), files["language"][0]
    trial = personal_trial(study.paper, documents.lex(files), SetRule("paper"))
    words = trial.model.knowledge[language].abbreviations
    new_set = {language: replace(study.paper.knowledge[language], abbreviations=words)}
    yield "base", replace(trial, model=study.paper)
    yield (
        "new abbreviations only",
        replace(trial, model=replace(study.paper, knowledge=study.paper.knowledge | new_set)),
    )
    yield "with the repository's counts", trial
    weights, minutes = runs.weights_of(study.bundle), study.student.minutes
    with curves.logged("experiment: fine-tuning", {"minutes": minutes}) as log:
        tuned = runs.finetune(weights, seen, minutes, settings.home() / "training", log)
    yield "fine-tuned", replace(trial, model=_serving(study, trial.model, tuned.folder, tuned.adapter))


def personalization(study: Study) -> Iterator[Row]:
    """Each repository in its main language, then all of them pooled."""
    sample, pooled = Sample(study.lines // 2, study.events // 2, 0, ("letters",)), list[dict[str, pl.DataFrame]]()
    for (name,), files in study.test.group_by("repository", maintain_order=True):
        sizes = files.group_by("language").agg(pl.col("text").str.len_bytes().sum()).sort("text", "language")
        try:
            trials = dict(_personal_models(study, files.filter(language=sizes["language"][-1])))
        except TooLittleData:
            progress.say(f"{name} has too little code to fine-tune on, so it is left out.")
            continue
        pooled.append({label: run(trial.model, trial.cases(sample)) for label, trial in trials.items()})
        yield from _personal_rows("/".join(str(name).split("/")[-2:]), pooled[-1])
    if len(pooled) > 1:
        yield from _personal_rows("all", {label: pl.concat(each[label] for each in pooled) for label in pooled[0]})


def _personal_rows(repository: str, results: dict[str, pl.DataFrame]) -> Iterator[Row]:
    for label, each in results.items():
        gains = _gains(results["with the repository's counts"], each) if label == "fine-tuned" else {}
        yield {"repository": repository, "model": label} | figures(each) | gains
