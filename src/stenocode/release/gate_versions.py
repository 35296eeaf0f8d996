"""Registering a gate as a version of steno-gates, and ending an A/B test."""

import dataclasses
import tempfile
from pathlib import Path
from typing import Any

from stenocode.errors import StenoError
from stenocode.gates.gate import NAME, Champion, Gate
from stenocode.registry import flavours, tracking, versions
from stenocode.registry.builds import Build
from stenocode.telemetry import store
from stenocode.training.gates import fitting, report


def _events() -> str:
    with store.connect() as db:
        return str(db.execute("SELECT count(*), max(at_us) FROM events").fetchall())


def has_new_events() -> bool:
    """Since the last fit with the default options."""
    events = _events()
    with tracking.registry():
        return not any(each.tags.get(versions.INPUTS) == events for each in tracking.versions_of(NAME))


def fit(options: fitting.Options, folder: Path) -> tuple[dict[str, Any], dict[str, str]]:
    """The result, and the tags of its version."""
    tags = {versions.INPUTS: _events()} if options == fitting.Options() else {}
    return fitting.fit(options, folder), tags


def publish(result: dict[str, Any], folder: Path, tags: dict[str, str]) -> dict[str, Any]:
    """Every fit is registered with its report. Only one whose status is "promoted" becomes the champion."""
    metrics = {
        f"{part}_{name}": value
        for part in ("trigger", "filter", "together")
        for name, value in result[part].items()
        if isinstance(value, float)
    }
    params = {name: result[name] for name in ("gate", "source", "status", "requests", "target_false_negative_rate")}
    html = report.write_fit(result)
    version = versions.register(NAME, folder, flavours.GATE, Build(result["message"], metrics, params, html), tags)
    if result["status"] == "promoted":
        try:
            versions.promote(NAME, version, heeds_hold=True)
        except versions.OnHold as reason:
            result = result | {"status": "on_hold", "message": str(reason)}
    return result | {"model": NAME, "version": version, "report": str(html)}


def end_trial(adopt: bool) -> dict[str, Any]:
    """Give everyone the gate that was on trial, or the plain threshold."""
    if not (tried := Champion().current()).on_trial:
        raise StenoError("No A/B test is running; `steno gates fit --ab` starts one.")
    gate = dataclasses.replace(tried, on_trial=False) if adopt else Gate()
    with tempfile.TemporaryDirectory() as folder:
        gate.save(Path(folder))
        version = versions.register(NAME, Path(folder), flavours.GATE, Build(params={"gate": gate.name}))
    versions.promote(NAME, version)
    return {"experiment": tried.name, "gate": gate.name, "model": NAME, "version": version}
