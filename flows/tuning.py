"""The stages of fine-tuning in their order, which follow those of a personal model."""

from pathlib import Path
from typing import Any

from stenocode import progress
from stenocode.corpus.snapshot import Snapshot
from stenocode.datasets.abbreviations import SetRule
from stenocode.errors import StenoError, TooLittleData
from stenocode.release import fine_tuning, stages
from stenocode.release.stages import turn
from stenocode.tasks import personal, versions


def tune(
    snapshot: Snapshot, base: Path, untuned: dict[str, Any], minutes: float, rule: SetRule, tags: dict[str, str]
) -> dict[str, Any]:
    """`untuned` is the result of the run that had these `tags`."""
    name, version = untuned["name"], untuned["version"]
    with turn(build := fine_tuning.build_for(name)):
        if not personal.can_be_tuned(name, tags, base):
            progress.say("The champion was not built from this code and base, so it is not fine-tuned.")
            return untuned | {"fine_tuning": None}
        if done := personal.find_tuning(name, tags, minutes):
            return untuned | done
        progress.say(f"Registered {name} version {version}, which you can use while fine-tuning runs.")
        try:
            result = _replace_if_better(snapshot, base, untuned, minutes, rule, tags)
        except TooLittleData:
            progress.say("This repository has too little code to fine-tune on, so the budget-0 version stays.")
            result = untuned | {"fine_tuning": None}
        except StenoError as error:
            raise StenoError(f"Version {version} is registered, but a fine-tuned one is not. {error}") from error
        personal.note_tuning(result, minutes)
        stages.clear(build)
    return result


def _replace_if_better(
    snapshot: Snapshot, base: Path, untuned: dict[str, Any], minutes: float, rule: SetRule, tags: dict[str, str]
) -> dict[str, Any]:
    name, champion = untuned["name"], Path(untuned["bundle"])
    files = personal.select(build := fine_tuning.build_for(name), snapshot)
    tuned = personal.fine_tune(name, base, files, minutes)
    with turn(name):
        if versions.pull_champion(name) != champion:
            stages.clear(build)
            raise StenoError(f"{name} got another champion meanwhile; run this again to fine-tune that one.")
        exported = personal.export_tuned(build, champion, tuned)
        verdict = personal.judge_backbone(snapshot, files, base, exported, rule)
        outcome = fine_tuning.describe(tuned, verdict)
        if verdict.objection:
            progress.say(f"The fine-tuned model is not registered, since {verdict.objection}.")
            return untuned | {"fine_tuning": outcome}
        figures = personal.evaluate(name, snapshot, files, base, rule, (exported, verdict))
        bundle = personal.assemble_tuned(champion, exported, figures, outcome)
        result = versions.register(bundle, personal.judge_tuned(snapshot, files, bundle, verdict), tags)
    return result | {"fine_tuning": outcome}
