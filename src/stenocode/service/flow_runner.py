"""Running a flow from a command."""

import logging
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from prefect.events.worker import EventsWorker
from prefect.logging.handlers import APILogWorker

from stenocode import orchestration
from stenocode.errors import StenoError

P = ParamSpec("P")
R = TypeVar("R")

_DRAIN_SECONDS = 10
_WORKERS = APILogWorker, EventsWorker  # The history of the tasks travels as events.


def run(flow: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> R:
    """Run the flow on the server that `orchestration.prepare` chose."""
    orchestration.wait()
    for worker in _WORKERS:
        # Draining either stops both. With items left, each warns on a logger that Prefect's level does not reach.
        logging.getLogger(worker.__name__).setLevel(logging.ERROR)
    try:
        return flow(*args, **kwargs)
    except Exception as error:
        if isinstance(error, StenoError) or not (cause := orchestration.explain(error)):
            raise
        raise StenoError(cause) from error
    finally:
        for worker in _WORKERS:
            worker.drain_all(timeout=_DRAIN_SECONDS)
