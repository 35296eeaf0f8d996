"""What is up to date and what is not, so that a run with nothing new registers nothing."""

import hashlib
import json
import os
import shutil
from pathlib import Path
from typing import Any

from stenocode import storage
from stenocode.corpus import identity, sources
from stenocode.corpus.snapshot import Snapshot
from stenocode.datasets.abbreviations import SetRule
from stenocode.engine.bundle import read_manifest, write_manifest
from stenocode.errors import StenoError
from stenocode.registry import lineage, release, shelf, tracking, versions
from stenocode.training import assembly
from stenocode.training.assembly import Options
from stenocode.training.recipe import Recipe

_TUNED = "fine_tuning"  # A version's tag: the budget that was spent on its inputs, and what came of it.


def _inputs(snapshot: Snapshot, *settings: object) -> str:
    return hashlib.sha256(ascii((snapshot.digest, lineage.code_version(), settings)).encode()).hexdigest()


def base_tags(snapshot: Snapshot, recipe: Recipe, options: Options) -> dict[str, str]:
    folders = [Path(name) for name in (recipe.backbone, recipe.teacher) if name and os.path.isabs(name)]
    weights = [(path, path.stat().st_mtime_ns) for folder in folders for path in sorted(folder.glob("*.safetensors"))]
    # A budget of 0 and one of 0.0 are the same.
    return {versions.INPUTS: _inputs(snapshot, vars(recipe) | {"minutes": float(recipe.minutes)}, options, weights)}


def personal_tags(snapshot: Snapshot, source: str, base: Path, rule: SetRule) -> dict[str, str]:
    built_on, address = shelf.identity(base), sources.named(source).address
    return {versions.INPUTS: _inputs(snapshot, built_on, rule), versions.BASE: built_on, versions.SOURCE: address}


def champion_tags(name: str) -> dict[str, str]:
    with tracking.registry() as client:
        return dict(version.tags) if (version := tracking.champion(client, name)) else {}


def unchanged(name: str, tags: dict[str, str]) -> release.Result | None:
    """The result to report if these inputs gave the champion, or a version that was turned down."""
    with tracking.registry():
        twins = [v for v in tracking.versions_of(name) if v.tags.get(versions.INPUTS) == tags[versions.INPUTS]]
    if not twins or (champion := release.sound_champion(name)) is None:
        return None
    message = f"Nothing is new, so {name} stays at version {champion.name}."
    if any(str(twin.version) == champion.name for twin in twins):
        return release.describe(champion, "unchanged", message)
    if (reason := twins[-1].tags.get(versions.DECLINED)) is None:
        return None
    number = twins[-1].version
    message += f" These inputs gave version {number}, and {reason}; `steno models promote {name} {number}` serves it."
    return release.describe(champion, "unchanged", message)


def refuse_outage(snapshot: Snapshot) -> None:
    """No held-out file can show that a base lost most of its corpus to a server that was down."""
    if not snapshot.skipped or (champion := release.sound_champion(shelf.BASE)) is None:
        return
    skipped, known = {each.source for each in snapshot.skipped}, read_manifest(champion)["lineage"]["sources"]
    if 2 * sum(each["files"] for each in known if each["source"] in skipped) > sum(each["files"] for each in known):
        raise StenoError(
            "The sources of most of the champion's code could not be read, so it stays; "
            "run again when they can, or take them off the list."
        )


def tuning_done(name: str, minutes: float) -> dict[str, Any] | None:
    """The `fine_tuning` part of the result, if this budget was spent on the champion already."""
    done = json.loads(champion_tags(name).get(_TUNED, "{}"))
    return {"fine_tuning": done["outcome"]} if done.get("minutes") == minutes else None


def note_tuning(result: release.Result, minutes: float) -> None:
    with tracking.registry() as client:
        done = json.dumps({"minutes": minutes, "outcome": result["fine_tuning"]})
        client.set_model_version_tag(result["name"], str(result["version"]), _TUNED, done)


def is_tuned(bundle: Path) -> bool:
    return bool(read_manifest(bundle)["lineage"].get("fine_tuning"))


def build_personal(snapshot: Snapshot, name: str, base: Path, rule: SetRule, folder: Path) -> None:
    """New counts. A backbone that was fine-tuned from this same base is kept, or every push would undo the tuning."""
    champion = release.sound_champion(name)
    if not (champion and is_tuned(champion) and champion_tags(name).get(versions.BASE) == shelf.identity(base)):
        return assembly.build_personal(snapshot, name, base, rule, folder)
    with storage.scratch(f"{name}.base") as work:
        start, ignored = work / base.name, shutil.ignore_patterns("backbone", shelf.RECEIPT)
        shutil.copytree(base, start, copy_function=shelf.link_or_copy, ignore=ignored)
        shutil.copytree(champion / "backbone", start / "backbone", copy_function=shelf.link_or_copy)
        write_manifest(start, read_manifest(base))
        assembly.build_personal(snapshot, name, start, rule, folder)
    lineage.amend(folder, fine_tuning=read_manifest(champion)["lineage"]["fine_tuning"])


def rule_of(source: str) -> SetRule:
    """How the repository's champion chose its abbreviations, which an unattended run keeps to."""
    champion = release.sound_champion(shelf.name_for(source))
    return SetRule(**read_manifest(champion)["lineage"]["abbreviations"]) if champion else SetRule()


def behind_base() -> list[str]:
    """The sources of the personal champions that were built on another base, and that this machine can read."""
    with tracking.registry() as client:
        if (base := tracking.champion(client, shelf.BASE)) is None:
            return []
        champions = [tracking.champion(client, name) for name in tracking.aliases() if name.startswith(shelf.PERSONAL)]
    return [
        source
        for version in champions
        if version and version.tags.get(versions.BASE) != base.tags.get(versions.DIGEST)
        if (source := version.tags.get(versions.SOURCE))
        and (identity.is_remote(source) or os.path.isdir(source))
        and shelf.name_for(source) == version.name
    ]
