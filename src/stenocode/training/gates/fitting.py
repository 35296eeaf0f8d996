"""Fitting the gates on the stored events, and deciding whether they may be served."""

import os
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from stenocode import extras, progress
from stenocode.bundles import local_models
from stenocode.engine.engine import Engine
from stenocode.errors import StenoError
from stenocode.gates.gate import SERVED_SOURCES, Champion, Gate
from stenocode.telemetry import store
from stenocode.training.gates import comparison, dataset, export
from stenocode.training.gates.classifier import Classifier

_MOST_CONTEXTS = 2000  # Each costs a pass of the backbone.


@dataclass(frozen=True)
class Options:
    false_negative_rate: float = 0.1
    per_language: bool = False
    source: str | None = None
    on_trial: bool = False
    hybrid: bool = True


def _too_few(source: dict[str, Any], sources: list[dict[str, Any]]) -> dict[str, Any]:
    needed = dataset.shortfall(source)
    message = (
        f"Too few events: at least {needed} more suggestions must be shown. Fitting needs {dataset.LEAST_SHOWN}, with "
        f"{dataset.LEAST_OF_EACH} accepted and {dataset.LEAST_OF_EACH} not; there are {source['shown']}, "
        f"with {source['accepted']} accepted. The current gate stays."
    )
    if any(other["source"] == dataset.SIMULATED and not dataset.shortfall(other) for other in sources):
        message += " `--source simulated` fits on the replay typist's events alone."
    return {"status": "too_few_events", "message": message, "events_needed": needed, "trigger": None, "filter": None}


def _hybrid(rows: pl.DataFrame, split: dataset.Split, contexts: pl.DataFrame) -> dict[str, Any]:
    if len(contexts) < dataset.LEAST_SHOWN:
        return {
            "skipped": f"It needs {dataset.LEAST_SHOWN} events with code context and there are {len(contexts)}; "
            "`steno telemetry context on` keeps it from now on."
        }
    try:
        extras.require("train", "The hybrid model")
        engine = Engine(local_models.find())
    except StenoError as error:
        return {"skipped": str(error)}
    from stenocode.training.gates import hybrid  # Imports torch.

    return hybrid.compare(rows, split, contexts, engine.embed)


def verdict(gate: Gate, beats_threshold: bool, current: Gate) -> tuple[str, str]:
    """The status of a fitted gate, and its reason. Only "promoted" replaces the current one."""
    if gate.source not in SERVED_SOURCES:
        return "other_tool", f"Fitted on another tool's events ({gate.source}), so it is reported and not served."
    if not beats_threshold:
        return "not_better", "It does not clearly beat the plain threshold on held-out events. The current gate stays."
    if gate.source == dataset.SIMULATED and current.source == store.OWN_TOOL:
        return "simulated", "It was fitted on simulated events, and the current gate on real ones. That one stays."
    if current.on_trial:
        return "trial_running", "The current gate stays until its A/B test is ended with `steno gates end-ab`."
    served = "Half of the users now get it, as an A/B test." if gate.on_trial else "Editors now use it."
    return "promoted", f"It beats the plain threshold on held-out events. {served}"


def fit(options: Options, folder: Path) -> dict[str, Any]:
    """Write the gate into `folder` and return its figures. With too few events there is no gate."""
    with store.connect() as db:
        sources = store.records(db, store.sql("sources"))
        source = dataset.choose(sources, options.source)
        about = {"source": source["source"], "simulated": source["source"] == dataset.SIMULATED, "sources": sources}
        if dataset.shortfall(source):
            return _too_few(source, sources) | about
        rows = dataset.read(db, source["source"])
        contexts = dataset.contexts(db, rows, _MOST_CONTEXTS)
    split = dataset.Split(rows)
    with progress.bar(f"Fitting gates on {len(rows):,} requests"):
        measured = comparison.Comparison(rows, split, options.false_negative_rate, options.per_language)
        figures, scorers = measured.figures(), {}
        for stage, names in comparison.STAGES.items():
            seen = rows.filter(comparison.seen_by(stage, rows))
            model = Classifier(seen, names)
            figures[stage]["importance"], scorers[stage] = model.importance(seen), export.scorer(model, seen)
    name = f"{time.strftime('%Y%m%d', time.gmtime())}-{os.urandom(3).hex()}"
    gate = Gate(name, source["source"], options.on_trial, scorers=scorers, thresholds=measured.thresholds())
    gate.save(folder)
    status, message = verdict(gate, figures["beats_threshold"], Champion().current())
    return {
        "status": status,
        "message": message,
        "gate": name,
        **about,
        "requests": int(rows["judged"].sum()),
        "simulated_in_training": int((~rows["judged"]).sum()),
        "split": {"by": split.by, "users": split.users, "folds": split.folds, "resampled": split.resampled},
        "target_false_negative_rate": options.false_negative_rate,
        "thresholds": {key: dict(zip(comparison.STAGES, pair, strict=True)) for key, pair in gate.thresholds.items()},
        "hybrid": _hybrid(rows, split, contexts) if options.hybrid else {"skipped": "It was not asked for."},
        **figures,
    }
