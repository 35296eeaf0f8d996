"""The personalize flow: from one repository to its own registered model."""

from pathlib import Path
from typing import Any

from stenocode import progress
from stenocode.datasets.abbreviations import SetRule
from stenocode.flows.discreet import DiscreetFlow
from stenocode.flows.train import train
from stenocode.registry import shelf
from stenocode.tasks.corpus import build_corpus
from stenocode.tasks.models import build_personal, pull_champion, register_champion
from stenocode.training import assembly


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
        return register_champion(folder)
