"""Prefect tasks of the corpus."""

from collections.abc import Callable
from typing import Any

from prefect import task
from prefect.cache_policies import NO_CACHE

from stenocode.corpus import build, workers
from stenocode.corpus.snapshot import Snapshot
from stenocode.corpus.sources import Crawl


# The store knows what is up to date, so Prefect's cache has nothing to add.
@task(name="build-corpus", cache_policy=NO_CACHE, persist_result=False)
def build_corpus(sources: list[str], crawl: Crawl | None, cluster: workers.Spread | None) -> Snapshot:
    return build.build(sources, crawl, cluster)


@task(name="read-code", cache_policy=NO_CACHE, persist_result=False, retries=1)
def on_worker(call: Callable[[], Any]) -> Any:
    """Fetch one repository or read one shard. Both are safe to run twice."""
    return call()
