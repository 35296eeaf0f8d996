"""The stages of a base model in their order, which the train flow and a first personalization share."""

from typing import Any

from stenocode.bundles.naming import BASE
from stenocode.release import freshness, stages
from stenocode.release.base import Options, request
from stenocode.repos.sources import Crawl
from stenocode.tasks import base, versions
from stenocode.tasks.corpus import build_corpus
from stenocode.training.backbone.recipe import Recipe


def make_base(
    sources: list[str], crawl: Crawl | None, recipe: Recipe, options: Options, scheduler: str | None = None
) -> dict[str, Any]:
    """The caller holds the base's turn."""
    snapshot = build_corpus(base.find_sources(sources), crawl, scheduler)
    tags = freshness.base_tags(snapshot, recipe, options)
    if (result := versions.find_unchanged(BASE, tags, snapshot)) is None:
        if champion := versions.find_champion(BASE):
            base.refuse_outage(snapshot, champion)
        files = base.select(snapshot, options.is_starter)
        backbone = base.export(base.prepare_backbone(recipe, files))
        rankers = base.fit(files, backbone, recipe, options)
        if options.is_starter:
            counts = trial_counts = base.count(files, options.abbreviations, champion, held_out_too=True)
            figures = base.leave_unmeasured()
        else:
            trial_counts = base.count(files, options.abbreviations, champion, held_out_too=False)
            figures = base.evaluate(files, backbone, rankers, trial_counts, recipe)
            counts = base.count(files, options.abbreviations, champion, held_out_too=True)
        parts = [backbone, rankers, counts]
        bundle = base.assemble(snapshot, files, parts, figures, recipe, options, request(sources, crawl))
        result = versions.register(bundle, base.judge(snapshot, files, trial_counts, bundle), tags)
    stages.clear(BASE)
    return result
