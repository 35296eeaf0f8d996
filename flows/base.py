"""The steps to a base model, which the train flow and a first personalization share."""

from contextlib import AbstractContextManager
from functools import partial
from typing import Any

from stenocode import config, storage
from stenocode.bundles import lineage, naming
from stenocode.bundles.manifest import read_manifest
from stenocode.registry import tracking
from stenocode.release import assembly, comparison, freshness, losses, promotion
from stenocode.release.assembly import Options
from stenocode.repos import published
from stenocode.repos.sources import Crawl, named
from stenocode.tasks.backbone import prepare_backbone
from stenocode.tasks.corpus import build_corpus
from stenocode.tasks.models import build_base, find_unchanged, prune_versions, register_champion
from stenocode.training.backbone.recipe import Recipe


def make_base(
    sources: list[str], crawl: Crawl | None, recipe: Recipe, options: Options, scheduler: str | None = None
) -> dict[str, Any]:
    """The caller holds `turn`."""
    as_given = not tracking.is_shared() or sources == [assembly.starter_source()]
    snapshot = build_corpus(sources if as_given else list(map(published.for_a_base, sources)), crawl, scheduler)
    tags = freshness.base_tags(snapshot, recipe, options)
    if result := find_unchanged(naming.BASE, tags, snapshot):
        return result
    if champion := promotion.sound_champion(naming.BASE):
        losses.refuse_outage(snapshot, read_manifest(champion)["lineage"])
    files = assembly.base_files(snapshot)
    weights = prepare_backbone(recipe, files.filter(held_out=False))
    with storage.scratch(naming.BASE) as folder:
        build_base(snapshot, files, weights, recipe, options, folder, champion)
        comparison.note_split(files, folder)
        asked = sorted(named(source).key for source in sources)
        lineage.amend(folder, request=freshness.digest(asked, crawl or Crawl()))
        return register_champion(folder, tags, partial(comparison.base, snapshot, files))


def prune(name: str) -> None:
    chosen = config.load()
    prune_versions(name, chosen.keep, "keep" in chosen.model_fields_set)


def turn(name: str) -> AbstractContextManager[None]:
    """Held from before the code is read, so that of two runs the one that ends last has the newer code."""
    return storage.locked(f"run-{name}")
