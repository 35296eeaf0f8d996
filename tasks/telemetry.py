"""Tasks of the telemetry flow."""

from typing import Any

from prefect import task

from stenocode.telemetry import ingest, store


@task
def ingest_events() -> dict[str, Any]:
    with store.connect() as db:
        return ingest.ingest(db).as_json()
