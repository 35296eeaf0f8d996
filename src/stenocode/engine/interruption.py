"""How work in idle time stops for a request: it calls `give_way` between its small pieces."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from onnxruntime import RunOptions

_idling: ContextVar[tuple["RunOptions", float] | None] = ContextVar("idling", default=None)


class Interrupted(Exception):
    """Work in idle time has given way to a request."""


@contextmanager
def idling(options: "RunOptions", seconds: float) -> Iterator[None]:
    """What this thread does in the block is stopped by `options.terminate`, even in a pass, or by the time."""
    token = _idling.set((options, time.monotonic() + seconds))
    try:
        yield
    finally:
        _idling.reset(token)


def idle_options() -> "RunOptions | None":
    """None if a request is waiting for this thread's work."""
    return state[0] if (state := _idling.get()) else None


def give_way() -> None:
    if (state := _idling.get()) and (state[0].terminate or time.monotonic() > state[1]):
        raise Interrupted
