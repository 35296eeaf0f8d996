"""A version's files in MLflow's artifact store: putting them there, fetching them, and deleting them."""

import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version as installed
from pathlib import Path

import mlflow
from mlflow.entities import Run
from mlflow.entities.model_registry import ModelVersion
from mlflow.models.model import ModelInfo
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from stenocode import settings, storage
from stenocode.bundles import bundle_files, local_models
from stenocode.registry import tracking
from stenocode.registry.checkup import Unusable
from stenocode.registry.flavours import Flavour

UPLOAD_STARTED = "upload_started_ms"  # A run's tag. The run itself starts with its build.
_BUNDLE = "artifacts/bundle"
_UPLOAD_SECONDS = 6 * 3600  # For so long, files with no version may be another machine's upload.


def _compatible(package: str) -> str:
    """From the installed release up to the next major one, which may change the interface that we call."""
    release = installed(package)
    return f"{package}>={release},<{int(release.split('.')[0]) + 1}"


def _in_local_store(model_id: str) -> Path | None:
    store = tracking.local_store()
    return store and store / "artifacts" / "models" / model_id / "artifacts" / _BUNDLE


def _pool(store: Path) -> Path:
    """Apart from the local model folder's, or damage to a model in use would reach the copy that repairs it."""
    return store / "artifacts" / "shared"


def separate() -> None:
    """Give the local registry copies of its own, where it shares its large files with the local model folder."""
    if (store := tracking.local_store()) is None or (done := store / "artifacts" / "separate").exists():
        return
    with storage.locked("shelf"):
        for receipt in store.glob(f"artifacts/models/*/artifacts/{_BUNDLE}/{bundle_files.RECEIPT}"):
            for name, digest in bundle_files.contents(receipt.parent).items():
                if (file := receipt.parent / name).stat().st_nlink > 1:
                    storage.remove(copy := store / "artifacts" / "moving")  # Outside the bundle, in case of a kill.
                    bundle_files.copy_file(file, copy, digest, _pool(store))
                    copy.replace(file)
        storage.remove(store / "artifacts" / "moving")
        storage.write_text(done, "")


def drop_unshared() -> None:
    if store := tracking.local_store():
        bundle_files.drop_unshared(_pool(store))


def log_model(name: str, folder: Path, flavour: Flavour, run_id: str, work: Path) -> ModelInfo:
    """Log a pyfunc model that carries our code. MLflow would copy the bundle twice, so it gets it afterwards.

    So MLflow's own try of the example fails, which it only logs. `checkup` tries the bundle.
    """
    code, bundle = work / "stenocode", work / "upload" / _BUNDLE
    shutil.copytree(settings.PACKAGE, code, ignore=shutil.ignore_patterns("__pycache__"))
    storage.write_json(bundle / bundle_files.RECEIPT, {"origin": run_id, "files": bundle_files.contents(folder)})
    model: ModelInfo = mlflow.pyfunc.log_model(
        name=name,
        python_model=str(flavour.entry),
        artifacts={"bundle": bundle.as_uri()},  # MLflow would decode a "%20" in a plain path.
        code_paths=[str(code)],
        pip_requirements=list(map(_compatible, flavour.requirements)),
        signature=flavour.signature,
        input_example=flavour.example,
    )
    if (store := tracking.local_store()) and (stored := _in_local_store(model.model_id)):
        bundle_files.copy_bundle(folder, stored, run_id, _pool(store))
    else:
        bundle_files.lay(folder, bundle)
        mlflow.MlflowClient().log_model_artifacts(model.model_id, str(work / "upload"))
    return model


def _download(address: str, target: Path) -> Path:
    """Only the files that are not here yet, so a refreshed personal model comes without its backbone."""
    store, bundle = get_artifact_repository(address), target / _BUNDLE
    receipt = Path(store.download_artifacts(f"{_BUNDLE}/{bundle_files.RECEIPT}", str(target)))
    try:
        files = dict(storage.read_json(receipt)["files"])
    except (ValueError, LookupError, TypeError):
        return bundle
    for name, digest in files.items():
        if (path := (bundle / name).resolve()).is_relative_to(bundle.resolve()):
            path.parent.mkdir(parents=True, exist_ok=True)
            if not bundle_files.link_shared(str(digest), path, local_models.pool()):
                store.download_artifacts(f"{_BUNDLE}/{name}", str(target))
    return bundle


@contextmanager
def fetched(client: mlflow.MlflowClient, version: ModelVersion, purpose: str = "fetch") -> Iterator[Path]:
    """The version's bundle, with every file as it was registered. Those with one `purpose` take turns."""
    model_id = str(version.source).rsplit("/", 1)[-1]
    with storage.scratch(f"{version.name}.{purpose}") as work:
        bundle = _in_local_store(model_id) or _download(client.get_logged_model(model_id).artifact_location, work)
        if not bundle_files.is_whole(bundle):
            raise Unusable(
                f"Version {version.version} of {version.name} is damaged in the registry; "
                "build it again, or choose another with `steno models promote`."
            )
        yield bundle


def delete_run(client: mlflow.MlflowClient, run: Run) -> None:
    get_artifact_repository(run.info.artifact_uri).delete_artifacts()
    client.delete_run(run.info.run_id)


def runs_named(experiment_id: str, name: str) -> list[Run]:
    return list(mlflow.search_runs([experiment_id], f"attributes.run_name = '{name}'", output_format="list"))


def sweep(client: mlflow.MlflowClient, name: str, deleted: Sequence[str] = ()) -> None:
    """Delete the files of runs that have no version: those in `deleted`, and those that a kill cut short.

    The caller holds the model's lock.
    """
    experiment = tracking.experiment(client, tracking.EXPERIMENT)
    live = {version.run_id for version in tracking.versions_of(name)}
    settled_ms = (time.time() - (0 if tracking.local_store() else _UPLOAD_SECONDS)) * 1000
    for run in runs_named(experiment, name):
        id, uploaded_ms = run.info.run_id, int(run.data.tags.get(UPLOAD_STARTED, run.info.start_time))
        if id not in live and (id in deleted or run.info.status == "FAILED" or uploaded_ms <= settled_ms):
            for model in client.search_logged_models([experiment], f"source_run_id = '{id}'"):
                get_artifact_repository(model.artifact_location).delete_artifacts()
                client.delete_logged_model(model.model_id)
            delete_run(client, run)
