"""Keeping a rollback in force, so that no scheduled run or new base brings back the code that was taken out of use."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import mlflow
from mlflow.entities.model_registry import ModelVersion

from stenocode.corpus.snapshot import Snapshot
from stenocode.registry import tracking, versions

_PRUNED = "pruned_rollbacks"  # A champion's tag: the marks of the rolled-back versions that have been deleted.
_MOST_PRUNED = 20  # A tag holds 5,000 characters.


def _marks(client: mlflow.MlflowClient, champion: ModelVersion, among: Sequence[ModelVersion]) -> list[dict[str, Any]]:
    """What each was built from. A version with no tag for its code is known by its corpus."""
    pruned: list[dict[str, Any]] = json.loads(champion.tags.get(_PRUNED, "[]"))
    return pruned + [
        {
            "code": each.tags.get(versions.CODE) or client.get_run(str(each.run_id)).data.params.get("corpus_digest"),
            "settings": each.tags.get(versions.SETTINGS),
        }
        for each in among
        if int(each.version) > int(champion.version) and each.tags.get(versions.DECLINED) == versions.ROLLED_BACK
    ]


def outlast(client: mlflow.MlflowClient, champion: ModelVersion, deleted: Sequence[ModelVersion]) -> None:
    """Call this before the versions are deleted."""
    if deleted and (marks := _marks(client, champion, deleted)):
        client.set_model_version_tag(champion.name, champion.version, _PRUNED, json.dumps(marks[-_MOST_PRUNED:]))


def holds(name: str, tags: Mapping[str, str], snapshot: Snapshot) -> bool:
    """Whether this code was rolled back, and the user has not chosen other settings since."""
    with tracking.registry() as client:
        if (champion := tracking.champion(client, name)) is None:
            return False
        # A refresh takes a personal champion's settings, so those are nobody's new choice.
        same = {key for key in (versions.CODE, versions.SETTINGS) if champion.tags.get(key) == tags[key]}
        is_inherited = versions.BASE in tags and same == {versions.SETTINGS}
        return any(
            mark["code"] in (tags[versions.CODE], snapshot.digest)
            and (is_inherited or mark["settings"] in (None, tags[versions.SETTINGS]))
            for mark in _marks(client, champion, tracking.versions_of(name))
        )
