"""Deleting: old versions, and everything that was learned from one repository."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import mlflow
import polars as pl

from stenocode import layout, settings, storage
from stenocode.corpus import identity, sources, store
from stenocode.engine.bundle import read_manifest
from stenocode.errors import StenoError
from stenocode.registry import artifacts, shelf, tracking, versions
from stenocode.training import curves


def _prune(client: mlflow.MlflowClient, name: str, keep: int, dry_run: bool) -> list[dict[str, Any]]:
    aliased = client.get_registered_model(name).aliases.values()
    found, champion = tracking.versions_of(name), tracking.champion(client, name)
    kept = {*map(str, aliased), champion.tags.get(versions.REPLACED) if champion else None}
    needed = set()
    if name == shelf.BASE:
        personal = mlflow.search_model_versions(filter_string=f"name LIKE '{shelf.PERSONAL}%'")
        needed = {version.tags.get(versions.BASE) for version in personal} - {None}
    old = [v for v in found[:-keep] if str(v.version) not in kept and v.tags.get(versions.DIGEST) not in needed]
    if not dry_run:
        for version in old:
            client.delete_model_version(name, version.version)
        artifacts.sweep(client, name, [str(version.run_id) for version in old])
    return [{"name": name, "version": int(version.version)} for version in old]


def prune(names: Sequence[str], keep: int, dry_run: bool = False) -> list[dict[str, Any]]:
    """Delete all but the newest versions, those with an alias, the one to roll back to, and bases that others need."""
    deleted = []
    with tracking.registry() as client:
        known = tracking.aliases()
        if unknown := set(names) - set(known):
            raise StenoError(f"There is no model named {min(unknown)}; `steno models list` shows the names.")
        for name in sorted(names or known, key=lambda name: name == shelf.BASE):  # Last, when fewer need it.
            with versions.turn(name):
                deleted += _prune(client, name, keep, dry_run)
    shelf.drop_unshared()
    return deleted


def _base_has(ids: set[str]) -> bool:
    with suppress(StenoError):  # A damaged base is no reason to fail now.
        if base := shelf.current(shelf.BASE):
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
    shelf.drop_unshared()
    if name in tracking.aliases():
        client.delete_registered_model(name)


def remove(source: str) -> dict[str, Any]:
    """Delete a repository's model, data and reports. It may be named by its model's name. Safe to run again."""
    by_name = source.startswith(shelf.PERSONAL) and source.replace("-", "").isalnum()
    name = source if by_name else shelf.name_for(source)
    with storage.locked(f"run-{name}"), tracking.registry() as client, versions.turn(name):
        found = tracking.versions_of(name)
        places = {v.tags[versions.SOURCE] for v in found if versions.SOURCE in v.tags} | (
            set() if by_name else {source}
        )
        ids = {identity.repository_id(place) for place in places}
        keys = {sources.named(place).key for place in places}
        stored = any((store.folder() / "repositories" / identity.slug(key)).exists() for key in keys | ids)
        if not (stored or name in tracking.aliases() or shelf.current(name)):
            raise StenoError(f"Nothing was learned from {source}; `steno models list` shows the models.")
        for id in ids:
            store.forget(keys, id)
            _remove_evaluations(id)
        for part in ("datasets", "training", "work"):
            for folder in list((settings.home() / part).glob(f"{name}*")):
                storage.remove(folder)
        shelf.remove(name)
        _unregister(client, name)
    return {"name": name, "versions": [int(version.version) for version in found], "in_base": _base_has(ids)}
