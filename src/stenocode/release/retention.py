"""Deleting: old versions, and everything that was learned from one repository."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import mlflow
import polars as pl

from stenocode import config, layout, settings, storage
from stenocode.bundles import local_layer, local_models, naming
from stenocode.bundles.manifest import read_manifest
from stenocode.corpus import store
from stenocode.errors import StenoError
from stenocode.registry import artifacts, curves, tracking, versions
from stenocode.release import moves, overview, rollbacks, stages
from stenocode.repos import identity, sources

_KEEP = "keep"  # A model's tag in a shared registry: the number that its operator has configured.


def _prune(client: mlflow.MlflowClient, name: str, keep: int, dry_run: bool) -> list[dict[str, Any]]:
    aliased = client.get_registered_model(name).aliases.values()
    found, champion = tracking.versions_of(name), tracking.champion(client, name)
    kept = {*map(str, aliased), champion.tags.get(versions.REPLACED) if champion and keep else None}
    if champion and (waiting := versions.waiting(champion)):
        kept.add(str(waiting.version))
    needed = set()
    if name == naming.BASE:
        personal = mlflow.search_model_versions(filter_string=f"name LIKE '{naming.PERSONAL}%'")
        needed = {version.tags.get(versions.BASE) for version in personal} - {None}
    old = [
        v
        for v in found[: max(len(found) - keep, 0)]
        if str(v.version) not in kept and v.tags.get(versions.DIGEST) not in needed
    ]
    if not dry_run:
        if champion:
            rollbacks.outlast(client, champion, old)
        for version in old:
            client.delete_model_version(name, version.version)
        artifacts.sweep(client, name, runs := [str(version.run_id) for version in old])
        local_models.drop_versions(name, set(runs))
    return [{"name": name, "version": int(version.version)} for version in old]


def prune(names: Sequence[str], keep: int, dry_run: bool = False) -> list[dict[str, Any]]:
    """Delete all but the newest versions, those with an alias, what rollback and release need, and bases in use."""
    deleted = []
    with tracking.registry() as client:
        known = tracking.aliases()
        if unknown := set(names) - set(known):
            raise StenoError(f"There is no model named {min(unknown)}; `steno models list` shows the names.")
        for name in sorted(names or known, key=lambda name: name == naming.BASE):  # Last, when fewer need it.
            with versions.turn(name):
                deleted += _prune(client, name, keep, dry_run)
    artifacts.drop_unshared()
    return deleted


def prune_after_run(name: str) -> None:
    """In a shared registry, one member's default never deletes what the operator has chosen to keep."""
    keep = (chosen := config.load()).keep
    with suppress(tracking.NotAllowed):  # Deleting takes more rights than registering.
        if tracking.is_shared():
            with tracking.registry() as client:
                if "keep" in chosen.model_fields_set:
                    client.set_registered_model_tag(name, _KEEP, str(keep))
                keep = int(client.get_registered_model(name).tags.get(_KEEP, keep))
        prune([name], keep)


def _base_has(ids: set[str]) -> bool:
    with suppress(StenoError):  # A damaged base is no reason to fail now.
        if base := local_models.current(naming.BASE):
            return any(each["id"] in ids for each in read_manifest(base)["lineage"]["sources"])
    return False


def _remove_evaluations(id: str) -> None:
    for lines in (folder / "lines.parquet" for folder in layout.entries(settings.home() / "reports")):
        if lines.exists() and id in pl.read_parquet(lines, columns=["repository"], glob=False).to_series():
            storage.remove(lines.parent)


def _unregister(client: mlflow.MlflowClient, name: str) -> None:
    for version in tracking.versions_of(name):
        client.delete_model_version(name, version.version)
    runs = artifacts.runs_named(tracking.experiment(client, tracking.EXPERIMENT), name)
    artifacts.sweep(client, name, [run.info.run_id for run in runs])
    for run in artifacts.runs_named(tracking.experiment(client, curves.EXPERIMENT), name):
        artifacts.delete_run(client, run)
    artifacts.drop_unshared()
    if name in tracking.aliases():
        client.delete_registered_model(name)


def _remove_model(client: mlflow.MlflowClient, name: str, places: set[str]) -> tuple[list[int], set[str]]:
    """Returns its versions, and the ids of all that it was read from."""
    with stages.turn(name), versions.turn(name):
        found = tracking.versions_of(name)
        places = places | {v.tags[versions.SOURCE] for v in found if versions.SOURCE in v.tags}
        ids = {id for record in moves.records() if record.name == name for id in record.addresses}
        ids |= {id for place in places for id in identity.addresses(identity.places(place))}
        ids |= {sources.named(place).key for place in places}
        ids |= set(map(str, local_layer.remove(ids)))
        store.forget(ids)
        stages.abandon(naming.BASE, ids)
        for id in ids:
            _remove_evaluations(id)
        for part in ("datasets", "training", "work"):
            for folder in list((settings.home() / part).glob(f"{name}*")):
                storage.remove(folder)
        storage.remove(overview.path())
        local_models.remove(name)
        _unregister(client, name)
    return [int(version.version) for version in found], ids


def remove(source: str) -> dict[str, Any]:
    """Delete a repository's model, data and reports. It may be named by its model's name. Safe to run again."""
    by_name = source.startswith(naming.PERSONAL) and naming.is_name(source)
    with tracking.registry() as client:
        known = list({record.name: record for record in (*local_models.records(), *moves.records())}.values())
        names = [record.name for record in known if record.name == source] if by_name else moves.find(source, known)
        if not names:
            keys = [] if by_name else [sources.named(source).key, identity.repository_id(source)]
            stored = any((store.folder() / "repositories" / identity.slug(key)).exists() for key in keys)
            if not (stored or (keys and local_layer.find(source))):
                raise StenoError(f"Nothing was learned from {source}; `steno models list` shows the models.")
            names = [naming.after(keys[1])]
        removed = [_remove_model(client, name, set() if by_name else {source}) for name in names]
    numbers, ids = [number for each, _ in removed for number in each], set[str]().union(*(ids for _, ids in removed))
    return {"name": names[0], "versions": numbers, "in_base": _base_has(ids)}
