"""Model versions in MLflow, and keeping the local model folder in step with their champions."""

import shutil
import tempfile
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib.metadata import version as installed
from pathlib import Path
from typing import Any

import mlflow
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

from stenocode import settings
from stenocode.errors import StenoError
from stenocode.registry import shelf, tracking
from stenocode.registry.tracking import CHAMPION

PACKAGE = Path(__file__).parents[1]
_SERVING = ("mlflow", "numpy", "onnxruntime", "platformdirs", "tokenizers")
_BUNDLE = "bundle"
_PROMOTED = "promoted"  # A version's tag: when it last became champion, other than by a rollback.


@contextmanager
def _registry() -> Iterator[mlflow.MlflowClient]:
    client = tracking.connect()
    try:
        with warnings.catch_warnings(action="ignore"):
            yield client
    except MlflowException as error:
        raise StenoError(f"The MLflow registry failed ({error.error_code}); check it and run again.") from error


def _local_bundle(version: ModelVersion) -> Path | None:
    """Found from today's home, since MLflow's own absolute path breaks when the home moves."""
    if (store := tracking.local_store()) is None:
        return None
    return store / "artifacts" / "models" / str(version.source).rsplit("/", 1)[-1] / "artifacts" / "artifacts" / _BUNDLE


def register(
    name: str,
    folder: Path,
    entry: Path | str = PACKAGE / "registry" / "pyfunc.py",
    metrics: Mapping[str, float] | None = None,
    params: Mapping[str, Any] | None = None,
    report: Path | None = None,
    requirements: Sequence[str] = _SERVING,
) -> int:
    """Log the folder as a pyfunc model that carries our code, and return the new version's number."""
    with _registry() as client, tempfile.TemporaryDirectory() as temporary:
        code, bundle = Path(temporary, "stenocode"), Path(temporary, _BUNDLE)
        shutil.copytree(PACKAGE, code, ignore=shutil.ignore_patterns("__pycache__", "flows", "tasks", "sql"))
        shutil.copytree(folder, bundle, copy_function=shelf.link_or_copy)
        with mlflow.start_run(experiment_id=tracking.experiment(client, "models"), run_name=name) as run:
            mlflow.log_params({key: str(value)[:500] for key, value in (params or {}).items()})
            mlflow.log_metrics(dict(metrics or {}))
            if report:
                mlflow.log_artifact(str(report))
            model = mlflow.pyfunc.log_model(
                name="model",
                python_model=str(entry),
                artifacts={_BUNDLE: str(bundle)},
                code_paths=[str(code)],
                pip_requirements=[f"{package}>={installed(package)}" for package in requirements],
            )
        if not client.search_registered_models(f"name = '{name}'"):
            client.create_registered_model(name)
        version = client.create_model_version(name, model.model_uri, run.info.run_id, model_id=model.model_id)
        if stored := _local_bundle(version):
            shelf.share(stored)
        return int(version.version)


def _publish(version: ModelVersion, folder: Path | None = None) -> Path:
    identity = str(version.run_id)  # Not the number, which two registries can share.
    if source := folder or _local_bundle(version):
        return shelf.publish(version.name, version.version, source, identity)
    settings.home().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=settings.home()) as temporary:
        model = mlflow.artifacts.download_artifacts(f"models:/{version.name}/{version.version}", dst_path=temporary)
        return shelf.publish(version.name, version.version, Path(model, "artifacts", _BUNDLE), identity)


def _versions(client: mlflow.MlflowClient, name: str) -> list[ModelVersion]:
    if "'" in name or not (found := client.search_model_versions(f"name = '{name}'")):
        raise StenoError(f"There is no model named {name}; `steno models list` shows the names.")
    return sorted(found, key=lambda version: int(version.version))


def _crown(client: mlflow.MlflowClient, version: ModelVersion, folder: Path | None = None) -> Path:
    published = _publish(version, folder)
    client.set_registered_model_alias(version.name, CHAMPION, version.version)
    return published


def promote(name: str, number: int | str, folder: Path | None = None) -> Path:
    """Make a version the champion, here and in the registry. `folder` is its bundle, if that is at hand."""
    with _registry() as client:
        version = next((each for each in _versions(client, name) if str(each.version) == str(number)), None)
        if version is None:
            raise StenoError(f"{name} has no version {number}; `steno models list` shows its versions.")
        published = _crown(client, version, folder)
        client.set_model_version_tag(name, version.version, _PROMOTED, datetime.now(UTC).isoformat())
        return published


def rollback(name: str) -> Path:
    """Bring back the champion before the current one."""
    with _registry() as client:
        promoted = [version for version in _versions(client, name) if _PROMOTED in version.tags]
        champion = tracking.champion(client, name)
        earlier = [each for each in promoted if champion and each.tags[_PROMOTED] < champion.tags.get(_PROMOTED, "~")]
        if not earlier:
            raise StenoError(f"{name} had no earlier champion; choose a version with `steno models promote`.")
        return _crown(client, max(earlier, key=lambda version: str(version.tags[_PROMOTED])))


def pull(name: str) -> Path | None:
    """The registry's champion in the local model folder, fetched unless it is there already."""
    with _registry() as client:
        if (version := tracking.champion(client, name)) is None:
            return None
        here = shelf.current(name)
        return here if here and shelf.is_whole(here, str(version.run_id)) else _publish(version)


def listing() -> list[dict[str, Any]]:
    with _registry() as client:
        rows = []
        for model in client.search_registered_models("name LIKE 'steno-%'", max_results=1000):
            champion = str(model.aliases.get(CHAMPION))
            for version in client.search_model_versions(f"name = '{model.name}'"):
                created = datetime.fromtimestamp(version.creation_timestamp / 1000, UTC).isoformat(timespec="seconds")
                number = int(version.version)
                row = {"name": model.name, "version": number, "champion": str(number) == champion, "created": created}
                rows.append({**row, "run_id": version.run_id})
        return sorted(rows, key=lambda row: (row["name"], row["version"]))
