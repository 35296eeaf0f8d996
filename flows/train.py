"""The train flow: from sources to a registered base model, and on to the personal models that are built on it."""

from typing import Any

from stenocode.bundles import naming
from stenocode.flows.base import make_base, prune, turn
from stenocode.flows.refresh import refresh_all
from stenocode.flows.without_tokens import TokenlessFlow
from stenocode.release import freshness
from stenocode.release.assembly import Options
from stenocode.repos.sources import Crawl
from stenocode.tasks import summaries
from stenocode.training.backbone.recipe import Recipe


@TokenlessFlow
def train(
    sources: list[str],
    crawl: Crawl | None = None,
    recipe: Recipe | None = None,
    options: Options | None = None,
    scheduler: str | None = None,
) -> dict[str, Any]:
    """Build, evaluate and register the base model, and refresh the personal models that have an older one."""
    with turn(naming.BASE):
        result = make_base(sources, crawl, recipe or Recipe(), options or Options(), scheduler)
    summaries.show_model(result)
    behind = freshness.behind_base()
    refreshed = refresh_all(behind) if behind else []
    prune(naming.BASE)
    return result | {"refreshed": refreshed}
