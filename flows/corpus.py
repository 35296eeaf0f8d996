"""The corpus flow: crawl, clean, deduplicate and split."""

from typing import Any

from stenocode.corpus.snapshot import Snapshot
from stenocode.corpus.sources import Crawl
from stenocode.flows.discreet import DiscreetFlow
from stenocode.tasks.corpus import build_corpus

_MOST_RECORDED = 1000


class _LongListFlow(DiscreetFlow[..., Snapshot]):
    """Prefect's server refuses parameters above 512 KB, so it records only the start of a long list of sources."""

    def serialize_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        recorded = super().serialize_parameters(parameters)
        if (more := len(recorded["sources"]) - _MOST_RECORDED) > 0:
            recorded["sources"] = [*recorded["sources"][:_MOST_RECORDED], f"(and {more} more)"]
        return recorded


@_LongListFlow
def corpus(sources: list[str], crawl: Crawl | None = None, scheduler: str | None = None) -> Snapshot:
    """Build the corpus of these sources, on the Dask cluster at `scheduler` if there is one."""
    return build_corpus(sources, crawl, scheduler)
