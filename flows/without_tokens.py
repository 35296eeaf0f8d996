"""A flow whose sources never reach Prefect with a token in them."""

from os import PathLike
from typing import Any, ParamSpec, TypeVar

from prefect import Flow

from stenocode.repos import credentials

P = ParamSpec("P")
R = TypeVar("R")
_MOST_RECORDED = 1000  # Sources. Prefect's server refuses parameters above 512 KB.


def _without_tokens(parameters: dict[str, Any]) -> dict[str, Any]:
    if "source" in parameters:
        return parameters | {"source": credentials.hide(str(parameters["source"]))}
    given = parameters.get("sources") or []
    names = [given] if isinstance(given, str | PathLike) else given
    return parameters | {"sources": [credentials.hide(str(name)) for name in names]}


class TokenlessFlow(Flow[P, R]):
    """Prefect stores a run's parameters before the flow starts, so its body is too late to take a token out."""

    def serialize_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        recorded = super().serialize_parameters(_without_tokens(parameters))
        if (more := len(recorded.get("sources", ())) - _MOST_RECORDED) > 0:
            recorded["sources"] = [*recorded["sources"][:_MOST_RECORDED], f"(and {more} more)"]
        return recorded

    def validate_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        return super().validate_parameters(_without_tokens(parameters))
