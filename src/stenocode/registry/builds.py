"""The MLflow run of a version, which tells how it was built."""

import json
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import mlflow
from mlflow.entities import Dataset, DatasetInput, InputTag

from stenocode.registry import artifacts, tracking

_DIGEST_CHARS = 32  # MLflow takes up to 36.


class Data(NamedTuple):
    name: str
    use: str  # In MLflow's words: "training" or "evaluation".
    digest: str


@dataclass(frozen=True)
class Build:
    description: str = ""
    metrics: Mapping[str, float] = field(default_factory=dict)
    params: Mapping[str, Any] = field(default_factory=dict)
    report: Path | None = None
    tags: Mapping[str, str] = field(default_factory=dict)  # Of both the run and the version.
    datasets: Sequence[Data] = ()
    started: float | None = None  # In seconds since 1970.


def _input(data: Data) -> DatasetInput:
    dataset = Dataset(data.name, data.digest[:_DIGEST_CHARS], "code", json.dumps({"tags": {"sha256": data.digest}}))
    return DatasetInput(dataset, [InputTag("mlflow.data.context", data.use)])


@contextmanager
def run(client: mlflow.MlflowClient, name: str, build: Build) -> Iterator[str]:
    """Yield the id of an active run that has lasted since the build started."""
    now = time.time()
    tags = {**build.tags, artifacts.UPLOAD_STARTED: str(int(now * 1000)), "mlflow.note.content": build.description}
    experiment = tracking.experiment(client, tracking.EXPERIMENT)
    run_id = client.create_run(experiment, int((build.started or now) * 1000), tags, name).info.run_id
    with mlflow.start_run(run_id, experiment):
        mlflow.log_params({key: str(value)[:500] for key, value in build.params.items()})
        mlflow.log_metrics(dict(build.metrics))
        if build.datasets:
            client.log_inputs(run_id, list(map(_input, build.datasets)))
        if build.report:
            mlflow.log_artifact(str(build.report))
        yield run_id
