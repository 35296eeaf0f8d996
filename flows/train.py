"""The train flow: from sources to a registered base model."""

from typing import Any

from stenocode.corpus.sources import Crawl
from stenocode.flows.discreet import DiscreetFlow
from stenocode.registry import shelf
from stenocode.tasks.backbone import prepare_backbone
from stenocode.tasks.corpus import build_corpus
from stenocode.tasks.models import build_base, register_champion
from stenocode.training import assembly
from stenocode.training.assembly import Options
from stenocode.training.recipe import Recipe


@DiscreetFlow
def train(
    sources: list[str],
    crawl: Crawl | None = None,
    recipe: Recipe | None = None,
    options: Options | None = None,
    scheduler: str | None = None,
) -> dict[str, Any]:
    """Build, evaluate and register the base model."""
    recipe = recipe or Recipe()
    snapshot = build_corpus(sources, crawl, scheduler)
    files = assembly.base_files(snapshot)
    weights = prepare_backbone(recipe, files.filter(held_out=False))
    with assembly.workplace(shelf.BASE) as folder:
        build_base(snapshot, files, weights, recipe, options or Options(), folder)
        return register_champion(folder)
