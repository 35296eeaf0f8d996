"""Model versions in MLflow, and keeping the local model folder in step with their champions."""

import json
from collections.abc import Collection, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import mlflow
from mlflow.entities.model_registry import ModelVersion

from stenocode import storage
from stenocode.bundles import bundle_files, local_models
from stenocode.errors import StenoError
from stenocode.registry import artifacts, builds, checkup, flavours, tracking
from stenocode.registry.builds import Build
from stenocode.registry.flavours import Flavour
from stenocode.registry.tracking import CHAMPION

# The tags of a version.
DIGEST = "digest"  # Of its bundle.
BASE = "base"  # The digest of the base that a personal model was built on.
SOURCE = "source"  # Where a personal model's repository was read from.
INPUTS = "inputs"  # A digest of all that it was built from.
CODE, SETTINGS = "code", "settings"  # Digests of the user's parts of that.
REPLACED = "replaced"  # The champion before it.
DECLINED = "declined"  # Why it is not the champion, if that was decided.
ROLLED_BACK, ON_HOLD = "it was rolled back", "is on hold"
REPOSITORY, COMMIT = "repository", "commit"  # Of a model that has one source.
SOURCES, BASE_VERSION, PREFECT_RUN = "sources", "base_version", "prefect_run"
HEADLINE = "headline"  # Its main figures, as JSON.

HOLD = "hold"  # A model's tag, while only people may change its champion.


class OnHold(StenoError):
    """A build may not replace the champion."""


def turn(name: str) -> AbstractContextManager[None]:
    """The lock for changing a model's versions."""
    return storage.locked(f"versions-{name}")


def register(
    name: str,
    folder: Path,
    flavour: Flavour = flavours.TYPING,
    build: Build | None = None,
    tags: Mapping[str, str] | None = None,
) -> int:
    """Log the folder as a pyfunc model, and return the new version's number. The version appears last, whole."""
    build = build or Build()
    with tracking.registry() as client, turn(name), storage.scratch(f"{name}.register") as work:
        artifacts.separate()
        artifacts.sweep(client, name)
        with builds.run(client, name, build) as run_id:
            model = artifacts.log_model(name, folder, flavour, run_id, work)
        if not client.search_registered_models(f"name = '{name}'"):
            client.create_registered_model(name, description=flavour.description)
        tags = {DIGEST: bundle_files.identity(folder), **build.tags, **(tags or {})}
        version = client.create_model_version(
            name, model.model_uri, run_id, tags, description=build.description or None, model_id=model.model_id
        )
        return int(version.version)


def number_of(name: str, folder: Path) -> int | None:
    """The version that has this very bundle, as after a run that failed between registering and promoting."""
    with tracking.registry():
        digest = bundle_files.identity(folder)
        return next((int(each.version) for each in tracking.versions_of(name) if each.tags.get(DIGEST) == digest), None)


def _find(name: str, number: int | str | None) -> ModelVersion | None:
    if not (found := tracking.versions_of(name)):
        raise StenoError(f"There is no model named {name}; `steno models list` shows the names.")
    return next((version for version in found if str(version.version) == str(number)), None)


def numbered(name: str, number: int | str) -> ModelVersion:
    """In the registry that was connected to."""
    if (version := _find(name, number)) is None:
        raise StenoError(f"{name} has no version {number}; `steno models list` shows its versions.")
    return version


def waits_for(champion: ModelVersion) -> str:
    """Why a version that has passed against this champion does not replace it."""
    return f"version {champion.version} {ON_HOLD}"


def waiting(champion: ModelVersion) -> ModelVersion | None:
    """The version that the end of a hold would promote."""
    newest_first = reversed(tracking.versions_of(champion.name))
    return next((each for each in newest_first if each.tags.get(DECLINED) == waits_for(champion)), None)


def _check(version: ModelVersion, bundle: Path) -> None:
    checkup.require(version.name, bundle, f"Version {version.version} of {version.name}")


def _publish(version: ModelVersion, bundle: Path) -> Path:
    return local_models.publish(
        version.name, version.version, bundle, str(version.run_id)
    )  # Two registries share numbers.


def _crown(client: mlflow.MlflowClient, version: ModelVersion, bundle: Path, old: ModelVersion | None) -> Path:
    """The registry goes first. If a kill comes before the local folder follows, the next pull or run mends that."""
    name = version.name
    client.set_registered_model_alias(name, CHAMPION, version.version)
    if DECLINED in version.tags:
        client.delete_model_version_tag(name, version.version, DECLINED)
    if old and int(old.version) > int(version.version):  # Or the next scheduled run would bring it back.
        client.set_model_version_tag(name, old.version, DECLINED, ROLLED_BACK)
    return _publish(version, bundle)


def promote(
    name: str, number: int | str, folder: Path | None = None, checked: bool = False, heeds_hold: bool = False
) -> Path:
    """Make a version the champion, here and in the registry, if it loads and answers in a clean process.

    `folder` is its bundle, if that is at hand, and `checked` says that this has passed `checkup` already.
    """
    with tracking.registry() as client:
        version = numbered(name, number)
        with turn(name), nullcontext(folder) if folder else artifacts.fetched(client, version) as bundle:
            if not checked:
                _check(version, bundle)
            if (old := tracking.champion(client, name)) and str(old.version) != str(number):
                if heeds_hold and HOLD in client.get_registered_model(name).tags:
                    client.set_model_version_tag(name, version.version, DECLINED, waits_for(old))
                    raise OnHold(
                        f"Version {number} of {name} is registered, but {waits_for(old)}; "
                        f"`steno models release {name}` ends that."
                    )
                client.set_model_version_tag(name, version.version, REPLACED, str(old.version))
            return _crown(client, version, bundle, old)


def rollback(name: str) -> Path:
    """Bring back the champion that the current one replaced."""
    with tracking.registry() as client:
        _find(name, None)
        with turn(name):
            old = tracking.champion(client, name)
            if (version := old and _find(name, old.tags.get(REPLACED))) is None:
                raise StenoError(f"{name} has no earlier champion; choose a version with `steno models promote`.")
            with artifacts.fetched(client, version) as bundle:
                _check(version, bundle)
                return _crown(client, version, bundle, old)


def pull(name: str) -> Path | None:
    """The registry's champion in the local model folder, fetched and tried unless it is there already."""
    with tracking.registry() as client:
        artifacts.separate()
        if tracking.champion(client, name) is None:  # A name that a user typed is not yet known to be fit for a lock.
            return None
        with turn(name):
            if (version := tracking.champion(client, name)) is None:
                return None
            if (here := local_models.current(name)) and bundle_files.is_whole(here, str(version.run_id)):
                return here
            with artifacts.fetched(client, version) as bundle:
                _check(version, bundle)
                return _publish(version, bundle)


@contextmanager
def opened(name: str, number: int, purpose: str) -> Iterator[Path]:
    """The bundle of any version, to read while the block runs."""
    with tracking.registry() as client, artifacts.fetched(client, numbered(name, number), purpose) as bundle:
        yield bundle


def _row(version: ModelVersion, champion: int | None, is_on_hold: bool) -> dict[str, Any]:
    tags, is_champion = version.tags, int(version.version) == champion
    return {
        "name": version.name,
        "version": int(version.version),
        "champion": is_champion,
        "on_hold": is_champion and is_on_hold,
        "created": datetime.fromtimestamp(version.creation_timestamp // 1000, UTC).isoformat(),
        "run_id": version.run_id,
        **{key: tags.get(key) for key in (SOURCE, DECLINED, REPOSITORY, COMMIT, PREFECT_RUN)},
        **{key: int(tags[key]) if tags.get(key, "").isdecimal() else None for key in (SOURCES, BASE_VERSION)},
        HEADLINE: json.loads(tags.get(HEADLINE, "null")),
    }


def listing(names: Collection[str] = ()) -> list[dict[str, Any]]:
    """Every version of these models, or of all."""
    with tracking.registry():
        tags = tracking.model_tags()
        return [
            _row(version, aliases.get(CHAMPION), HOLD in tags.get(name, ()))
            for name, aliases in sorted(tracking.aliases().items())
            if name in names or not names
            for version in tracking.versions_of(name)
        ]
