"""The flow that moves editors' event files into DuckDB."""

from typing import Any

from stenocode.flows.declare import flow
from stenocode.tasks.gates import ingest_events


@flow
def telemetry() -> dict[str, Any]:
    return ingest_events()
