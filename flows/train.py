"""The train flow: from sources to a registered base model, and on to the personal models that are built on it."""

from typing import Any

from stenocode.corpus.sources import Crawl
from stenocode.flows.base import make_base, prune, turn
from stenocode.flows.discreet import DiscreetFlow
from stenocode.flows.refresh import refresh_all
from stenocode.registry import freshness, shelf
from stenocode.tasks import summaries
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
    """Build, evaluate and register the base model, and refresh the personal models that have an older one."""
    with turn(shelf.BASE):
        result = make_base(sources, crawl, recipe or Recipe(), options or Options(), scheduler)
    summaries.show_model(result)
    behind = freshness.behind_base()
    refreshed = refresh_all(behind) if behind else []
    prune(shelf.BASE)
    return result | {"refreshed": refreshed}
