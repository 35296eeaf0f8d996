"""The personalize flow: from one repository to its own registered model."""

from functools import partial
from pathlib import Path
from typing import Any

from stenocode import progress, storage
from stenocode.corpus.snapshot import Snapshot
from stenocode.datasets.abbreviations import SetRule
from stenocode.errors import StenoError
from stenocode.flows.base import make_base, turn
from stenocode.flows.discreet import DiscreetFlow
from stenocode.operations import config
from stenocode.registry import contest, freshness, shelf, versions
from stenocode.tasks import summaries
from stenocode.tasks.backbone import build_tuned, fine_tune
from stenocode.tasks.corpus import build_corpus
from stenocode.tasks.models import build_personal, find_unchanged, pull_champion, register_champion
from stenocode.training import assembly, tuning
from stenocode.training.recipe import Recipe
from stenocode.training.sequences import TooLittleData


@DiscreetFlow
def personalize(source: str, minutes: float = 0, rule: SetRule | None = None) -> dict[str, Any]:
    """Build, evaluate and register a repository's model. With no base model yet, build one first."""
    name, rule = shelf.name_for(source), rule or SetRule()
    with turn(name):
        snapshot, base = build_corpus([source]), _base()
        tags = freshness.personal_tags(snapshot, source, base, rule)
        if (result := find_unchanged(name, tags)) is None:
            with storage.scratch(name) as folder:
                build_personal(snapshot, name, base, rule, folder)
                result = register_champion(folder, tags, partial(contest.personal, snapshot))
    if minutes > 0:
        if freshness.champion_tags(name).get(versions.INPUTS) != tags[versions.INPUTS]:
            progress.say("The champion was not built from this code and base, so it is not fine-tuned.")
            result |= {"fine_tuning": None}
        elif done := freshness.tuning_done(name, minutes):
            result |= done
        else:
            result = _fine_tune(snapshot, base, result, minutes, rule, tags)
            freshness.note_tuning(result, minutes)
    summaries.show_model(result)
    return result


def _base() -> Path:
    if base := pull_champion(shelf.BASE) or shelf.current(shelf.BASE):
        return base
    with turn(shelf.BASE):
        if base := pull_champion(shelf.BASE):  # From a training that was under way.
            return base
        if chosen := config.load().base:
            progress.say(f"There is no base model yet, so the one in {config.path()} is built first.")
            options = assembly.Options(effort=chosen.effort)
            return Path(make_base(chosen.sources, chosen.crawl, chosen.recipe, options)["bundle"])
        progress.say("There is no base model yet, so one is built from Python's standard library.")
        return Path(make_base([assembly.starter_source()], None, Recipe(), assembly.Options())["bundle"])


def _fine_tune(
    snapshot: Snapshot, base: Path, untuned: dict[str, Any], minutes: float, rule: SetRule, tags: dict[str, str]
) -> dict[str, Any]:
    """Replace the budget-0 version, which is in use by now, if a fine-tuned one beats it."""
    name, version = untuned["name"], untuned["version"]
    progress.say(f"Registered {name} version {version}, which you can use while fine-tuning runs.")
    try:
        files = tuning.seen_files(assembly.repository_files(snapshot))
        tuned = fine_tune(name, tuning.base_weights(base), files, minutes)
        with turn(name), storage.scratch(name) as folder:
            if (champion := pull_champion(name)) != Path(untuned["bundle"]):
                raise StenoError(f"{name} got another champion meanwhile; run this again to fine-tune that one.")
            verdict = build_tuned(snapshot, base, champion, tuned, rule, folder)
            progress.say(str(verdict))
            # That verdict is against the base's backbone, and the champion may have an earlier tuned one.
            compare = partial(contest.personal, snapshot) if freshness.is_tuned(champion) else None
            result = register_champion(folder, tags, compare) if verdict.wins else untuned
    except TooLittleData:
        progress.say("This repository has too little code to fine-tune on, so the budget-0 version stays.")
        return untuned | {"fine_tuning": None}
    except StenoError as error:
        raise StenoError(f"Version {version} is registered, but a fine-tuned one is not. {error}") from error
    return result | {"fine_tuning": tuning.describe(tuned, verdict)}
