"""From a finished bundle to a registered champion, or to the reason why it is none."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from stenocode import progress, storage
from stenocode.bundles import bundle_files
from stenocode.bundles.manifest import read_manifest
from stenocode.engine.model import Model
from stenocode.errors import StenoError
from stenocode.evaluation.metrics import flatten
from stenocode.evaluation.verdict import Verdict
from stenocode.registry import checkup, versions
from stenocode.release import losses
from stenocode.release.assembly import REPORT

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
        "run_id": storage.read_json(champion / bundle_files.RECEIPT)["origin"],
        "bundle": str(champion),
        "report": str(champion / REPORT),
        "comparison": verdict and {"method": verdict.method, "gain": verdict.gain, "held": verdict.loss},
        "evaluation": read_manifest(champion)["evaluation"],
    }


def _compared(compare: Callable[[Path, Path], Verdict], folder: Path, champion: Path) -> Verdict:
    try:
        if loss := losses.find(*(read_manifest(each)["lineage"] for each in (folder, champion))):
            return Verdict("the sizes of their code were compared", loss=loss)
        return compare(folder, champion)
    except StenoError:
        try:
            Model.load(champion)
        except StenoError:
            return Verdict("the champion no longer loads")
        raise


def release(folder: Path, tags: Mapping[str, str], compare: Callable[[Path, Path], Verdict]) -> Result:
    """Register a bundle that loads and answers, and promote it unless the verdict objects."""
    manifest = read_manifest(folder)
    name, history, found = manifest["name"], manifest["lineage"], manifest["evaluation"]
    with progress.bar("Trying the model in a clean process"):
        checkup.require(name, folder, "The new model")
    champion = sound_champion(name)
    verdict = _compared(compare, folder, champion) if champion else None
    objection = verdict.objection if verdict else None
    params = {key: value for key, value in history.items() if key not in ("sources", "base")}
    params |= {"sources": len(history["sources"]), "format": manifest["format"]}
    metrics = flatten(found["figures"]) | ({"gain": verdict.gain["value"]} if verdict and verdict.gain else {})
    with progress.bar("Registering in MLflow"):
        tags = {**tags, **({versions.DECLINED: objection} if objection else {})}
        number = versions.register(name, folder, metrics=metrics, params=params, report=folder / REPORT, tags=tags)
        if champion and objection:
            message = (
                f"Version {number} of {name} is registered, but {objection}. So version {champion.name} stays the "
                f"champion; `steno models promote {name} {number}` overrules that."
            )
            return describe(champion, "rejected", message, verdict)
        published = versions.promote(name, number, folder, checked=True)
    measured = f" Against the last one, {verdict}." if verdict and verdict.gain else ""
    return describe(published, "promoted", f"Registered {name} version {number} as champion.{measured}", verdict)
