"""The stages of a personal model, and a working tree's local layer.

`start` is a base, or a personal bundle whose base and backbone are to be kept.
"""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

from stenocode import progress, storage
from stenocode.bundles import bundle_files, lineage, local_layer, local_models, naming
from stenocode.bundles.manifest import WEIGHTS, read_manifest
from stenocode.corpus.snapshot import Snapshot
from stenocode.datasets import documents, selection
from stenocode.datasets.abbreviations import SetRule
from stenocode.datasets.cases import Sample
from stenocode.datasets.counting import personal_knowledge
from stenocode.datasets.documents import Document, grouped
from stenocode.engine import layer
from stenocode.engine.knowledge import Knowledge
from stenocode.engine.model import Model, Rankers, load_knowledge, save_knowledge
from stenocode.evaluation import findings
from stenocode.evaluation.trials import can_hold_out, is_in_corpus, personal_trial
from stenocode.evaluation.verdict import Verdict
from stenocode.release import stages

_SAMPLE, _TIMED = Sample(80, 60, 12, ("letters", "shorthand", "hurried")), 16


def _own_counts(start: Path, files: Sequence[Document], rule: SetRule, champion: Path | None) -> dict[str, Knowledge]:
    """For each language of the files, the repository's tables alone, and its set."""
    base, found = load_knowledge(start), {}
    for name, each in grouped(files, "counted_as").items():
        counted = personal_knowledge(base[name], each, rule, stages.familiar(champion, name, "repository"))
        own = {scope: table for scope, table in counted.tables.items() if scope.startswith("repository")}
        found[name] = replace(counted, tables=own)
    return found


def select(name: str, snapshot: Snapshot) -> Path:
    return stages.select(name, snapshot, selection.repository_files)


def count(files: Path, start: Path, rule: SetRule, champion: Path | None) -> Path:
    def write(folder: Path) -> None:
        lexed = stages.lexed(files)
        with progress.bar("Counting the repository"):
            save_knowledge(_own_counts(start, lexed, rule, champion), folder)

    inputs = files.name, rule, [bundle_files.identity(each) for each in (start, champion) if each]
    return stages.run(stages.build_of(files), "counts", inputs, write)


def evaluate(
    name: str, snapshot: Snapshot, files: Path, start: Path, rule: SetRule, tuned: tuple[Path, Verdict] | None = None
) -> Path:
    """On a fifth of the files, with counts from the others. `tuned` is a bundle whose backbone is to be used."""

    def write(folder: Path) -> None:
        in_corpus, lexed = is_in_corpus(snapshot, start), stages.lexed(files)
        found = findings.too_small(method := findings.PERSONAL + findings.SEEN * in_corpus)
        if can_hold_out(lexed):
            model = Model.load(start, refreshed=True)
            if tuned:
                model = replace(model, backbone=Model.load(tuned[0]).backbone)
                method += f" With fine-tuning, {tuned[1]}."
            trial = personal_trial(model, lexed, rule, in_corpus)
            found = findings.measure(method, trial.shared(_SAMPLE), _TIMED, stages.datasets_of(name))
        storage.write_json(folder / stages.FINDINGS, found)

    return stages.run(stages.build_of(files), "figures", (files.name, bundle_files.identity(start), rule, tuned), write)


def assemble(name: str, snapshot: Snapshot, start: Path, counts: Path, figures: Path, rule: SetRule) -> Path:
    def write(folder: Path) -> None:
        earlier = read_manifest(start)["lineage"]
        origin = earlier.get("base") or {"version": start.name, **earlier}
        tuned = {"fine_tuning": earlier["fine_tuning"]} if "fine_tuning" in earlier else {}
        history = lineage.describe(snapshot, abbreviations=asdict(rule), base=origin, **tuned)
        bundle_files.lay(start, folder, WEIGHTS, "repository*", "rankers")
        if Rankers.load(start / "rankers").are_of_format_1:
            Rankers.load().save(folder / "rankers")
        else:
            bundle_files.lay(start / "rankers", folder / "rankers")
        stages.finish(folder, name, figures, history, "repository", counts)

    return stages.run(name, "bundle", (counts.name, figures.name), write)


def bundle_under(tree: Path) -> Path | None:
    return local_models.current(local_models.name_for(tree)) or local_models.current(naming.BASE)


def build_layer(snapshot: Snapshot, tree: Path, under: Path, rule: SetRule) -> Path:
    """Count a working tree into its local layer, unless that is up to date. `under` is the bundle that serves it."""
    current = local_layer.find(tree)
    if current and not bundle_files.is_whole(current):
        current = None
    if current and storage.read_json(current / layer.FILE)["content"] == snapshot.content:
        return current
    with progress.bar("Counting the working tree"), storage.scratch(f"{naming.after(str(tree))}.layer") as folder:
        files = documents.lex(selection.repository_files(snapshot))
        layer.save(folder, _own_counts(under, files, rule, current), snapshot.content)
        return local_layer.publish(tree, folder)
