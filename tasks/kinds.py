"""The two kinds of task. Stages keep their own results in folders, so Prefect's cache has nothing to add."""

from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from prefect import Task
from prefect.cache_policies import NO_CACHE

from stenocode.errors import Unreachable

P = ParamSpec("P")
R = TypeVar("R")
_PAUSES_SECONDS = [1.0, 5.0]


def _may_pass(task: Any, task_run: Any, state: Any) -> bool:
    return isinstance(state.result(raise_on_failure=False), Unreachable)


def local(name: str, function: Callable[P, R]) -> Task[P, R]:
    return Task(function, name=name, cache_policy=NO_CACHE, persist_result=False)


def networked(name: str, function: Callable[P, R]) -> Task[P, R]:
    """It is run again if a server did not answer, and not if the input is wrong."""
    retrying = local(name, function).with_options(retries=len(_PAUSES_SECONDS), retry_delay_seconds=_PAUSES_SECONDS)
    return retrying.with_options(retry_condition_fn=_may_pass)
