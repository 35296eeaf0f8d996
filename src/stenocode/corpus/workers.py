"""Running jobs on this machine: small loads in this process, large ones on every core."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from typing import Protocol, TypeVar

import loky

from stenocode import settings
from stenocode.errors import StenoError

J = TypeVar("J")
R = TypeVar("R")

_MOST_WORKERS = 8  # About 200 MB each.


class Spread(Protocol):
    """Applies a function to jobs, somewhere, and yields the results in order."""

    def __call__(self, function: Callable[[J], R], jobs: Sequence[J], /) -> Iterator[R]: ...


def count() -> int:
    chosen = settings.variable("STENO_WORKERS") or ""
    return max(1, int(chosen)) if chosen.isdecimal() else min(_MOST_WORKERS, int(loky.cpu_count()))


def threads(function: Callable[[J], R], jobs: Sequence[J], /) -> Iterator[R]:
    """For loads that are too small to repay starting processes, and for waiting on git."""
    pool = ThreadPoolExecutor(count())
    try:
        yield from pool.map(function, jobs)
    finally:
        pool.shutdown(cancel_futures=True)


def processes(function: Callable[[J], R], jobs: Sequence[J], /) -> Iterator[R]:
    if min(count(), len(jobs)) < 2:
        yield from map(function, jobs)
        return
    # Unlike the standard pool, loky's does not run the caller's script again, and idle workers end by themselves.
    single = dict.fromkeys(("POLARS_MAX_THREADS", "RAYON_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    pool = loky.ProcessPoolExecutor(min(count(), len(jobs)), timeout=10, env={**os.environ, **single})
    try:
        yield from pool.map(function, jobs)
    except BrokenExecutor as error:
        raise StenoError("A worker process died; run the command again to resume, or lower STENO_WORKERS.") from error
    finally:
        pool.shutdown(kill_workers=True)
