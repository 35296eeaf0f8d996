"""Fit the rankers that ship in the package: `make rankers`, or `python -m tools.ship_rankers FOLDER [STAGE...]`.

FOLDER keeps the source packages. It takes about 25 minutes on two cores, and needs the default base model's backbone.
"""

import argparse
import multiprocessing
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from stenocode.bundles import backbones, local_models
from stenocode.bundles.manifest import read_manifest
from stenocode.corpus.build import build
from stenocode.datasets import documents, selection
from stenocode.datasets.abbreviations import SetRule
from stenocode.datasets.documents import Document, grouped
from stenocode.engine.backbone.prompt import Backbone
from stenocode.engine.counts.mixture import Mixer
from stenocode.engine.model import SHIPPED, Model, Rankers
from stenocode.engine.ranking.forest import Forest
from stenocode.languages import LANGUAGES
from stenocode.training.rankers import all_rankers, unseen_folds, usual_spacing
from stenocode.training.rankers.unseen_folds import Scene
from tools import source_packages

EFFORT = 1000
_jobs: list[Callable[[int], list[Any]]] = []


def read(folder: Path) -> list[Document]:
    found = []
    for package, path in zip(source_packages.listed(), source_packages.download(folder), strict=True):
        found += documents.lex(selection.repository_files(build([path])).filter(language=package.language))
    return found


def _run_job(seed: int) -> list[Any]:
    return _jobs[-1](seed)


def _on_all_cores(job: Callable[[int], list[Any]], seeds: range) -> Iterator[list[Any]]:
    """Forked, since the scenes are too large to send. Each process computes on one thread."""
    _jobs[:] = [job]
    with multiprocessing.get_context("fork").Pool() as pool:
        yield from pool.imap(_run_job, seeds, 4)


def _rounded(array: np.ndarray, steps: int) -> Any:
    return (np.rint(array * steps) / steps).astype(np.float32)


def _small(rankers: Rankers) -> Rankers:
    """Rounded numbers compress to a third of the size, and rank as well."""

    def forest(trees: Forest) -> Forest:
        borders: Any = trees.borders.astype(np.float16)
        return Forest(
            trees.features.astype(np.int16), borders, _rounded(trees.leaves, 128).astype(np.float16), trees.bias
        )

    def mixer(network: Mixer) -> Mixer:
        return Mixer(**{name: _rounded(array, 256) for name, array in vars(network).items()})

    named = {name: replace(each, forest=forest(each.forest)) for name, each in rankers.named.items()}
    return Rankers(mixer(rankers.mixer), replace(rankers.spacing, mixer=mixer(rankers.spacing.mixer)), named)


def fit(files: list[Document], scenes: list[list[Scene]], stages: Sequence[str], effort: int) -> None:
    """Each stage starts from what is shipped, and is stored as soon as it is done."""
    os.environ["STENO_THREADS"] = "1"
    if not backbones.is_default(read_manifest(base := local_models.find(None))["lineage"]):
        raise SystemExit(
            f"The base model's backbone is not {backbones.DEFAULT_BACKBONE}; run `make run` in a new home."
        )
    model = Model(Backbone(base / "backbone"), Rankers.load(), {})
    for stage in stages:
        if stage == "spacing":
            usual = {
                name: usual_spacing.count(list(grouped(each, "repository").values()), LANGUAGES[name])
                for name, each in grouped(files, "language").items()
            }
            model = replace(model, rankers=replace(model.rankers, spacing=replace(model.rankers.spacing, usual=usual)))
        model = all_rankers.refit(model, stage, scenes, effort, _on_all_cores)
        model = replace(model, rankers=_small(model.rankers))
        model.rankers.save(SHIPPED)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("stages", nargs="*", help=f"of {', '.join(all_rankers.STAGES)}; by default all")
    parser.add_argument("--effort", type=int, default=EFFORT)
    given = parser.parse_args()
    files = read(given.folder)
    fit(files, unseen_folds.make_scenes(files, SetRule()), given.stages or list(all_rankers.STAGES), given.effort)


if __name__ == "__main__":
    main()
