"""The corpus flow: crawl, clean, deduplicate and split."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from prefect import Flow

from stenocode import settings
from stenocode.corpus import credentials, workers
from stenocode.corpus.snapshot import Snapshot
from stenocode.corpus.sources import Crawl
from stenocode.errors import StenoError
from stenocode.tasks.corpus import build_corpus, on_worker

J = TypeVar("J")
R = TypeVar("R")

_MOST_IN_FLIGHT = 1000


@contextmanager
def _dask(address: str) -> Iterator[workers.Spread]:
    from prefect_dask.task_runners import DaskTaskRunner

    with DaskTaskRunner(address=address, client_kwargs={"timeout": 15}) as runner:
        try:
            runner.client.wait_for_workers(1, timeout=120)
        except (OSError, ValueError) as error:
            message = f"No Dask worker answers at {address}; start the cluster, or leave out its address."
            raise StenoError(message) from error

        def spread(function: Callable[[J], R], jobs: Sequence[J], /) -> Iterator[R]:
            futures: deque[Any] = deque()
            for job in jobs:
                # Bound into one opaque argument, since Prefect would walk through every entry of a shard.
                futures.append(runner.submit(on_worker, {"call": partial(function, job)}))
                if len(futures) >= _MOST_IN_FLIGHT:
                    yield futures.popleft().result()
            while futures:
                yield futures.popleft().result()

        yield spread


def _corpus(sources: list[str], crawl: Crawl | None = None, scheduler: str | None = None) -> Snapshot:
    """Build the corpus of these sources, on the Dask cluster at `scheduler` if there is one."""
    sources = [credentials.hide(source) for source in sources]
    if address := scheduler or settings.variable("STENO_DASK_SCHEDULER"):
        with _dask(address) as cluster:
            return build_corpus(sources, crawl, cluster)
    return build_corpus(sources, crawl, None)


class _DiscreetFlow(Flow[..., Snapshot]):
    """Prefect stores a run's parameters before the flow starts, so a token has to come out here."""

    def serialize_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        stored = super().serialize_parameters(parameters)
        if isinstance(stored.get("sources"), list):
            stored["sources"] = [credentials.split(str(source))[0] for source in stored["sources"]]
        return stored


_corpus.__name__ = _corpus.__qualname__ = "corpus"  # Deployments find a flow by its function's name.
corpus = _DiscreetFlow(_corpus, name="corpus", persist_result=False)
