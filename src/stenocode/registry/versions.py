"""Model versions in MLflow, and keeping the local model folder in step with their champions."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import mlflow
from mlflow.entities.model_registry import ModelVersion

from stenocode import storage
from stenocode.bundles import bundle_files, local_models
from stenocode.errors import StenoError
from stenocode.registry import artifacts, checkup, tracking
from stenocode.registry.tracking import CHAMPION

ENTRIES = Path(__file__).parent  # Has the scripts that MLflow stores with a version, and runs to load it.
_SERVING = ("mlflow", "numpy", "onnxruntime", "platformdirs", "tokenizers")

# The tags of a version.
DIGEST = "digest"  # Of its bundle.
BASE = "base"  # The digest of the base that a personal model was built on.
SOURCE = "source"  # Where a personal model's repository was read from.
INPUTS = "inputs"  # A digest of all that it was built from.
CODE, SETTINGS = "code", "settings"  # Digests of the user's parts of that.
REPLACED = "replaced"  # The champion before it.
DECLINED = "declined"  # Why it is not the champion, if that was decided.
ROLLED_BACK = "it was rolled back"


def turn(name: str) -> AbstractContextManager[None]:
    """The lock for changing a model's versions."""
    return storage.locked(f"versions-{name}")


def register(
    name: str,
    folder: Path,
    entry: Path | str = ENTRIES / "model_entry.py",
    metrics: Mapping[str, float] | None = None,
    params: Mapping[str, Any] | None = None,
    report: Path | None = None,
    requirements: Sequence[str] = _SERVING,
    tags: Mapping[str, str] | None = None,
) -> int:
    """Log the folder as a pyfunc model, and return the new version's number. The version appears last, whole."""
    with tracking.registry() as client, turn(name), storage.scratch(f"{name}.register") as work:
        artifacts.separate()
        artifacts.sweep(client, name)
        with mlflow.start_run(experiment_id=tracking.experiment(client, tracking.EXPERIMENT), run_name=name) as run:
            mlflow.log_params({key: str(value)[:500] for key, value in (params or {}).items()})
            mlflow.log_metrics(dict(metrics or {}))
            if report:
                mlflow.log_artifact(str(report))
            model = artifacts.log_model(name, folder, Path(entry), requirements, run.info.run_id, work)
        if not client.search_registered_models(f"name = '{name}'"):
            client.create_registered_model(name)
        tags = {DIGEST: bundle_files.identity(folder), **(tags or {})}
        version = client.create_model_version(name, model.model_uri, run.info.run_id, tags, model_id=model.model_id)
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


def promote(name: str, number: int | str, folder: Path | None = None, checked: bool = False) -> Path:
    """Make a version the champion, here and in the registry, if it loads and answers in a clean process.

    `folder` is its bundle, if that is at hand, and `checked` says that this has passed `checkup` already.
    """
    with tracking.registry() as client:
        if (version := _find(name, number)) is None:
            raise StenoError(f"{name} has no version {number}; `steno models list` shows its versions.")
        with turn(name), nullcontext(folder) if folder else artifacts.fetched(client, version) as bundle:
            if not checked:
                _check(version, bundle)
            if (old := tracking.champion(client, name)) and str(old.version) != str(number):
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


def listing() -> list[dict[str, Any]]:
    with tracking.registry():
        return [
            {
                "name": name,
                "version": int(version.version),
                "champion": int(version.version) == aliases.get(CHAMPION),
                "created": datetime.fromtimestamp(version.creation_timestamp // 1000, UTC).isoformat(),
                "run_id": version.run_id,
                "source": version.tags.get(SOURCE),
                "declined": version.tags.get(DECLINED),
            }
            for name, aliases in sorted(tracking.aliases().items())
            for version in tracking.versions_of(name)
        ]
