"""Tasks of the gates flow."""

from pathlib import Path
from typing import Any

from prefect import task

from stenocode.gates import fitting, publishing


@task
def fit_gates(options: fitting.Options, folder: Path) -> dict[str, Any]:
    return fitting.fit(options, folder)


@task
def publish_gates(result: dict[str, Any], folder: Path) -> dict[str, Any]:
    return publishing.publish(result, folder)
