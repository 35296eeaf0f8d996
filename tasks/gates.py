"""The tasks of telemetry and the gates."""

from typing import Any

from stenocode.release import gate_versions
from stenocode.tasks.kinds import local, networked
from stenocode.telemetry import ingest, store


def _ingest() -> dict[str, Any]:
    with store.connect() as db:
        return ingest.ingest(db).as_json()


ingest_events = local("ingest-events", _ingest)
has_new_events = networked("find-new-events", gate_versions.has_new_events)
fit_gates = local("fit-gates", gate_versions.fit)
publish_gates = networked("register", gate_versions.publish)
