"""The flow that fits the trigger and filter on telemetry, and registers them."""

import tempfile
from pathlib import Path
from typing import Any

from stenocode import storage
from stenocode.bundles import naming
from stenocode.flows.declare import flow
from stenocode.tasks import versions
from stenocode.tasks.gates import fit_gates, ingest_events, publish_gates
from stenocode.training.gates.fitting import Options


@flow
def gates(options: Options | None = None) -> dict[str, Any]:
    ingest_events()
    with storage.locked("gates"), tempfile.TemporaryDirectory() as folder:
        result, tags = fit_gates(options or Options(), Path(folder))
        if "gate" in result:
            result = publish_gates(result, Path(folder), tags)
            versions.prune(naming.GATES)
        return result
