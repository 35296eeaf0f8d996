"""The steps of fine-tuning, which follow those of a personal model."""

from functools import partial
from pathlib import Path
from typing import Any

from stenocode import progress, storage
from stenocode.bundles import bundle_files
from stenocode.corpus.snapshot import Snapshot
from stenocode.datasets.abbreviations import SetRule
from stenocode.errors import StenoError
from stenocode.flows.base import turn
from stenocode.registry import versions
from stenocode.release import assembly, comparison, fine_tuning, freshness
from stenocode.tasks.backbone import build_tuned, fine_tune
from stenocode.tasks.models import pull_champion, register_champion
from stenocode.training.backbone.sequences import TooLittleData


def tune(
    snapshot: Snapshot, base: Path, untuned: dict[str, Any], minutes: float, rule: SetRule, tags: dict[str, str]
) -> dict[str, Any]:
    """`untuned` is the result of the run that had these `tags`."""
    champion = freshness.champion_tags(name := untuned["name"])
    if champion.get(versions.INPUTS) != tags[versions.INPUTS] or tags[versions.BASE] != bundle_files.identity(base):
        progress.say("The champion was not built from this code and base, so it is not fine-tuned.")
        return untuned | {"fine_tuning": None}
    if done := freshness.tuning_done(name, tags, minutes):
        return untuned | done
    result = _replace_if_better(snapshot, base, untuned, minutes, rule, tags)
    freshness.note_tuning(result, minutes)
    return result


def _replace_if_better(
    snapshot: Snapshot, base: Path, untuned: dict[str, Any], minutes: float, rule: SetRule, tags: dict[str, str]
) -> dict[str, Any]:
    name, version = untuned["name"], untuned["version"]
    progress.say(f"Registered {name} version {version}, which you can use while fine-tuning runs.")
    try:
        files = fine_tuning.seen_files(assembly.repository_files(snapshot))
        tuned = fine_tune(name, fine_tuning.base_weights(base), files, minutes)
        with turn(name), storage.scratch(name) as folder:
            if (champion := pull_champion(name)) != Path(untuned["bundle"]):
                raise StenoError(f"{name} got another champion meanwhile; run this again to fine-tune that one.")
            verdict = build_tuned(snapshot, base, champion, tuned, rule, folder)
            if verdict.objection:
                progress.say(f"The fine-tuned model is not registered, since {verdict.objection}.")
                result = untuned
            else:
                # That verdict is against the base's backbone, and the champion may have an earlier tuned one.
                again = partial(comparison.personal, snapshot, must_gain=True)
                result = register_champion(folder, tags, again if freshness.is_tuned(champion) else lambda *_: verdict)
    except TooLittleData:
        progress.say("This repository has too little code to fine-tune on, so the budget-0 version stays.")
        return untuned | {"fine_tuning": None}
    except StenoError as error:
        raise StenoError(f"Version {version} is registered, but a fine-tuned one is not. {error}") from error
    return result | {"fine_tuning": fine_tuning.describe(tuned, verdict)}
