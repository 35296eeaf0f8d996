"""The deployments of the config file, and the runner that `steno serve` starts: `python -m` this module."""

import asyncio
from typing import Any

from prefect import Flow, get_client
from prefect.client.schemas.filters import DeploymentFilter, DeploymentFilterId, FlowRunFilter
from prefect.deployments.runner import RunnerDeployment
from prefect.events import DeploymentEventTrigger
from prefect.runner import Runner
from prefect.states import Crashed
from prefect.types.entrypoint import EntrypointType

from stenocode import config, orchestration, processes, progress
from stenocode.flows import unattended
from stenocode.flows.refresh import refresh
from stenocode.service import prefect_api

_POLL_SECONDS = 1


def _deployment(flow: Flow[Any, Any], **options: Any) -> RunnerDeployment:
    return RunnerDeployment.from_flow(
        flow, prefect_api.DEPLOYMENT, entrypoint_type=EntrypointType.MODULE_PATH, **options
    )


def deployments(chosen: config.Config) -> list[RunnerDeployment]:
    """None has a concurrency limit, which a killed run would go on holding. The flows take file locks."""
    on_push = DeploymentEventTrigger(
        name="steno-push",
        expect={prefect_api.PUSHED},
        for_each={"prefect.resource.id"},
        parameters={"source": "{{ event.payload.source }}"},
    )
    schedules = {
        unattended.catch_up: chosen.personalize.schedule,
        unattended.refresh_corpus: chosen.corpus.schedule if chosen.base else "",
        unattended.train_base: chosen.base.schedule if chosen.base else "",
        unattended.ingest_telemetry: chosen.telemetry.schedule,
        unattended.fit_gates: chosen.gates.schedule,
    }
    scheduled = [_deployment(flow, cron=cron or None) for flow, cron in schedules.items()]
    return [*scheduled, _deployment(refresh, triggers=[on_push])]


async def _serve(chosen: config.Config) -> None:
    runner = Runner("steno", query_seconds=_POLL_SECONDS, limit=chosen.server.parallel)
    ids = [await runner.aadd_deployment(each) for each in deployments(chosen)]
    async with get_client() as client:
        ours = DeploymentFilter(id=DeploymentFilterId(any_=ids))
        started = FlowRunFilter.model_validate({"state": {"type": {"any_": ["PENDING", "RUNNING", "CANCELLING"]}}})
        for run in await client.read_flow_runs(deployment_filter=ours, flow_run_filter=started):
            await client.set_flow_run_state(run.id, Crashed(message="Its runner was stopped."), force=True)
        await client.create_flow_run_from_deployment(ids[0])  # For what was pushed while nobody listened.
    progress.say(f"Serving {len(ids)} deployments.")
    await runner.start()


if __name__ == "__main__":
    processes.end_with_parent()
    orchestration.wait()
    asyncio.run(_serve(config.load()))
