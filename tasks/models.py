"""Prefect tasks that build and register models. They pass paths, and Prefect's cache has nothing to add."""

from prefect import task
from prefect.cache_policies import NO_CACHE

from stenocode.registry import versions
from stenocode.release import assembly, freshness, moves, promotion, retention
from stenocode.repos import published

_task = task(cache_policy=NO_CACHE, persist_result=False)

build_base = _task(assembly.build_base)
build_layer = _task(assembly.build_layer)
build_personal = _task(assembly.build_personal)
find_name = _task(moves.name_for)
find_published = _task(published.of)
find_unchanged = _task(freshness.unchanged)
prune_versions = _task(retention.prune_after_run)
pull_champion = _task(versions.pull)
register_champion = _task(promotion.release)
