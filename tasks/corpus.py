"""Prefect tasks of the corpus, on this machine or on a Dask cluster."""

import os
import socket
import tempfile
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any, TypeVar

from prefect import get_client, task
from prefect.cache_policies import NO_CACHE
from prefect.settings import PREFECT_API_URL, PREFECT_LOGGING_TO_API_ENABLED, temporary_settings

from stenocode import extras, layout, orchestration, settings
from stenocode.corpus import build, store, workers
from stenocode.corpus.snapshot import Snapshot
from stenocode.errors import StenoError
from stenocode.repos.sources import Crawl, Source
from stenocode.tasks.kinds import networked

J = TypeVar("J")
R = TypeVar("R")

_MOST_IN_FLIGHT = 1000
_CONNECT_SECONDS = 15
_WORKER_WAIT_SECONDS = 300


# The store knows what is up to date, so Prefect's cache has nothing to add.
@task(name="read-code", cache_policy=NO_CACHE, persist_result=False, retries=1)
def on_worker(call: Callable[[], Any]) -> Any:
    """Fetch one repository or read one shard. Both are safe to run twice."""
    return call()


def _is_embedded() -> bool:
    return orchestration.is_local() or not PREFECT_API_URL.value()


def _check(client: Any) -> None:
    layout.make_folder(store.folder())
    with tempfile.NamedTemporaryFile(dir=store.folder()) as probe:
        if not all(client.run(os.path.exists, probe.name).values()):
            raise StenoError(f"A Dask worker cannot see {settings.home()}; put STENO_HOME on a disk that all share.")
    if _is_embedded() and set(client.run(socket.gethostname).values()) != {socket.gethostname()}:
        raise StenoError("Dask workers on other machines cannot reach the embedded Prefect; set PREFECT_API_URL.")


@contextmanager
def _dask(address: str) -> Iterator[workers.Spread]:
    extras.require("cluster", "Reading on a cluster")
    from distributed import KilledWorker
    from prefect_dask.task_runners import DaskTaskRunner

    with DaskTaskRunner(address=address, client_kwargs={"timeout": _CONNECT_SECONDS}) as runner:

        def wait_for_a_worker() -> None:
            try:
                runner.client.wait_for_workers(1, timeout=_WORKER_WAIT_SECONDS)
            except (OSError, ValueError) as error:
                raise StenoError(f"No Dask worker answers at {address}; start the cluster and run again.") from error

        def result(future: Any) -> Any:
            # Dask moves a dead worker's jobs to the others, and would wait for ever if there were none.
            while True:
                try:
                    return future.result(timeout=10)
                except TimeoutError:
                    wait_for_a_worker()
                except KilledWorker as error:
                    raise StenoError("Dask workers keep dying; give each more memory and run again.") from error

        def spread(function: Callable[[J], R], jobs: Sequence[J], /) -> Iterator[R]:
            futures: deque[Any] = deque()
            for job in jobs:
                # Bound into one opaque argument, since Prefect would walk through every entry of a shard.
                futures.append(runner.submit(on_worker, {"call": partial(function, job)}))
                if len(futures) >= _MOST_IN_FLIGHT:
                    yield result(futures.popleft())
            while futures:
                yield result(futures.popleft())

        wait_for_a_worker()
        _check(runner.client)
        # Told of no server, each worker would start its own. The embedded one ends before their last logs are sent.
        embedded: dict[Any, Any] = {
            PREFECT_API_URL: str(get_client(sync_client=True).api_url),
            PREFECT_LOGGING_TO_API_ENABLED: False,
        }
        with temporary_settings(embedded if _is_embedded() else None):
            yield spread


def _build(sources: Sequence[str | Source], crawl: Crawl | None = None, scheduler: str | None = None) -> Snapshot:
    address = scheduler or settings.variable("STENO_DASK_SCHEDULER")
    with _dask(address) if address else nullcontext() as cluster:
        return build.build(sources, crawl, cluster)


build_corpus = networked("build-corpus", _build)
