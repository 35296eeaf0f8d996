"""Running a flow from a command."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")


def run(flow: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> R:
    """Run the flow on the configured Prefect server, or else on an embedded one."""
    return flow(*args, **kwargs)
