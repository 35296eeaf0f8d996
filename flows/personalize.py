"""The personalize flow: from one repository to its own registered model, and to the local layer of a working tree."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from stenocode import config, progress, storage
from stenocode.bundles import local_layer, local_models, naming
from stenocode.corpus.snapshot import Snapshot
from stenocode.datasets.abbreviations import SetRule
from stenocode.flows.base import make_base, prune, turn
from stenocode.flows.tuning import tune
from stenocode.flows.without_tokens import TokenlessFlow
from stenocode.registry import tracking
from stenocode.release import assembly, comparison, freshness, moves, promotion
from stenocode.repos import published, sources
from stenocode.repos.sources import Source
from stenocode.tasks import summaries
from stenocode.tasks.corpus import build_corpus
from stenocode.tasks.models import (
    build_layer,
    build_personal,
    find_name,
    find_published,
    find_unchanged,
    pull_champion,
    register_champion,
)
from stenocode.training.backbone.recipe import Recipe


@TokenlessFlow
def personalize(source: str, minutes: float = 0, rule: SetRule | None = None) -> dict[str, Any]:
    """Build, evaluate and register a repository's model. With no base model yet, build one first.

    A shared registry gets only what is published. The working tree then goes into the local layer.
    """
    if (whole := published.whole(source)) != source:
        progress.say(f"A model is of a whole repository, so all of {whole} is read.")
    tree = local_layer.tree_of(whole)
    if not (tracking.is_shared() and tree):
        result = _register(whole, find_published(whole) if tracking.is_shared() else whole, minutes, rule)
        if tree:
            local_models.remove(local_layer.name_for(tree))
        return result | {"local_layer": None}
    with turn(f"layer-{naming.after(str(tree))}"):
        snapshot = build_corpus([whole])
        under = local_models.current(local_models.name_for(tree)) or local_models.current(naming.BASE) or _base()
        layer = build_layer(snapshot, tree, under, rule or SetRule())
    try:
        result = _register(whole, find_published(whole), minutes, rule)
    except (published.Unpublished, tracking.NotAllowed) as reason:
        result = promotion.describe(local_models.find(tree), "local", f"Nothing was registered. {reason}")
        summaries.show(result["message"])
    message = f"{result['message']} The working tree is learned on this machine only."
    return result | {"message": message, "local_layer": str(layer)}


@contextmanager
def _reading(source: str, read: str | Source) -> Iterator[tuple[str, Snapshot]]:
    """The model's name and its code, in the model's turn. Only the code can show that the repository has moved."""
    name, expected = local_models.name_for(source), None
    while name != expected:
        with turn(expected := name):
            snapshot = build_corpus([read])
            if (name := find_name(source, snapshot.repositories[0])) == expected:
                yield name, snapshot


def _register(source: str, read: str | Source, minutes: float, rule: SetRule | None) -> dict[str, Any]:
    address = read.name if isinstance(read, Source) else sources.named(read).address
    with _reading(source, read) as (name, snapshot):
        champion = promotion.sound_champion(name)
        if isinstance(read, Source):
            published.refuse_if_behind(
                read, "missing" in snapshot.dropped, naming.of_bundle(champion).commit if champion else None
            )
        base, rule, results = _base(), rule or freshness.rule_of(champion), []
        for start, built_on in (starts := freshness.starts(name, base, champion)):
            tags = freshness.personal_tags(snapshot, address, built_on, rule)
            if (result := find_unchanged(name, tags, snapshot)) is None:
                with storage.scratch(name) as folder:
                    build_personal(snapshot, name, start, rule, folder, champion)
                    result = register_champion(folder, tags, partial(comparison.personal, snapshot))
            results.append(result)
            if len(results) == len(starts) or not freshness.pass_over_if_worse(name, tags):
                break
            progress.say(f"{name} does worse on the newest base, so it goes on learning on the one that it has.")
        result = next((each for each in reversed(results) if each["status"] != "unchanged"), results[0])
        moves.note(source, Path(result["bundle"]), snapshot.repositories[0])
    if minutes > 0:
        result = tune(snapshot, base, result, minutes, rule, tags)
    summaries.show_model(result)
    if result["status"] != "unchanged":
        prune(name)
    return result


def _base() -> Path:
    """A base that is only on this machine may know private code, so it never goes into a shared registry."""
    if base := pull_champion(naming.BASE) or (None if tracking.is_shared() else local_models.current(naming.BASE)):
        return base
    with turn(naming.BASE):
        if base := pull_champion(naming.BASE):  # From a training that was under way.
            return base
        if chosen := config.load().base:
            progress.say(f"There is no base model yet, so the one in {config.path()} is built first.")
            options = assembly.Options(effort=chosen.effort)
            return Path(make_base(chosen.sources, chosen.crawl, chosen.recipe, options)["bundle"])
        progress.say("There is no base model yet, so one is built from Python's standard library.")
        return Path(make_base([assembly.starter_source()], None, Recipe(), assembly.Options())["bundle"])
