"""A new bundle against the champion, on code that neither has learned from.

A finished bundle has counted all its files, and would win on them by memory. Files are held out by their path, so
they stay held out as a repository changes, and the models are compared with counts that leave those files out.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from stenocode.bundles import bundle_files, lineage
from stenocode.bundles.manifest import read_manifest
from stenocode.corpus.snapshot import Snapshot
from stenocode.datasets import documents
from stenocode.datasets.abbreviations import SetRule
from stenocode.datasets.cases import Sample
from stenocode.datasets.counting import at_most, base_knowledge
from stenocode.engine.engine import Engine
from stenocode.engine.model import Model
from stenocode.evaluation import findings, paired
from stenocode.evaluation.metrics import RECIPROCAL_RANK
from stenocode.evaluation.trials import Trial, answer, personal_trial, without
from stenocode.evaluation.verdict import Verdict
from stenocode.release import assembly

# Not the letters typist, who types other lines for a model with another set.
_PERSONAL_SAMPLE, _BASE_SAMPLE = Sample(80, 120, 0, ("shorthand",)), Sample(200, 300, 0, ("shorthand",))
_LEAST_CASES = 30
_JUDGED_SYMBOLS = 2_000_000
_FAMILIES = "held_out_by_family"  # In a base's lineage: the languages that did not fall back to holding out files.


_TOO_LITTLE = Verdict("there is too little code that neither model has learned from")


def _judge(method: str, trial: Trial, champion: Model, sample: Sample) -> Verdict:
    cases = pl.concat(part.cases(share) for part, share in assembly.shared(sample, trial))
    if len(cases) < _LEAST_CASES:
        return _TOO_LITTLE
    before = answer(Engine(champion), cases, "Measuring the champion")
    after = answer(Engine(trial.model), cases, "Measuring the new version")
    return Verdict(method, paired.gain(before, after, RECIPROCAL_RANK))


def _inherited(folder: Path) -> dict[str, str]:
    """The files of a personal bundle that do not come from counting the repository."""
    files = bundle_files.contents(folder).items()
    return {name: digest for name, digest in files if name.startswith(("backbone/", "rankers/")) or "/corpus" in name}


def personal(snapshot: Snapshot, folder: Path, champion: Path, must_gain: bool = False) -> Verdict:
    return replace(_personal(snapshot, folder, champion), must_gain=must_gain)


def _personal(snapshot: Snapshot, folder: Path, champion: Path) -> Verdict:
    """Both get the counts of the same 80% of today's files, and are tested on the rest."""
    if _inherited(folder) == _inherited(champion):
        return Verdict("only the counts differ, so counted from the same files the two are one model")
    files = documents.lex(assembly.repository_files(snapshot))
    if len(files) < findings.LEAST_FILES or not all(documents.hold_out(files)):
        return _TOO_LITTLE
    histories = [read_manifest(each)["lineage"] for each in (folder, champion)]
    new, old = (without(Model.load(each), "repository") for each in (folder, champion))
    if any(lineage.learned_from(history.get("base", history), snapshot) for history in histories):
        new, old = without(new, "corpus"), without(old, "corpus")
    trial = personal_trial(new, files, SetRule(**histories[0]["abbreviations"]))
    knowledge = {}
    for language, counted in trial.model.knowledge.items():
        corpus = {name: table for name, table in old.knowledge[language].tables.items() if name.startswith("corpus")}
        own = {name: table for name, table in counted.tables.items() if name.startswith("repository")}
        knowledge[language] = replace(counted, tables=corpus | own)
    method = "both were counted from the same 80% of the files, and tested on the rest"
    return _judge(method, trial, replace(old, knowledge=knowledge), _PERSONAL_SAMPLE)


def note_split(files: pl.DataFrame, folder: Path) -> None:
    """Record how a base held files out, for the day that it is challenged."""
    lineage.amend(folder, **{_FAMILIES: files.filter("by_family")["language"].unique().sort().to_list()})


def _split_then(snapshot: Snapshot, history: dict[str, Any]) -> dict[str, str]:
    """For each of today's repositories that the champion had, itself or as a fork, the side that it was on."""
    sides = {each[key]: each["split"] for each in history["sources"] for key in ("id", "family", "commit") if each[key]}
    return {r.id: sides[key] for r in snapshot.repositories for key in (r.commit, r.family, r.id) if key in sides}


def _recounted(model: Model, seen: pl.DataFrame, languages: set[str], rule: SetRule) -> Model:
    knowledge = dict(model.knowledge)
    for name in languages:
        projects = documents.grouped(documents.lex(seen.filter(language=name)), "repository")
        knowledge[name] = base_knowledge(list(projects.values()), knowledge[name].language, rule)
    return replace(model, knowledge=knowledge)


def base(snapshot: Snapshot, files: pl.DataFrame, folder: Path, champion: Path) -> Verdict:
    """`files` come from `assembly.base_files`."""
    history, new, old = read_manifest(champion)["lineage"], Model.load(folder), Model.load(champion)
    sides, held_out = _split_then(snapshot, history), documents.lex(files.filter("held_out"))
    if len(unseen := [file for file in held_out if file.repository not in sides]) >= findings.LEAST_FILES:
        rule = SetRule(**read_manifest(folder)["lineage"]["abbreviations"])
        new = _recounted(new, files.filter(~pl.col("held_out")), {file.language for file in unseen}, rule)
        method = "tested on held-out code of repositories that the champion has never read"
    else:
        by_family = history.get(_FAMILIES, ())
        unseen += [
            file
            for file in held_out
            if file.repository in sides
            and (sides[file.repository] == "test" if file.language in by_family else documents.is_held_out(file.path))
        ]
        new, old = without(new, "corpus"), without(old, "corpus")
        method = "tested on files that both held out of training, with the corpus counts of both left out"
    return _judge(method, Trial(new, at_most(unseen, _JUDGED_SYMBOLS)), old, _BASE_SAMPLE) if unseen else _TOO_LITTLE
