"""`steno models compare`: any two versions of a model on the same cases, which neither may know by heart."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

import polars as pl

from stenocode.bundles import lineage, naming
from stenocode.bundles.manifest import read_manifest
from stenocode.corpus import build, history
from stenocode.corpus.snapshot import Snapshot
from stenocode.datasets import documents, selection
from stenocode.datasets.abbreviations import SetRule
from stenocode.datasets.cases import Sample
from stenocode.datasets.counting import at_most
from stenocode.datasets.documents import Document
from stenocode.engine.engine import Engine
from stenocode.engine.model import Model
from stenocode.errors import StenoError, TooLittleData
from stenocode.evaluation import headline, keys, metrics, paired, report
from stenocode.evaluation.metrics import RECIPROCAL_RANK, Figure
from stenocode.evaluation.trials import Trial, answer, is_in_corpus, recounted, without
from stenocode.registry import versions
from stenocode.release import moves
from stenocode.repos import identity
from stenocode.text_tables import columns

_MOST_SYMBOLS = 2_000_000
_ALL = "all"  # As a task: every case.
_TITLES = report.MEASURES | {(_ALL, "mrr"): "All cases: MRR"}
Bundles = dict[int, Path]
Pair = tuple[str, list[Trial]]  # The method, and a trial of each version on the same files.


def _files_then(source: str, built: dict[str, Any], today: Snapshot, files: list[Document]) -> list[Document] | None:
    """What a personal version was counted from, as far as that can still be had."""
    if built.get("content") == today.content:
        return files
    if not (commit := built["sources"][0]["commit"]):
        return None
    with history.at(source, commit) as then:
        return documents.lex(selection.repository_files(then)) if then else None


def _personal(source: str, today: Snapshot, bundles: Bundles) -> Pair:
    """Files are held out by their path, so an old version has not seen an earlier state of one either."""
    files = documents.lex(selection.repository_files(today))
    held_out, paths = documents.hold_out(files)[1], {file.path for file in files}
    tested = {PurePosixPath(file.path).name for file in held_out}
    method = "Each was counted again from its own commit without a fifth of the files, and tested on today's fifth."
    trials, in_corpus = [], is_in_corpus(today, *bundles.values())
    for number, bundle in bundles.items():
        built = read_manifest(bundle)["lineage"]
        if (own := _files_then(source, built, today, files)) is None:
            method += f" The code of version {number} is gone, so it was counted from today's."
        # One that has gone, and has the name of a tested file, may have been moved there.
        seen = [
            file
            for file in documents.hold_out(own or files)[0]
            if file.path in paths or PurePosixPath(file.path).name not in tested
        ]
        trial = recounted(Model.load(bundle), seen, SetRule(**built["abbreviations"]), in_corpus)
        trials.append(replace(trial, documents=held_out))
    return method, trials


def _as_served(code: Snapshot, bundles: Bundles) -> Pair:
    files, models = selection.base_files(code), [Model.load(bundle) for bundle in bundles.values()]
    method = "Both were tested as they are served, on code that neither has learned from."
    if is_in_corpus(code, *bundles.values()):
        files, models = files.filter("held_out"), [without(model, "corpus") for model in models]
        method = (
            "A base has learned from this code, so its held-out files were used and the corpus counts left out. "
            "To compare those too, give other code with --on."
        )
    lexed = at_most(documents.lex(files), _MOST_SYMBOLS)
    return method, [Trial(model, lexed) for model in models]


def _sources(built: dict[str, Any]) -> list[str]:
    """A relative path meant something only in the folder where the base was trained."""

    def is_at_hand(place: str) -> bool:
        return identity.is_remote(place) or (os.path.isabs(place) and os.path.isdir(place))

    places = (next(filter(is_at_hand, (each["source"], each["id"])), None) for each in built["sources"])
    if not (found := list(filter(None, places))):
        raise StenoError("The base's sources are not on this machine; give the code to compare on with --on.")
    return found


def _pair(name: str, bundles: Bundles, on: Sequence[str]) -> Pair:
    built = [read_manifest(bundle)["lineage"] for _, bundle in sorted(bundles.items())]
    if name == naming.BASE:
        return _as_served(build.build(on or _sources(built[-1])), bundles)
    code = build.build(sources := on or [moves.source_of(name)])
    if on and not any(lineage.learned_from(each, code) for each in built):
        return _as_served(code, bundles)
    if len(sources) > 1:
        raise StenoError("The model has learned from one of these sources; give that one alone, or leave it out.")
    return _personal(sources[0], code, bundles)


def _figures(task: str, results: list[pl.DataFrame]) -> dict[str, list[Figure]]:
    """For each measure: the first version's, the second's, and the difference."""
    parts = [each if task == _ALL else each.filter(task=task) for each in results]
    if len(parts[0]) < headline.LEAST_CASES:
        return {}
    if task in (_ALL, "complete"):
        ranks = [metrics.mean(part, RECIPROCAL_RANK) for part in parts]
        return {"mrr": [*ranks, paired.gain(parts[0], parts[1], RECIPROCAL_RANK)]}
    first, second = map(keys.with_costs, parts)
    exact = [metrics.mean(part, paired.RIGHT) for part in parts]
    return {
        "keys_saved": [keys.saved(first)["keys_saved"], keys.saved(second)["keys_saved"], keys.gain(first, second)],
        "accuracy": [*exact, paired.gain(first, second, paired.RIGHT)],
    }


def compare(name: str, numbers: tuple[int, int], on: Sequence[str], lines: int) -> dict[str, Any]:
    if name == naming.GATES:
        raise StenoError("The gates are compared on telemetry; run `steno gates report`.")
    if numbers[0] == numbers[1]:
        raise StenoError(f"Both are version {numbers[0]}; give two versions.")
    with versions.opened(name, numbers[0], "first") as first, versions.opened(name, numbers[1], "second") as second:
        method, trials = _pair(name, dict(zip(numbers, (first, second), strict=True)), on)
        has_free_mode = not any(trial.model.rankers.are_of_format_1 for trial in trials)
        sample = Sample(lines, lines, 0, ("hurried", "shorthand") if has_free_mode else ("shorthand",), with_below=True)
        newer = trials[numbers.index(max(numbers))]  # The typists know its names, in whichever order they are given.
        cases = [part.cases(share) for part, share in newer.shared(sample)]
        if sum(map(len, cases)) < headline.LEAST_CASES:
            raise TooLittleData("There are too few held-out cases to compare on; give other code with --on.")
        results = [
            answer(Engine(trial.model), pl.concat(cases), f"Measuring version {number}")
            for number, trial in zip(numbers, trials, strict=True)
        ]
    rows = [
        {"task": task, "measure": measure, **dict(zip(("a", "b", "difference"), figures, strict=True))}
        for task in (*sample.tasks, "complete", _ALL)
        for measure, figures in _figures(task, results).items()
    ]
    gain = paired.gain(results[0], results[1], RECIPROCAL_RANK)
    verdict = f"Version {numbers[1]} is {headline.against(gain, numbers[0])}."
    return {"name": name, "versions": numbers, "verdict": verdict, "gain": gain, "method": method, "figures": rows}


def text(result: dict[str, Any]) -> str:
    rows = [("MEASURE", *(f"VERSION {number}" for number in result["versions"]), "DIFFERENCE")]
    for row in result["figures"]:
        style = ".3f" if row["measure"] == "mrr" else ".1%"
        values = (f"{row[side]['value']:{style}}" for side in "ab")
        rows.append((_TITLES[row["task"], row["measure"]], *values, report.shown(row["difference"], f"+z{style}")))
    note = "The typists are simulated. Brackets are 95% intervals, and the verdict goes by the last row."
    return f"{result['verdict']}\n\n{columns(rows)}\n\n{result['method']} {note}"
