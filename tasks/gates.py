"""Tasks of the gates flow."""

from pathlib import Path
from typing import Any

from prefect import task

from stenocode.release import gate_versions
from stenocode.training.gates import fitting


@task
def fit_gates(options: fitting.Options, folder: Path) -> dict[str, Any]:
    return fitting.fit(options, folder)


@task
def publish_gates(result: dict[str, Any], folder: Path) -> dict[str, Any]:
    return gate_versions.publish(result, folder)
