"""The corpus flow: crawl, clean, deduplicate and split."""

from stenocode.corpus.snapshot import Snapshot
from stenocode.flows.declare import flow
from stenocode.repos.sources import Crawl
from stenocode.tasks.corpus import build_corpus


@flow
def corpus(sources: list[str], crawl: Crawl | None = None, scheduler: str | None = None) -> Snapshot:
    """Build the corpus of these sources, on the Dask cluster at `scheduler` if there is one."""
    return build_corpus(sources, crawl, scheduler)
