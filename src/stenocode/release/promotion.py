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
from stenocode.evaluation import headline
from stenocode.evaluation.verdict import Verdict
from stenocode.registry import checkup, versions
from stenocode.release import losses, provenance, stages

Result = dict[str, Any]
_VERDICT = "verdict.json"
_IN_TREND = 7  # Earlier versions.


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
        found = champion and {"champion": int(champion.name), "verdict": asdict(_compared(compare, bundle, champion))}
        storage.write_json(folder / _VERDICT, found)

    champion = sound_champion(name := read_manifest(bundle)["name"])
    try:
        return stages.run(
            stages.build_of(bundle), "verdict", (bundle.name, champion and bundle_files.identity(champion)), write
        )
    except checkup.Unusable as error:
        if not isinstance(error, checkup.TooSlow):
            stages.clear(stages.build_of(bundle))  # Or every later run would take the same broken parts.
        raise


def _with_story(bundle: Path, decision: Path, standing: str) -> Path:
    """The stage that puts the verdict and the earlier versions' figures into the bundle's report."""

    def write(folder: Path) -> None:
        rows = [row for row in versions.listing([manifest["name"]]) if row["headline"] and not row["declined"]]
        earlier = {row["version"]: row["headline"] for row in rows[-_IN_TREND:]}
        scope = "repository" if "base" in manifest["lineage"] else "corpus"
        stages.write_report(bundle_files.lay(bundle, folder), manifest, scope, standing, earlier)

    manifest = read_manifest(bundle)
    return stages.run(stages.build_of(decision), "report", (bundle.name, decision.name), write)


def release(bundle: Path, decision: Path, tags: Mapping[str, str], run: provenance.FlowRun | None = None) -> Result:
    """Register a bundle, and promote it unless the verdict objects or the champion is on hold."""
    name, decided = read_manifest(bundle)["name"], storage.read_json(decision / _VERDICT)
    verdict = Verdict(**decided["verdict"]) if decided else None
    objection, standing = verdict and verdict.objection, headline.standing(verdict, decided and decided["champion"])
    with progress.bar("Registering in MLflow"):
        bundle = _with_story(bundle, decision, standing)
        build = provenance.of(bundle, verdict, standing, run)
        tags = {**tags, **({versions.DECLINED: objection} if objection else {})}
        number = versions.number_of(name, bundle) or versions.register(name, bundle, build=build, tags=tags)
        champion = sound_champion(name) if decided else None
        if objection and champion:
            message = (
                f"Version {number} of {name} is registered, but {objection}. So version {champion.name} stays the "
                f"champion; `steno models promote {name} {number}` overrules that."
            )
            return describe(champion, "rejected", message, verdict)
        try:
            published = versions.promote(name, number, bundle, checked=True, heeds_hold=champion is not None)
        except versions.OnHold as reason:
            assert champion
            return describe(champion, "rejected", str(reason), verdict)
    measured = f" Against the last one, {verdict}." if verdict and verdict.gain else ""
    return describe(published, "promoted", f"Registered {name} version {number} as champion.{measured}", verdict)
