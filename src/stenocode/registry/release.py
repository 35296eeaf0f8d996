"""From a finished bundle to a registered champion."""

from pathlib import Path
from typing import Any

from stenocode import progress
from stenocode.engine.bundle import read_manifest
from stenocode.engine.engine import Engine
from stenocode.errors import StenoError
from stenocode.evaluation.metrics import flatten
from stenocode.languages import LANGUAGES
from stenocode.registry import versions
from stenocode.training.assembly import REPORT


def _try_out(folder: Path) -> None:
    engine = Engine(folder)
    for language in LANGUAGES:
        found = engine.expand("i (to) r", language, "total = 1\n", mode="shorthand") + engine.complete(
            "total = to", language
        )
        if not all(0 <= candidate.probability <= 1 for candidate in found):
            raise StenoError(
                f"The new model gives no usable answers in {language}, so it was not registered; run again."
            )


def release(folder: Path) -> dict[str, Any]:
    """Check that the bundle answers, register it, and promote it. Returns what the commands report."""
    manifest = read_manifest(folder)
    name, history, found = manifest["name"], manifest["lineage"], manifest["evaluation"]
    with progress.bar("Registering in MLflow"):
        _try_out(folder)
        params = {key: value for key, value in history.items() if key not in ("sources", "base")}
        params |= {"sources": len(history["sources"]), "format": manifest["format"]}
        number = versions.register(
            name, folder, metrics=flatten(found["figures"]), params=params, report=folder / REPORT
        )
        published = versions.promote(name, number, folder)
    return {
        "name": name,
        "version": number,
        "bundle": str(published),
        "report": str(published / REPORT),
        "evaluation": found,
    }
