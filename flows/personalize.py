"""The personalize flow: from one repository to its own registered model."""

from pathlib import Path
from typing import Any

from stenocode import progress
from stenocode.corpus.snapshot import Snapshot
from stenocode.datasets.abbreviations import SetRule
from stenocode.errors import StenoError
from stenocode.flows.discreet import DiscreetFlow
from stenocode.flows.train import train
from stenocode.registry import shelf
from stenocode.tasks.backbone import build_tuned, fine_tune
from stenocode.tasks.corpus import build_corpus
from stenocode.tasks.models import build_personal, pull_champion, register_champion
from stenocode.training import assembly, tuning
from stenocode.training.sequences import TooLittleData


@DiscreetFlow
def personalize(source: str, minutes: float = 0, rule: SetRule | None = None) -> dict[str, Any]:
    """Build, evaluate and register a repository's model. With no base model yet, build one first."""
    snapshot = build_corpus([source])
    name = shelf.name_for(source)
    if (base := pull_champion(shelf.BASE)) is None:
        progress.say("There is no base model yet, so one is built from Python's standard library.")
        base = Path(train([assembly.starter_source()])["bundle"])
    with assembly.workplace(name) as folder:
        build_personal(snapshot, name, base, rule or SetRule(), folder)
        result = register_champion(folder)
    return _fine_tune(snapshot, base, result, minutes, rule or SetRule()) if minutes > 0 else result


def _fine_tune(
    snapshot: Snapshot, base: Path, untuned: dict[str, Any], minutes: float, rule: SetRule
) -> dict[str, Any]:
    """Replace the budget-0 version, which is in use by now, if a fine-tuned one beats it."""
    name, version = untuned["name"], untuned["version"]
    progress.say(f"Registered {name} version {version}, which you can use while fine-tuning runs.")
    try:
        files = tuning.seen_files(assembly.repository_files(snapshot))
        tuned = fine_tune(name, tuning.base_weights(base), files, minutes)
        with assembly.workplace(name) as folder:
            if (champion := pull_champion(name)) != Path(untuned["bundle"]):
                raise StenoError(f"{name} got another champion meanwhile; run this again to fine-tune that one.")
            verdict = build_tuned(snapshot, base, champion, tuned, rule, folder)
            progress.say(str(verdict))
            result = register_champion(folder) if verdict.wins else untuned
    except TooLittleData:
        progress.say("This repository has too little code to fine-tune on, so the budget-0 version stays.")
        return untuned | {"fine_tuning": None}
    except StenoError as error:
        raise StenoError(f"Version {version} is registered, but a fine-tuned one is not. {error}") from error
    return result | {"fine_tuning": tuning.describe(tuned, verdict)}
