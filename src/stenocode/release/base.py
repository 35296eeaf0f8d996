"""The stages of a base model. Each returns its folder."""

import sysconfig
from dataclasses import asdict, dataclass
from pathlib import Path

import polars as pl

from stenocode import progress, storage
from stenocode.bundles import bundle_files, lineage
from stenocode.bundles.backbones import DEFAULT_BACKBONE
from stenocode.bundles.manifest import WEIGHTS
from stenocode.bundles.naming import BASE
from stenocode.corpus.snapshot import Snapshot
from stenocode.datasets import selection
from stenocode.datasets.abbreviations import SetRule
from stenocode.datasets.cases import Sample
from stenocode.datasets.counting import base_knowledge
from stenocode.datasets.documents import Document, grouped
from stenocode.engine.backbone.prompt import Backbone
from stenocode.engine.model import Model, Rankers, save_knowledge
from stenocode.evaluation import findings
from stenocode.evaluation.trials import Trial
from stenocode.languages import COUNTED
from stenocode.registry import tracking
from stenocode.release import stages
from stenocode.repos import published, sources
from stenocode.repos.sources import Crawl, Source
from stenocode.training.backbone.export import export_backbone
from stenocode.training.backbone.job import SUMMARY
from stenocode.training.backbone.recipe import Recipe
from stenocode.training.rankers import all_rankers, unseen_folds

BY_FAMILY = "held_out_by_family"  # In the lineage: the languages that did not fall back to holding out files.
_SAMPLE, _TIMED = Sample(240, 160, 30, (*Sample.tasks, "hurried")), 40


@dataclass(frozen=True)
class Options:
    abbreviations: SetRule = SetRule()
    effort: int | None = None  # Runs of lines to refit the rankers on. By default it follows the corpus's size.
    is_starter: bool = False  # Someone is waiting for a first model, so tests are not counted and nothing is measured.


def starter_source() -> str:
    """Code that every machine has."""
    return sysconfig.get_paths()["stdlib"]


def to_read(given: list[str]) -> list[str | Source]:
    """For a shared registry, only what is published."""
    is_public = not tracking.is_shared() or given == [starter_source()]
    return [source if is_public else published.for_a_base(source) for source in given]


def request(given: list[str], crawl: Crawl | None) -> str:
    """The same for two builds that were asked to read the same."""
    return stages.digest(sorted(sources.named(source).key for source in given), crawl or Crawl())


def select(snapshot: Snapshot, is_starter: bool = False) -> Path:
    return stages.select(BASE, snapshot, selection.starter_files if is_starter else selection.base_files)


def training_table(files: Path) -> pl.DataFrame:
    return stages.table(files).filter(held_out=False)


def sides(files: Path) -> tuple[list[Document], list[Document]]:
    """The files to learn from, and the held-out ones."""
    both = list(zip(stages.lexed(files), stages.table(files, "held_out").to_series(), strict=True))
    return [file for file, is_out in both if not is_out], [file for file, is_out in both if is_out]


def export(weights: Path) -> Path:
    """`weights` is a Llama-format folder that has not seen the held-out files."""

    def write(folder: Path) -> None:
        with progress.bar("Exporting the backbone to int8"):
            export_backbone(weights, folder / "backbone")
        if (weights / SUMMARY).exists():
            (folder / WEIGHTS).mkdir()
            for file in [*weights.glob("*.json"), *weights.glob("*.safetensors")]:
                bundle_files.link_or_copy(file, folder / WEIGHTS / file.name)

    return stages.run(BASE, "backbone", stages.stamp(weights), write)


def fit(files: Path, backbone: Path, recipe: Recipe, options: Options) -> Path:
    """The shipped rankers. Those that judge the backbone are refitted for any but the default one."""

    def write(folder: Path) -> None:
        rankers = Rankers.load()
        if recipe.backbone != DEFAULT_BACKBONE:
            seen, held_out = sides(files)
            effort = options.effort or all_rankers.default_effort(sum(len(file.symbols) for file in seen))
            model = Model(Backbone(backbone / "backbone"), rankers, {})
            scenes = unseen_folds.make_scenes(seen or held_out, options.abbreviations)
            for name in all_rankers.OF_BACKBONE:
                model = all_rankers.refit(model, name, scenes, effort)
            rankers = model.rankers
        rankers.save(folder / "rankers")

    return stages.run(BASE, "rankers", (files.name, backbone.name, recipe, options), write)


def count(files: Path, rule: SetRule, champion: Path | None, held_out_too: bool) -> Path:
    """The counts that are served have every file. Those that are measured lack the held-out ones."""

    def write(folder: Path) -> None:
        seen, held_out = sides(files)
        by_language = grouped(seen + held_out * held_out_too, "counted_as")
        description = "Counting all files" if held_out_too else "Counting the training files"
        for name, language in progress.track(COUNTED.items(), description):
            projects = list(grouped(by_language.get(name, []), "repository").values())
            save_knowledge({name: base_knowledge(projects, language, rule, known[name])}, folder)

    known = {name: stages.familiar(champion, name, "corpus") for name in COUNTED}
    return stages.run(BASE, "counts" if held_out_too else "trial counts", (files.name, rule, known), write)


def evaluate(files: Path, backbone: Path, rankers: Path, trial_counts: Path, recipe: Recipe) -> Path:
    def write(folder: Path) -> None:
        method = findings.BASE if stages.table(files, "by_family").to_series().all() else findings.BASE_FILES
        (seen, held_out), found = sides(files), findings.too_small(method)
        if seen and held_out:
            for part in parts:
                bundle_files.lay(part, folder / "model")
            trial = Trial(Model.load(folder / "model", backbone=recipe.backbone), held_out)
            found = findings.measure(method, [(trial, _SAMPLE)], _TIMED, stages.datasets_of(BASE))
        storage.write_json(folder / stages.FINDINGS, found)

    parts = backbone, rankers, trial_counts
    return stages.run(BASE, "figures", [part.name for part in parts], write)


def leave_unmeasured() -> Path:
    return stages.run(
        BASE, "figures", None, lambda folder: storage.write_json(folder / stages.FINDINGS, findings.STARTER)
    )


def assemble(
    snapshot: Snapshot, files: Path, parts: list[Path], figures: Path, recipe: Recipe, options: Options, asked: str
) -> Path:
    """`parts` are the backbone, the rankers and the counts, and `asked` is the `request`."""

    def write(folder: Path) -> None:
        by_family = stages.table(files, "language", "by_family").filter("by_family")["language"].unique().sort()
        settings = {"backbone": asdict(recipe), "abbreviations": asdict(options.abbreviations)}
        facts = {"effort": options.effort, BY_FAMILY: by_family.to_list(), "request": asked}
        stages.finish(folder, BASE, figures, lineage.describe(snapshot, **settings, **facts), "corpus", *parts)

    return stages.run(BASE, "bundle", ([part.name for part in (*parts, figures)], recipe, asked), write)
