"""What a flow run shows in Prefect. It holds figures and names, and no code."""

import logging
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from prefect.artifacts import create_markdown_artifact
from prefect.context import FlowRunContext, TaskRunContext
from prefect.logging.handlers import APILogHandler

from stenocode.evaluation.headline import LEAST_CASES
from stenocode.evaluation.metrics import flatten
from stenocode.evaluation.report import shown
from stenocode.registry import tracking
from stenocode.release.provenance import FlowRun
from stenocode.repos import identity
from stenocode.text_tables import as_markdown, markdown_table

_MOST_ROWS = 500
_HEADLINE = (".keys_saved", ".accuracy", ".compression", ".mrr")


def label(repository: str, commit: str | None = None) -> None:
    """Name and tag the run, so that Prefect's list can be read and filtered."""
    if (context := FlowRunContext.get()) and (run := context.flow_run):
        name = identity.short_name(repository) + (f"@{commit[:8]}" if commit else "")
        tags = {*run.tags, f"repository:{repository}", *([f"commit:{commit}"] if commit else [])}
        context.client.update_flow_run(run.id, name=name, tags=sorted(tags))


def current_run() -> FlowRun | None:
    if (context := FlowRunContext.get()) and context.flow_run:
        return FlowRun(str(context.flow_run.id), context.start_time.timestamp())
    return None


def log(message: str) -> None:
    """Add a line to the log of the task or flow that is running. The terminal has shown it already."""
    if TaskRunContext.get() or FlowRunContext.get():
        _log_handler().handle(logging.LogRecord("stenocode", logging.INFO, "", 0, message, (), None))


@cache
def _log_handler() -> logging.Handler:
    return APILogHandler()


def show(message: str, rows: Sequence[Mapping[str, Any]] = (), links: Mapping[str, str] | None = None) -> None:
    parts = [as_markdown(message), " · ".join(f"[{title}](<{address}>)" for title, address in (links or {}).items())]
    if rows:
        cells = [list(rows[0]), *(list(row.values()) for row in rows[:_MOST_ROWS])]
        parts.append(markdown_table([list(map(as_markdown, row)) for row in cells]))
    create_markdown_artifact("\n\n".join(filter(None, parts)), description="Summary")


def show_version(message: str, name: str, number: int, report: str, rows: Sequence[Mapping[str, Any]] = ()) -> None:
    with tracking.registry() as client:
        run_id = str(client.get_model_version(name, str(number)).run_id)
        page = tracking.run_page(client, run_id)
    if page:
        show(message, rows, {"MLflow run": page, "Report": f"{page}/artifacts/{Path(report).name}"})
    else:
        show(f"{message} MLflow run {run_id}.", rows, {"Report": Path(report).as_uri()})


def show_model(result: Mapping[str, Any]) -> None:
    rows = [
        {"Held out, simulated typist": key, "Value": shown(figure, ".3f")}
        for key, figure in flatten(result["evaluation"]["figures"]).items()
        if key.endswith(_HEADLINE) and figure["n"] >= LEAST_CASES
    ]
    show_version(result["message"], result["name"], result["version"], result["report"], rows)
