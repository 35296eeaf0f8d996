"""The train flow: from sources to a registered base model, and on to the personal models that are built on it."""

from typing import Any

from stenocode.bundles import naming
from stenocode.flows.base import make_base
from stenocode.flows.declare import flow
from stenocode.flows.refresh import refresh_all
from stenocode.release.base import Options
from stenocode.release.stages import turn
from stenocode.repos.sources import Crawl
from stenocode.tasks import summaries, versions
from stenocode.training.backbone.recipe import Recipe


@flow
def train(
    sources: list[str],
    crawl: Crawl | None = None,
    recipe: Recipe | None = None,
    options: Options | None = None,
    scheduler: str | None = None,
) -> dict[str, Any]:
    """Build, evaluate and register the base model, and refresh the personal models that have an older one."""
    summaries.label(naming.BASE)
    with turn(naming.BASE):
        result = make_base(sources, crawl, recipe or Recipe(), options or Options(), scheduler)
    summaries.show_model(result)
    behind = versions.find_behind_base()
    refreshed = refresh_all(behind) if behind else []
    versions.prune(naming.BASE)
    return result | {"refreshed": refreshed}
