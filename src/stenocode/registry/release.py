"""From a finished bundle to a registered champion, or to the reason why it is none."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from stenocode import progress, storage
from stenocode.engine.bundle import Model, read_manifest
from stenocode.errors import StenoError
from stenocode.evaluation.metrics import flatten
from stenocode.registry import checkup, shelf, versions
from stenocode.registry.contest import Verdict
from stenocode.training.assembly import REPORT

Result = dict[str, Any]


def sound_champion(name: str) -> Path | None:
    """The champion, unless it is damaged: then any version that works is better."""
    try:
        return versions.pull(name)
    except checkup.TooNew:
        raise
    except checkup.Unusable:
        return None


def describe(champion: Path, status: str, message: str, verdict: Verdict | None = None) -> Result:
    """What the commands report. Whatever the status, it is about the version that is the champion now."""
    return {
        "name": champion.parent.name,
        "version": int(champion.name),
        "status": status,
        "message": message,
        "run_id": storage.read_json(champion / shelf.RECEIPT)["origin"],
        "bundle": str(champion),
        "report": str(champion / REPORT),
        "comparison": verdict and {"method": verdict.method, "gain": verdict.gain},
        "evaluation": read_manifest(champion)["evaluation"],
    }


def _compared(compare: Callable[[Path, Path], Verdict], folder: Path, champion: Path) -> Verdict:
    try:
        return compare(folder, champion)
    except StenoError:
        try:
            Model.load(champion)
        except StenoError:
            return Verdict("the champion no longer loads")
        raise


def release(
    folder: Path, tags: Mapping[str, str] | None = None, compare: Callable[[Path, Path], Verdict] | None = None
) -> Result:
    """Register a bundle that loads and answers, and promote it unless `compare` finds it worse than the champion."""
    manifest = read_manifest(folder)
    name, history, found = manifest["name"], manifest["lineage"], manifest["evaluation"]
    with progress.bar("Trying the model in a clean process"):
        checkup.require(name, folder, "The new model")
    champion = sound_champion(name) if compare else None
    verdict = _compared(compare, folder, champion) if compare and champion else None
    declined = {versions.DECLINED: f"it is worse: {verdict}"} if verdict and verdict.is_worse else {}
    params = {key: value for key, value in history.items() if key not in ("sources", "base")}
    params |= {"sources": len(history["sources"]), "format": manifest["format"]}
    metrics = flatten(found["figures"]) | ({"gain": verdict.gain["value"]} if verdict and verdict.gain else {})
    with progress.bar("Registering in MLflow"):
        tags = {**(tags or {}), **declined}
        number = versions.register(name, folder, metrics=metrics, params=params, report=folder / REPORT, tags=tags)
        if champion and declined:
            message = (
                f"Version {champion.name} of {name} stays the champion, since with the new version {number} "
                f"{verdict}; `steno models promote {name} {number}` overrules that."
            )
            return describe(champion, "rejected", message, verdict)
        published = versions.promote(name, number, folder, checked=True)
    measured = f" Against the last one, {verdict}." if verdict and verdict.gain else ""
    return describe(published, "promoted", f"Registered {name} version {number} as champion.{measured}", verdict)
