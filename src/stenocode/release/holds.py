"""Putting a champion on hold, so that builds register their versions and promote none."""

from pathlib import Path

import mlflow
from mlflow.entities.model_registry import ModelVersion

from stenocode.errors import StenoError
from stenocode.registry import tracking, versions


def _champion(client: mlflow.MlflowClient, name: str) -> ModelVersion:
    if (champion := tracking.champion(client, name)) is None:
        raise StenoError(f"{name} has no champion; `steno models list` shows the models.")
    return champion


def hold(name: str) -> int:
    """Returns the version that stays."""
    with tracking.registry() as client, versions.turn(name):
        number = int(_champion(client, name).version)
        client.set_registered_model_tag(name, versions.HOLD, str(True))
    return number


def release(name: str) -> Path:
    """Promote the newest version that has passed against the champion, if any. Safe to run again after a failure."""
    with tracking.registry() as client:
        champion = _champion(client, name)
        if versions.HOLD not in client.get_registered_model(name).tags:
            raise StenoError(f"{name} is not on hold; `steno models hold {name}` puts it there.")
        if passed := versions.waiting(champion):
            versions.promote(name, passed.version)
        with versions.turn(name):
            for each in tracking.versions_of(name):  # Or a run with the code of one would find it turned down.
                if each.tags.get(versions.DECLINED, "").endswith(versions.ON_HOLD):
                    client.delete_model_version_tag(name, each.version, versions.DECLINED)
            client.delete_registered_model_tag(name, versions.HOLD)
    found = versions.pull(name)
    assert found
    return found
