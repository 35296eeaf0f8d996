"""The few calls to Prefect's REST API that are made outside a flow. Unlike `emit_event`, they fail out loud."""

import uuid
from datetime import UTC, datetime
from typing import Any

from stenocode.bundles import local_models
from stenocode.orchestration import post

DEPLOYMENT = "steno"  # The name of each flow's deployment.
PUSHED = "steno.repository.pushed"


def deployments() -> list[dict[str, Any]]:
    return list(post("deployments/filter", {"deployments": {"name": {"any_": [DEPLOYMENT]}}}))


def runs(flow: str, *states: str, limit: int = 200) -> list[dict[str, Any]]:
    """The runs of one of our deployments that are in these states, the latest first."""
    filters = {
        "flows": {"name": {"any_": [flow]}},
        "deployments": {"name": {"any_": [DEPLOYMENT]}},
        "flow_runs": {"state": {"type": {"any_": states}}},
    }
    return list(post("flow_runs/filter", filters | {"sort": "EXPECTED_START_TIME_DESC", "limit": limit}))


def announce(source: str) -> None:
    """Say that a repository has changed, unless a run for it has yet to start: that one will read the newest commit."""
    if any(run["parameters"].get("source") == source for run in runs("refresh", "SCHEDULED")):
        return
    event = {"id": str(uuid.uuid4()), "occurred": datetime.now(UTC).isoformat(), "event": PUSHED}
    post(
        "events",
        [event | {"resource": {"prefect.resource.id": local_models.name_for(source)}, "payload": {"source": source}}],
    )
