"""Our kind of flow: it logs its progress, and its sources never reach Prefect with a token in them."""

from collections.abc import Callable
from os import PathLike
from typing import Any, ParamSpec, TypeVar

from prefect import Flow

from stenocode import progress
from stenocode.repos import credentials
from stenocode.tasks import summaries

P = ParamSpec("P")
R = TypeVar("R")
_MOST_RECORDED = 1000  # Sources. Prefect's server refuses parameters above 512 KB.


def _without_tokens(parameters: dict[str, Any]) -> dict[str, Any]:
    if "source" in parameters:
        return parameters | {"source": credentials.hide(str(parameters["source"]))}
    if "sources" not in parameters:
        return parameters
    given = parameters["sources"] or []
    names = [given] if isinstance(given, str | PathLike) else given
    return parameters | {"sources": [credentials.hide(str(name)) for name in names]}


class _TokenlessFlow(Flow[P, R]):
    """Prefect stores a run's parameters before the flow starts, so its body is too late to take a token out."""

    def serialize_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        recorded = super().serialize_parameters(_without_tokens(parameters))
        if (more := len(recorded.get("sources", ())) - _MOST_RECORDED) > 0:
            recorded["sources"] = [*recorded["sources"][:_MOST_RECORDED], f"(and {more} more)"]
        return recorded

    def validate_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        return super().validate_parameters(_without_tokens(parameters))


def _log_progress(flow: Any, flow_run: Any, state: Any) -> None:
    progress.listeners.add(summaries.log)


def flow(function: Callable[P, R]) -> Flow[P, R]:
    return _TokenlessFlow(function, on_running=[_log_progress])
