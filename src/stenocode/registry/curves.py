"""Loss curves in MLflow, as they are made."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache

from mlflow import MlflowClient
from mlflow.entities import Metric, Param

from stenocode.registry import tracking

EXPERIMENT = "steno-training"


@contextmanager
def logged(name: str, parameters: Mapping[str, object]) -> Iterator[Callable[[dict[str, float], int], None]]:
    """A log whose run starts with its first point, so that a backbone that is not trained leaves none."""

    @cache
    def run() -> tuple[MlflowClient, str]:
        client = tracking.connect()
        run_id = client.create_run(tracking.experiment(client, EXPERIMENT), run_name=name).info.run_id
        client.log_batch(run_id, params=[Param(key, str(value)) for key, value in parameters.items()])
        return client, run_id

    def log(metrics: dict[str, float], tokens: int) -> None:
        client, run_id = run()
        now = int(time.time() * 1000)
        client.log_batch(run_id, metrics=[Metric(key, value, now, tokens) for key, value in metrics.items()])

    status = "FAILED"
    try:
        yield log
        status = "FINISHED"
    finally:
        if run.cache_info().currsize:
            client, run_id = run()
            client.set_terminated(run_id, status)
