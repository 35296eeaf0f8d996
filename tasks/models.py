"""Prefect tasks that build and register models. They pass paths, and Prefect's cache has nothing to add."""

from prefect import task
from prefect.cache_policies import NO_CACHE

from stenocode.registry import freshness, release, retention, versions
from stenocode.training import assembly

_task = task(cache_policy=NO_CACHE, persist_result=False)

build_base = _task(assembly.build_base)
build_personal = _task(freshness.build_personal)
find_unchanged = _task(freshness.unchanged)
prune_versions = _task(retention.prune)
pull_champion = _task(versions.pull)
register_champion = _task(release.release)
