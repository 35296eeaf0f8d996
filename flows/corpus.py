"""The corpus flow: crawl, clean, deduplicate and split."""

from os import PathLike
from typing import Any

from prefect import Flow

from stenocode.corpus import credentials
from stenocode.corpus.snapshot import Snapshot
from stenocode.corpus.sources import Crawl
from stenocode.tasks.corpus import build_corpus


def _without_tokens(parameters: dict[str, Any]) -> dict[str, Any]:
    given = parameters.get("sources") or []
    names = [given] if isinstance(given, str | PathLike) else given
    return parameters | {"sources": [credentials.hide(str(name)) for name in names]}


class _DiscreetFlow(Flow[..., Snapshot]):
    """Prefect stores a run's parameters before the flow starts, so its body is too late to take a token out."""

    def serialize_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        return super().serialize_parameters(_without_tokens(parameters))

    def validate_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        return super().validate_parameters(_without_tokens(parameters))


@_DiscreetFlow
def corpus(sources: list[str], crawl: Crawl | None = None, scheduler: str | None = None) -> Snapshot:
    """Build the corpus of these sources, on the Dask cluster at `scheduler` if there is one."""
    return build_corpus(sources, crawl, scheduler)
