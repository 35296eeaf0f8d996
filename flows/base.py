"""The steps to a base model, which the train flow and a first personalization share."""

from contextlib import AbstractContextManager
from functools import partial
from typing import Any

from stenocode import storage
from stenocode.corpus.sources import Crawl
from stenocode.registry import contest, freshness, shelf
from stenocode.tasks.backbone import prepare_backbone
from stenocode.tasks.corpus import build_corpus
from stenocode.tasks.models import build_base, find_unchanged, register_champion
from stenocode.training import assembly
from stenocode.training.assembly import Options
from stenocode.training.recipe import Recipe


def make_base(
    sources: list[str], crawl: Crawl | None, recipe: Recipe, options: Options, scheduler: str | None = None
) -> dict[str, Any]:
    """The caller holds `turn`."""
    snapshot = build_corpus(sources, crawl, scheduler)
    tags = freshness.base_tags(snapshot, recipe, options)
    if result := find_unchanged(shelf.BASE, tags):
        return result
    freshness.refuse_outage(snapshot)
    files = assembly.base_files(snapshot)
    weights = prepare_backbone(recipe, files.filter(held_out=False))
    with storage.scratch(shelf.BASE) as folder:
        build_base(snapshot, files, weights, recipe, options, folder)
        contest.note_split(files, folder)
        return register_champion(folder, tags, partial(contest.base, snapshot, files))


def turn(name: str) -> AbstractContextManager[None]:
    """Held from before the code is read, so that of two runs the one that ends last has the newer code."""
    return storage.locked(f"run-{name}")
