"""A new bundle against the champion, on code that neither has learned from.

A finished bundle has counted all its files, and would win on them by memory. Files are held out by their path, so
they stay held out as a repository changes, and the models are compared with counts that leave those files out.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

from stenocode.bundles import bundle_files
from stenocode.bundles.manifest import read_manifest
from stenocode.corpus.snapshot import Snapshot
from stenocode.datasets import documents
from stenocode.datasets.abbreviations import SetRule
from stenocode.datasets.cases import Sample
from stenocode.datasets.counting import at_most
from stenocode.engine.model import Model, load_knowledge
from stenocode.evaluation.trials import Trial, can_hold_out, is_in_corpus, personal_trial, without
from stenocode.evaluation.verdict import TOO_LITTLE, Verdict, judge, judge_backbone
from stenocode.release import base as base_stages
from stenocode.release import stages

# Not the letters typist, who types other lines for a model with another set.
_PERSONAL_SAMPLE, _BASE_SAMPLE = Sample(80, 120, 0, ("shorthand",)), Sample(200, 300, 0, ("shorthand",))
_JUDGED_SYMBOLS = 2_000_000


def _inherited(folder: Path) -> dict[str, str]:
    """The files of a personal bundle that do not come from counting the repository."""
    files = bundle_files.contents(folder).items()
    return {name: digest for name, digest in files if name.startswith(("backbone/", "rankers/")) or "/corpus" in name}


def personal(snapshot: Snapshot, files: Path, folder: Path, champion: Path, must_gain: bool = False) -> Verdict:
    """Both get the counts of the same 80% of today's files, and are tested on the rest."""
    if _inherited(folder) == _inherited(champion):
        return Verdict("the two are one model, which has only counted the code anew", None, must_gain)
    if not can_hold_out(lexed := stages.lexed(files)):
        return Verdict(TOO_LITTLE, None, must_gain)
    rule, in_corpus = (
        SetRule(**read_manifest(folder)["lineage"]["abbreviations"]),
        is_in_corpus(snapshot, folder, champion),
    )
    new, old = (personal_trial(Model.load(each), lexed, rule, in_corpus) for each in (folder, champion))
    method = "both were counted from the same 80% of the files, and tested on the rest"
    return judge_backbone(method, new, old.model) if must_gain else judge(method, new, old.model, _PERSONAL_SAMPLE)


def _split_then(snapshot: Snapshot, history: dict[str, Any]) -> dict[str, str]:
    """For each of today's repositories that the champion had, itself or as a fork, the side that it was on."""
    sides = {each[key]: each["split"] for each in history["sources"] for key in ("id", "family", "commit") if each[key]}
    return {r.id: sides[key] for r in snapshot.repositories for key in (r.commit, r.family, r.id) if key in sides}


def base(snapshot: Snapshot, files: Path, trial_counts: Path, folder: Path, champion: Path) -> Verdict:
    """`trial_counts` are the new base's without its held-out files."""
    history, new, old = read_manifest(champion)["lineage"], Model.load(folder), Model.load(champion)
    sides, held_out = _split_then(snapshot, history), base_stages.sides(files)[1]
    if len(unseen := [file for file in held_out if file.repository not in sides]) >= documents.LEAST_FILES:
        new = replace(new, knowledge=load_knowledge(trial_counts))
        method = "tested on held-out code of repositories that the champion has never read"
    else:
        by_family = history.get(base_stages.BY_FAMILY, ())
        unseen += [
            file
            for file in held_out
            if file.repository in sides
            and (sides[file.repository] == "test" if file.language in by_family else documents.is_held_out(file.path))
        ]
        new, old = without(new, "corpus"), without(old, "corpus")
        method = "tested on files that both held out of training, with the corpus counts of both left out"
    return judge(method, Trial(new, at_most(unseen, _JUDGED_SYMBOLS)), old, _BASE_SAMPLE)
