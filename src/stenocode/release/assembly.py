"""Putting a bundle together: the base model's from a corpus, and a repository's from the base."""

import shutil
import sysconfig
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from stenocode import progress, settings, storage
from stenocode.bundles import bundle_files, lineage, local_layer, naming
from stenocode.bundles.manifest import read_manifest, write_manifest
from stenocode.corpus.snapshot import Snapshot
from stenocode.datasets import documents
from stenocode.datasets.abbreviations import SetRule
from stenocode.datasets.cases import Sample
from stenocode.datasets.counting import base_knowledge, personal_knowledge
from stenocode.datasets.documents import Document, grouped
from stenocode.engine import layer
from stenocode.engine.backbone.prompt import Backbone
from stenocode.engine.knowledge import Knowledge
from stenocode.engine.model import Model
from stenocode.evaluation import findings, report
from stenocode.evaluation.findings import Findings
from stenocode.evaluation.trials import Trial, personal_trial, without
from stenocode.languages import LANGUAGES
from stenocode.training.backbone.export import export_backbone
from stenocode.training.backbone.job import SUMMARY
from stenocode.training.backbone.recipe import Recipe
from stenocode.training.rankers import all_rankers, unseen_folds

REPORT = "report.html"
WEIGHTS = "weights"  # In a base whose backbone was trained here: its Llama-format folder, to fine-tune from.
_PROJECT_BYTES = 8 * 10**6  # Per repository and language, so that none fills the base's counts,
_LANGUAGE_BYTES = 120 * 10**6  # and per language, which bounds the memory of training.
_REPOSITORY_BYTES = 200 * 10**6
_LEAST_FAMILIES = 4
_BASE_SAMPLE, _BASE_TIMED = Sample(240, 160, 30), 40
_PERSONAL_SAMPLE, _PERSONAL_TIMED = Sample(100, 80, 15, ("letters", "shorthand")), 24


@dataclass(frozen=True)
class Options:
    abbreviations: SetRule = SetRule()
    effort: int | None = None  # Runs of lines to fit the rankers on. By default it follows the corpus's size.


def starter_source() -> str:
    """Code that every machine has."""
    return sysconfig.get_paths()["stdlib"]


def _within(snapshot: Snapshot, project_bytes: int, language_bytes: int) -> pl.DataFrame:
    """A stable random choice of files within the limits. Every repository keeps its first files before any its last."""
    size = pl.col("text").str.len_bytes().cast(pl.Int64)
    index = snapshot.scan().select("repository", "language", "path", size=size).collect(engine="streaming")
    order = pl.Series([documents.shuffle_key("size", path) for path in index["path"]])
    start = pl.col("size").cum_sum() - pl.col("size")
    chosen = (
        index.sort(order, "repository")
        .with_columns(start=start.over("repository", "language"))
        .sort("start", maintain_order=True)
        .filter(pl.col("start") < project_bytes)
        .filter(start.over("language") < language_bytes)
    )
    kept = snapshot.scan().join(chosen.lazy(), on=["repository", "language", "path"], how="semi")
    return kept.sort("repository", "path", "language").collect(engine="streaming")


def base_files(snapshot: Snapshot) -> pl.DataFrame:
    """The files to learn from, with the column `held_out`: test families where there are enough, or else files."""
    files = _within(snapshot, max(_PROJECT_BYTES, _LANGUAGE_BYTES // 8 // len(snapshot.repositories)), _LANGUAGE_BYTES)
    by_family = pl.col("split") == "test"
    share = by_family.mean().over("language")
    enough = (pl.col("family").n_unique().over("language") >= _LEAST_FAMILIES) & share.is_between(0.02, 0.5)
    by_file = pl.Series(list(map(documents.is_held_out, files["path"]))) & (len(files) >= findings.LEAST_FILES)
    return files.with_columns(by_family=enough, held_out=pl.when(enough).then(by_family).otherwise(by_file))


def _familiar(champion: Path | None, language: str, scope: str) -> list[str]:
    """The set that users of the champion have learned."""
    if champion is None or not (champion / "languages" / language / scope).exists():
        return []
    return list(storage.read_json(champion / "languages" / language / "abbreviations.json"))


def _count_corpus(
    files: Sequence[Document], rule: SetRule, champion: Path | None, description: str
) -> dict[str, Knowledge]:
    by_language = grouped(files, "language")
    return {
        name: base_knowledge(
            list(grouped(by_language.get(name, []), "repository").values()),
            language,
            rule,
            _familiar(champion, name, "corpus"),
        )
        for name, language in progress.track(LANGUAGES.items(), description)
    }


def shared(sample: Sample, trial: Trial) -> Iterator[tuple[Trial, Sample]]:
    """The sample divided among the languages by their size."""
    total = sum(len(document.symbols) for document in trial.documents)
    for files in grouped(trial.documents, "language").values():
        share = sum(len(document.symbols) for document in files) / max(total, 1)
        yield replace(trial, documents=files), sample.scaled(share)


def finish(folder: Path, name: str, model: Model, found: Findings, history: dict[str, Any]) -> None:
    """Write the report and the manifest of a bundle whose other parts are in place."""
    sets = {language: each.abbreviations for language, each in model.knowledge.items() if each.tables}
    storage.write_text(folder / REPORT, report.html(name, found, history, sets))
    write_manifest(folder, {"name": name, "lineage": history, "evaluation": found})


def _datasets(name: str) -> Path:
    return settings.home() / "datasets" / name


def build_base(
    snapshot: Snapshot,
    files: pl.DataFrame,
    weights: Path,
    recipe: Recipe,
    options: Options,
    folder: Path,
    champion: Path | None = None,
) -> None:
    """`files` come from `base_files`, and `weights` is a Llama-format folder that has not seen the held-out ones."""
    with progress.bar("Exporting the backbone to int8"):
        export_backbone(weights, folder / "backbone")
        if (weights / SUMMARY).exists():
            shutil.copytree(
                weights,
                folder / WEIGHTS,
                ignore=lambda _, names: [n for n in names if not n.endswith((".json", ".safetensors"))],
            )
    with progress.bar("Lexing"):
        seen, held_out = documents.lex(files.filter(~pl.col("held_out"))), documents.lex(files.filter("held_out"))
    effort = options.effort or all_rankers.default_effort(sum(len(document.symbols) for document in seen))
    rule = options.abbreviations
    model = all_rankers.fit_rankers(
        unseen_folds.make_scenes(seen or held_out, rule), Backbone(folder / "backbone"), effort
    )
    method = findings.BASE if files["by_family"].all() else findings.BASE_FILES
    found = findings.too_small(method)
    if seen and held_out:
        trial = Trial(
            replace(model, knowledge=_count_corpus(seen, rule, champion, "Counting the training files")), held_out
        )
        found = findings.measure(method, [(trial, _BASE_SAMPLE)], _BASE_TIMED, _datasets(naming.BASE))
    model = replace(model, knowledge=_count_corpus(seen + held_out, rule, champion, "Counting all files"))
    model.save_rankers(folder)
    model.save_knowledge(folder)
    history = lineage.describe(snapshot, backbone=asdict(recipe), abbreviations=asdict(rule), effort=effort)
    finish(folder, naming.BASE, model, found, history)


def repository_files(snapshot: Snapshot) -> pl.DataFrame:
    return _within(snapshot, _REPOSITORY_BYTES, _REPOSITORY_BYTES)


def _own_counts(base: Model, files: Sequence[Document], rule: SetRule, champion: Path | None) -> dict[str, Knowledge]:
    """For each language of the files, the repository's tables alone, and its set."""
    found = {}
    for name, each in grouped(files, "language").items():
        counted = personal_knowledge(base.knowledge[name], each, rule, _familiar(champion, name, "repository"))
        own = {scope: table for scope, table in counted.tables.items() if scope.startswith("repository")}
        found[name] = replace(counted, tables=own)
    return found


def build_personal(
    snapshot: Snapshot, name: str, start: Path, rule: SetRule, folder: Path, champion: Path | None = None
) -> None:
    """The base with the repository's counts and abbreviations: measured on a fifth of the files, then given all.

    `start` is a base, or a personal bundle whose base and backbone are to be kept.
    """
    earlier = read_manifest(start)["lineage"]
    origin = earlier.get("base") or {"version": start.name, **earlier}
    base = without(without(Model.load(start), "repository"), "repository-shapes")
    with progress.bar("Counting the repository"):
        files = documents.lex(repository_files(snapshot))
        knowledge = _own_counts(base, files, rule, champion)
    seen = lineage.learned_from(origin, snapshot)
    method = findings.PERSONAL + findings.SEEN * seen
    found = findings.too_small(method)
    if len(files) >= findings.LEAST_FILES and all(documents.hold_out(files)):
        trial = personal_trial(without(base, "corpus") if seen else base, files, rule)
        found = findings.measure(method, shared(_PERSONAL_SAMPLE, trial), _PERSONAL_TIMED, _datasets(name))
    ignored = shutil.ignore_patterns(WEIGHTS, bundle_files.RECEIPT, "repository*")
    shutil.copytree(start, folder, copy_function=bundle_files.link_or_copy, ignore=ignored, dirs_exist_ok=True)
    for language, each in knowledge.items():
        each.save(folder / "languages" / language)
    tuned = {"fine_tuning": earlier["fine_tuning"]} if "fine_tuning" in earlier else {}
    history = lineage.describe(snapshot, abbreviations=asdict(rule), base=origin, **tuned)
    finish(folder, name, replace(base, knowledge=knowledge), found, history)


def build_layer(snapshot: Snapshot, tree: Path, under: Path, rule: SetRule) -> Path:
    """Count a working tree into its local layer, unless that is up to date. `under` is the bundle that serves it."""
    current = local_layer.find(tree)
    if current and not bundle_files.is_whole(current):
        current = None
    if current and storage.read_json(current / layer.FILE)["content"] == snapshot.content:
        return current
    with progress.bar("Counting the working tree"), storage.scratch(f"{naming.after(str(tree))}.layer") as folder:
        files = documents.lex(repository_files(snapshot))
        layer.save(folder, _own_counts(Model.load(under), files, rule, current), snapshot.content)
        return local_layer.publish(tree, folder)
