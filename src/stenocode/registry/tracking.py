"""The connection to MLflow."""

import logging
import os
import sqlite3
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import unquote

import mlflow
import requests
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException
from sqlalchemy.exc import SQLAlchemyError

from stenocode import layout, proxies, settings, storage
from stenocode.errors import StenoError, Unreachable
from stenocode.repos import credentials

CHAMPION = "champion"
EXPERIMENT = "models"
_STORED_PATHS = {
    "experiments": "artifact_location",
    "runs": "artifact_uri",
    "logged_models": "artifact_location",
    "model_versions": "storage_location",
}
_PASSING = ("INTERNAL_ERROR", "TEMPORARILY_UNAVAILABLE", "REQUEST_LIMIT_EXCEEDED")  # The first is also no answer.
_OUR_MODELS = "name LIKE 'steno-%'"
_OUR_ROOTS = "SELECT artifact_location FROM experiments WHERE artifact_location LIKE 'file:%/mlruns/artifacts'"


class NotAllowed(StenoError):
    """The user may read the registry, and not make this change."""


def local_store() -> Path | None:
    """The folder of the default store, or None when the user has configured another."""
    return None if settings.variable("MLFLOW_TRACKING_URI") else settings.home() / "mlruns"


def is_shared() -> bool:
    """Whether others may read what is registered. The home's own store is not shared, under whatever name."""
    address = settings.variable("MLFLOW_TRACKING_URI")
    if not address or not address.startswith("sqlite:///"):
        return bool(address)
    return Path(unquote(address.removeprefix("sqlite:///"))).resolve() != settings.home() / "mlruns" / "mlflow.db"


def _follow_move(store: Path) -> None:
    """MLflow stores absolute paths. After a move they lead nowhere, and after a copy into the original."""
    here = (store / "artifacts").as_uri()
    with closing(sqlite3.connect(store / "mlflow.db", timeout=60)) as database, database:
        for before in {row[0] for row in database.execute(_OUR_ROOTS)} - {here}:
            for table, column in _STORED_PATHS.items():
                database.execute(
                    f"UPDATE {table} SET {column} = :here || substr({column}, length(:before) + 1) "
                    f"WHERE instr({column} || '/', :before || '/') = 1",
                    {"here": here, "before": before},
                )


def _failure(error: Exception) -> StenoError:
    if "disk is full" in str(error) or "No space left" in str(error):
        return StenoError("The disk of the MLflow registry is full; make room on it and run again.")
    cause = getattr(error, "error_code", type(error).__name__)  # The full message may hold the address's password.
    if store := local_store():
        return StenoError(f"The MLflow registry in {store} failed ({cause}); check that its disk has room.")
    kinds: dict[str, type[StenoError]] = {"PERMISSION_DENIED": NotAllowed}
    kinds |= dict.fromkeys(_PASSING, Unreachable)
    return (Unreachable if isinstance(error, requests.RequestException) else kinds.get(cause, StenoError))(
        f"The MLflow registry does not answer or refuses ({cause}); "
        "check MLFLOW_TRACKING_URI and its credentials, and run again."
    )


def _open(address: str) -> mlflow.MlflowClient:
    mlflow.set_tracking_uri(address)
    client = mlflow.MlflowClient()
    client.search_registered_models(max_results=1)
    return client


def connect() -> mlflow.MlflowClient:
    """Point this process's MLflow calls at the registry, and check that it answers."""
    settings.set_defaults(
        {
            "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
            "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "3",
            "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
        }
    )
    for name in ("mlflow", "alembic", "urllib3"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    store = local_store()
    try:
        if store is None:
            proxies.spare_loopback(address := settings.variable("MLFLOW_TRACKING_URI") or "")
            return _open(address)
        layout.make_folder(store / "artifacts")
        with storage.opening_database(store / "mlflow.db"):
            try:
                client = _open(storage.sqlite_url(store / "mlflow.db"))
            finally:
                os.environ.pop("MLFLOW_TRACKING_URI", None)  # MLflow exports it, which would look like a choice.
            _follow_move(store)
        return client
    except (MlflowException, SQLAlchemyError, sqlite3.Error) as error:
        raise _failure(error) from error


@contextmanager
def registry() -> Iterator[mlflow.MlflowClient]:
    """A client whose failures become one sentence."""
    client = connect()
    try:
        with warnings.catch_warnings(action="ignore"):
            yield client
    except (MlflowException, requests.RequestException) as error:
        raise _failure(error) from error


def experiment(client: mlflow.MlflowClient, name: str) -> str:
    """The id of the experiment, which is created on first use."""
    with storage.locked("mlflow-experiments"):
        if found := client.get_experiment_by_name(name):
            return str(found.experiment_id)
        store = local_store()
        return client.create_experiment(name, artifact_location=(store / "artifacts").as_uri() if store else None)


def champion(client: mlflow.MlflowClient, name: str) -> ModelVersion | None:
    try:
        return client.get_model_version_by_alias(name, CHAMPION)
    except MlflowException as error:
        if error.error_code in ("INVALID_PARAMETER_VALUE", "RESOURCE_DOES_NOT_EXIST"):
            return None
        raise


def versions_of(name: str) -> list[ModelVersion]:
    """Oldest first, in the registry that was connected to."""
    found = [] if "'" in name else mlflow.search_model_versions(filter_string=f"name = '{name}'")
    return sorted(found, key=lambda version: int(version.version))


def aliases() -> dict[str, dict[str, int]]:
    """For each of our models, the version that each alias names."""
    models = mlflow.search_registered_models(filter_string=_OUR_MODELS)
    return {model.name: {alias: int(number) for alias, number in model.aliases.items()} for model in models}


def model_tags() -> dict[str, dict[str, str]]:
    return {model.name: dict(model.tags) for model in mlflow.search_registered_models(filter_string=_OUR_MODELS)}


def run_page(client: mlflow.MlflowClient, run_id: str) -> str | None:
    """Where a browser finds the run. The default store has no server to show it."""
    address = settings.variable("STENO_MLFLOW_UI_URL") or settings.variable("MLFLOW_TRACKING_URI") or ""
    if not address.startswith("http"):
        return None
    experiment_id = client.get_run(run_id).info.experiment_id
    return f"{credentials.split(address)[0].rstrip('/')}/#/experiments/{experiment_id}/runs/{run_id}"
