"""Running a flow from a command."""

import traceback
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from prefect.events.worker import EventsWorker

from stenocode import orchestration, settings
from stenocode.errors import StenoError

P = ParamSpec("P")
R = TypeVar("R")

_FULL = ("No space left on device", "disk is full", "Disk quota exceeded")
_UNREACHABLE = ("httpx.", "httpx2.", "PrefectHTTPStatusError", "Failed to reach API")
_DRAIN_SECONDS = 10


def explain(error: Exception) -> str | None:
    """One sentence for a fault of the surroundings, however a library has wrapped it. None for a fault of ours."""
    if isinstance(error, StenoError):
        return str(error)
    chain = "".join(line for line in traceback.format_exception(error) if not line.startswith("  "))
    if any(sign in chain for sign in _FULL):
        return f"The disk is full; make room for {settings.home()}, as with `steno models prune`, and run again."
    if any(sign in chain for sign in _UNREACHABLE):
        return orchestration.trouble()
    return None


def run(flow: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> R:
    """Run the flow on the server that `orchestration.prepare` chose."""
    orchestration.wait()
    try:
        return flow(*args, **kwargs)
    except Exception as error:
        if isinstance(error, StenoError) or not (cause := explain(error)):
            raise
        raise StenoError(cause) from error
    finally:
        EventsWorker.drain_all(timeout=_DRAIN_SECONDS)  # The history of the tasks travels as events.
