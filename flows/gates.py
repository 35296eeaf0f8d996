"""The flow that fits the trigger and filter on telemetry, and registers them."""

import tempfile
from pathlib import Path
from typing import Any

from prefect import flow

from stenocode import storage
from stenocode.bundles import naming
from stenocode.flows.base import prune
from stenocode.tasks.gates import fit_gates, publish_gates
from stenocode.tasks.telemetry import ingest_events
from stenocode.training.gates.fitting import Options


@flow(name="gates")
def gates(options: Options | None = None) -> dict[str, Any]:
    ingest_events()
    with storage.locked("gates"), tempfile.TemporaryDirectory() as folder:
        result: dict[str, Any] = fit_gates(options or Options(), Path(folder))
        if "gate" in result:
            result = publish_gates(result, Path(folder))
            prune(naming.GATES)
        return result
