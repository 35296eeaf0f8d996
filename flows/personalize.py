"""The personalize flow: from one repository to its own registered model, and to the local layer of a working tree."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from stenocode import config, progress
from stenocode.bundles import local_layer, local_models, naming
from stenocode.corpus.snapshot import Snapshot
from stenocode.datasets.abbreviations import SetRule
from stenocode.flows.base import make_base
from stenocode.flows.declare import flow
from stenocode.flows.tuning import tune
from stenocode.registry import tracking
from stenocode.release import fine_tuning, freshness, promotion, stages
from stenocode.release.base import Options, starter_source
from stenocode.release.personal import bundle_under
from stenocode.release.stages import turn
from stenocode.repos import identity, published, sources
from stenocode.repos.sources import Source
from stenocode.tasks import personal, summaries, versions
from stenocode.tasks.corpus import build_corpus
from stenocode.training.backbone.recipe import Recipe


@flow
def personalize(source: str, minutes: float = 0, rule: SetRule | None = None) -> dict[str, Any]:
    """Build, evaluate and register a repository's model. With no base model yet, build one first.

    A shared registry gets only what is published. The working tree then goes into the local layer.
    """
    if (whole := published.whole(source)) != source:
        progress.say(f"A model is of a whole repository, so all of {whole} is read.")
    summaries.label(identity.repository_id(whole))
    tree, is_shared = local_layer.tree_of(whole), tracking.is_shared()
    if not (is_shared and tree):
        result = _register(whole, personal.find_published(whole) if is_shared else whole, minutes, rule)
        if tree:
            local_models.remove(local_layer.name_for(tree))
        return result | {"local_layer": None}
    with turn(f"layer-{naming.after(str(tree))}"):
        layer = personal.build_layer(build_corpus([whole]), tree, bundle_under(tree) or _base(), rule or SetRule())
    try:
        result = _register(whole, personal.find_published(whole), minutes, rule)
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
            if (name := personal.find_name(source, snapshot.repositories[0])) == expected:
                summaries.label(snapshot.repositories[0].id, snapshot.repositories[0].commit)
                yield name, snapshot


def _build(
    name: str, snapshot: Snapshot, start: Path, rule: SetRule, champion: Path | None, tags: dict[str, str]
) -> dict[str, Any]:
    files = personal.select(name, snapshot)
    counts, figures = (
        personal.count(files, start, rule, champion),
        personal.evaluate(name, snapshot, files, start, rule),
    )
    bundle = personal.assemble(name, snapshot, start, counts, figures, rule)
    return versions.register(bundle, personal.judge(snapshot, files, bundle), tags)


def _register(source: str, read: str | Source, minutes: float, rule: SetRule | None) -> dict[str, Any]:
    address = read.name if isinstance(read, Source) else sources.named(read).address
    with _reading(source, read) as (name, snapshot):
        champion = versions.find_champion(name)
        if isinstance(read, Source):
            built_from = naming.of_bundle(champion).commit if champion else None
            published.refuse_if_behind(read, "missing" in snapshot.dropped, built_from)
        base, rule, results = _base(), rule or freshness.rule_of(champion), []
        for start, built_on in (starts := personal.find_starts(name, base, champion)):
            tags = freshness.personal_tags(snapshot, address, built_on, rule)
            unchanged = versions.find_unchanged(name, tags, snapshot)
            results.append(unchanged or _build(name, snapshot, start, rule, champion, tags))
            if len(results) == len(starts) or not personal.pass_over_if_worse(name, tags):
                break
            progress.say(f"{name} does worse on the newest base, so it goes on learning on the one that it has.")
        result = next((each for each in reversed(results) if each["status"] != "unchanged"), results[0])
        stages.clear(name)
        if result["status"] != "unchanged":
            stages.abandon(fine_tuning.build_for(name))
        personal.note_addresses(source, Path(result["bundle"]), snapshot.repositories[0])
    if minutes > 0:
        result = tune(snapshot, base, result, minutes, rule, tags)
    summaries.show_model(result)
    if result["status"] != "unchanged":
        versions.prune(name)
    return result


def _base() -> Path:
    """A base that is only on this machine may know private code, so it never goes into a shared registry."""
    here = None if tracking.is_shared() else local_models.current(naming.BASE)
    if base := versions.pull_champion(naming.BASE) or here:
        return base
    with turn(naming.BASE):
        if base := versions.pull_champion(naming.BASE):  # From a training that was under way.
            return base
        if chosen := config.load().base:
            progress.say(f"There is no base model yet, so the one in {config.path()} is built first.")
            return Path(make_base(chosen.sources, chosen.crawl, chosen.recipe, Options(effort=chosen.effort))["bundle"])
        progress.say("There is no base model yet, so one is built from Python's standard library.")
        return Path(make_base([starter_source()], None, Recipe(), Options(is_starter=True))["bundle"])
