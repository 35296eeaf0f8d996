"""From a finished bundle to a registered champion, or to the reason why it is none."""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from stenocode import progress, storage
from stenocode.bundles import bundle_files
from stenocode.bundles.manifest import REPORT, read_manifest
from stenocode.engine.model import Model
from stenocode.errors import StenoError
from stenocode.evaluation.metrics import flatten
from stenocode.evaluation.verdict import Verdict
from stenocode.registry import checkup, versions
from stenocode.release import losses, stages

Result = dict[str, Any]
_VERDICT = "verdict.json"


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


def decide(bundle: Path, compare: Callable[[Path, Path], Verdict]) -> Path:
    """The stage that tries a bundle in a clean process, and sets it against the champion if there is one."""

    def write(folder: Path) -> None:
        with progress.bar("Trying the model in a clean process"):
            checkup.require(name, bundle, "The new model")
        storage.write_json(folder / _VERDICT, champion and asdict(_compared(compare, bundle, champion)))

    champion = sound_champion(name := read_manifest(bundle)["name"])
    try:
        return stages.run(
            stages.build_of(bundle), "verdict", (bundle.name, champion and bundle_files.identity(champion)), write
        )
    except checkup.Unusable as error:
        if not isinstance(error, checkup.TooSlow):
            stages.clear(stages.build_of(bundle))  # Or every later run would take the same broken parts.
        raise


def release(bundle: Path, decision: Path, tags: Mapping[str, str]) -> Result:
    """Register a bundle, and promote it unless the verdict objects."""
    manifest, decided = read_manifest(bundle), storage.read_json(decision / _VERDICT)
    name, history, verdict = manifest["name"], manifest["lineage"], Verdict(**decided) if decided else None
    objection = verdict.objection if verdict else None
    params = {key: value for key, value in history.items() if key not in ("sources", "base")}
    params |= {"sources": len(history["sources"]), "format": manifest["format"]}
    metrics = flatten(manifest["evaluation"]["figures"]) | (
        {"gain": verdict.gain["value"]} if verdict and verdict.gain else {}
    )
    with progress.bar("Registering in MLflow"):
        tags = {**tags, **({versions.DECLINED: objection} if objection else {})}
        number = versions.number_of(name, bundle) or versions.register(
            name, bundle, metrics=metrics, params=params, report=bundle / REPORT, tags=tags
        )
        if objection and (champion := sound_champion(name)):
            message = (
                f"Version {number} of {name} is registered, but {objection}. So version {champion.name} stays the "
                f"champion; `steno models promote {name} {number}` overrules that."
            )
            return describe(champion, "rejected", message, verdict)
        published = versions.promote(name, number, bundle, checked=True)
    measured = f" Against the last one, {verdict}." if verdict and verdict.gain else ""
    return describe(published, "promoted", f"Registered {name} version {number} as champion.{measured}", verdict)
