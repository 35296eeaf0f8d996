"""What is up to date and what is not, so that a run with nothing new registers nothing."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from mlflow.entities.model_registry import ModelVersion

from stenocode.bundles import bundle_files, lineage, naming
from stenocode.bundles.manifest import read_manifest
from stenocode.corpus.snapshot import Snapshot
from stenocode.datasets.abbreviations import SetRule
from stenocode.evaluation.verdict import HELD, WORSE
from stenocode.registry import tracking, versions
from stenocode.release import moves, promotion, rollbacks
from stenocode.release.base import Options
from stenocode.release.stages import digest
from stenocode.repos import identity
from stenocode.training.backbone.recipe import Recipe

_TUNED = "fine_tuning"  # A version's tag: the budget that was spent on its inputs, and what came of it.
_MENDED = "mended"  # A held version's tag: whether the latest run found the lost code back.
_PASSED_OVER = "passed_over"  # A personal model's tag: the digest of a base on which it did worse.


def _tags(snapshot: Snapshot, settings: object, built_on: object = None) -> dict[str, str]:
    inputs = digest(snapshot.digest, lineage.code_version(), settings, built_on)
    return {versions.INPUTS: inputs, versions.CODE: snapshot.content, versions.SETTINGS: digest(settings)}


def base_tags(snapshot: Snapshot, recipe: Recipe, options: Options) -> dict[str, str]:
    folders = [Path(name) for name in (recipe.backbone, recipe.teacher) if name and os.path.isabs(name)]
    weights = [(path, path.stat().st_mtime_ns) for folder in folders for path in sorted(folder.glob("*.safetensors"))]
    # A budget of 0 and one of 0.0 are the same.
    return _tags(snapshot, (vars(recipe) | {"minutes": float(recipe.minutes)}, options, weights))


def personal_tags(snapshot: Snapshot, address: str, built_on: str, rule: SetRule) -> dict[str, str]:
    return _tags(snapshot, rule, built_on) | {versions.BASE: built_on, versions.SOURCE: address}


def champion_tags(name: str) -> dict[str, str]:
    with tracking.registry() as client:
        return dict(version.tags) if (version := tracking.champion(client, name)) else {}


def _twins(name: str, tags: dict[str, str]) -> list[ModelVersion]:
    with tracking.registry():
        return [v for v in tracking.versions_of(name) if v.tags.get(versions.INPUTS) == tags[versions.INPUTS]]


def _since(champion: ModelVersion) -> list[ModelVersion]:
    return [version for version in tracking.versions_of(champion.name) if int(version.version) > int(champion.version)]


def _is_held(version: ModelVersion) -> bool:
    return str(version.tags.get(versions.DECLINED, "")).startswith(HELD)


def _note_if_mended(name: str, is_mended: bool) -> None:
    """Code that has come back registers nothing, so the held version stays the newest."""
    with suppress(tracking.NotAllowed), tracking.registry() as client:
        if _is_held(newest := tracking.versions_of(name)[-1]):
            client.set_model_version_tag(name, newest.version, _MENDED, str(is_mended))


def unchanged(name: str, tags: dict[str, str], snapshot: Snapshot) -> promotion.Result | None:
    """The result to report if these inputs gave the champion or a version that was turned down, or a rollback holds."""
    twins, is_rolled_back = _twins(name, tags), rollbacks.holds(name, tags, snapshot)
    if not (twins or is_rolled_back) or (champion := promotion.sound_champion(name)) is None:
        return None
    message = f"Nothing is new, so {name} stays at version {champion.name}."
    if not (is_champion := any(str(twin.version) == champion.name for twin in twins)):
        if twins and (reason := twins[-1].tags.get(versions.DECLINED)):
            number = twins[-1].version
            step = f"`steno models promote {name} {number}` serves it"
            message += f" This code gave version {number}, and {reason}; {step}."
        elif is_rolled_back:
            message += " This code was rolled back, which holds until it changes."
        else:
            return None
    _note_if_mended(name, is_champion or not any(map(_is_held, twins)))
    return promotion.describe(champion, "unchanged", message)


def can_be_tuned(name: str, tags: dict[str, str], base: Path) -> bool:
    """Whether the champion was built from these inputs, on this base."""
    is_current = champion_tags(name).get(versions.INPUTS) == tags[versions.INPUTS]
    return is_current and tags[versions.BASE] == bundle_files.identity(base)


def tuning_done(name: str, tags: dict[str, str], minutes: float) -> dict[str, Any] | None:
    """The `fine_tuning` part of the result, if this budget was spent on these inputs, even on a version rolled back."""
    notes = [json.loads(version.tags.get(_TUNED, "{}")) for version in _twins(name, tags)]
    return next(({"fine_tuning": note["outcome"]} for note in notes if note.get("minutes") == minutes), None)


def note_tuning(result: promotion.Result, minutes: float) -> None:
    with tracking.registry() as client:
        done = json.dumps({"minutes": minutes, "outcome": result["fine_tuning"]})
        client.set_model_version_tag(result["name"], str(result["version"]), _TUNED, done)


def is_tuned(bundle: Path) -> bool:
    return bool(read_manifest(bundle)["lineage"].get("fine_tuning"))


def starts(name: str, base: Path, champion: Path | None) -> list[tuple[Path, str]]:
    """The bundles to put new counts on, each with the digest of its base. The second is for when the first does worse.

    A champion holds all of its base. Starting from it keeps that base, and a fine-tuned backbone too.
    """
    newest = base, bundle_files.identity(base)
    if champion is None:
        return [newest]
    own = champion, champion_tags(name).get(versions.BASE, "")
    if own[1] == newest[1]:
        return [own if is_tuned(champion) else newest]
    with tracking.registry():
        return [own] if tracking.model_tags()[name].get(_PASSED_OVER) == newest[1] else [newest, own]


def pass_over_if_worse(name: str, tags: dict[str, str]) -> bool:
    """Whether these inputs did worse than the champion. If so, their base is not tried for this model again."""
    is_worse = any(twin.tags.get(versions.DECLINED, "").startswith(WORSE) for twin in _twins(name, tags))
    if is_worse:
        with tracking.registry() as client:
            client.set_registered_model_tag(name, _PASSED_OVER, tags[versions.BASE])
    return is_worse


def rule_of(champion: Path | None) -> SetRule:
    """How a champion chose its abbreviations, which an unattended run keeps to."""
    return SetRule(**read_manifest(champion)["lineage"]["abbreviations"]) if champion else SetRule()


def _on_other_bases() -> dict[str, tuple[ModelVersion, bool]]:
    """The personal champions that are not on the base champion, each with whether a refresh would leave it there."""
    with tracking.registry() as client:
        if (base := tracking.champion(client, naming.BASE)) is None:
            return {}
        found, newest = {}, base.tags.get(versions.DIGEST)
        for name, tags in tracking.model_tags().items():
            version = tracking.champion(client, name) if name.startswith(naming.PERSONAL) else None
            if version and version.tags.get(versions.BASE) != newest:
                declined = [later.tags for later in _since(version) if versions.DECLINED in later.tags]
                waits = any(
                    each.get(versions.BASE) == newest or each[versions.DECLINED] == versions.ROLLED_BACK
                    for each in declined
                )
                found[name] = version, waits or tags.get(_PASSED_OVER) == newest
        return found


def behind_base() -> list[str]:
    """The sources of the personal champions that a refresh may move to the newest base, and that can be read here."""
    known = moves.records()

    def is_readable(source: str, name: str) -> bool:
        there = identity.is_remote(source) or os.path.isdir(source)
        return there and name in [record.name for record in naming.own(identity.places(source), known)]

    return [
        source
        for name, (version, stays) in _on_other_bases().items()
        if not stays and (source := version.tags.get(versions.SOURCE)) and is_readable(source, name)
    ]


def staying_on_old_bases() -> list[str]:
    return [name for name, (_, stays) in _on_other_bases().items() if stays]


def held() -> list[dict[str, Any]]:
    """The versions that wait for someone to decide: each is its model's newest, and lost most of the code."""
    newest = {row["name"]: row for row in versions.listing()}
    with tracking.registry() as client:
        return [
            row
            for name, row in newest.items()
            if (row["declined"] or "").startswith(HELD)
            and client.get_model_version(name, str(row["version"])).tags.get(_MENDED) != str(True)
        ]
