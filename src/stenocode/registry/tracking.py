"""The connection to MLflow."""

import logging
import os
from pathlib import Path

import mlflow
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

from stenocode import settings, storage
from stenocode.errors import StenoError

CHAMPION = "champion"


def local_store() -> Path | None:
    """The folder of the default store, or None when the user has configured another."""
    return None if settings.variable("MLFLOW_TRACKING_URI") else settings.home() / "mlruns"


def connect() -> mlflow.MlflowClient:
    """Point this process's MLflow calls at the registry, and check that it answers."""
    settings.set_defaults({"MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false", "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "3"})
    for name in ("mlflow", "alembic"):
        logging.getLogger(name).setLevel(logging.ERROR)
    if store := local_store():
        store.mkdir(parents=True, exist_ok=True)
        mlflow.set_tracking_uri(f"sqlite:///{store / 'mlflow.db'}")
        os.environ.pop("MLFLOW_TRACKING_URI", None)  # MLflow exports it, which would look like the user's choice.
    else:
        mlflow.set_tracking_uri(settings.variable("MLFLOW_TRACKING_URI") or "")
    try:
        with storage.locked("mlflow-schema"):
            client = mlflow.MlflowClient()
            client.search_registered_models(max_results=1)
    except MlflowException as error:
        cause = f"{type(error).__name__} {error.error_code}"  # The full message may hold the address's password.
        raise StenoError(f"The MLflow registry does not answer ({cause}); check MLFLOW_TRACKING_URI.") from error
    return client


def experiment(client: mlflow.MlflowClient, name: str) -> str:
    """The id of the experiment, which is created on first use."""
    with storage.locked("mlflow-schema"):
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
