"""The flow that moves editors' event files into DuckDB."""

from typing import Any

from prefect import flow

from stenocode.tasks.telemetry import ingest_events


@flow(name="telemetry")
def telemetry() -> dict[str, Any]:
    return ingest_events()
