"""Retyping the lines that real commits added, with a model that knows the repository as it was before them."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest
from pathlib import Path

import polars as pl

from stenocode import progress
from stenocode.bundles.lineage import learned_from
from stenocode.bundles.manifest import read_manifest
from stenocode.corpus import history
from stenocode.datasets import added_lines, cases, documents, selection
from stenocode.datasets.abbreviations import SetRule
from stenocode.datasets.added_lines import AddedLine
from stenocode.datasets.cases import Sample
from stenocode.datasets.code_lines import code_rows
from stenocode.engine.engine import Engine
from stenocode.engine.model import Model
from stenocode.errors import StenoError
from stenocode.evaluation import findings, keys, metrics, readers, samples
from stenocode.evaluation.findings import Findings
from stenocode.evaluation.metrics import Figure
from stenocode.evaluation.trials import Trial, answer, is_in_corpus, recounted
from stenocode.languages import LANGUAGES

TYPISTS = "careful", "hurried", "free_in_full", "letters", "shorthand"
READER, PREVIEWER = "reader", "previewer"
_METHOD = "Lines that the last commits added were typed in their places. The model knew the code as it was before them."
_READ = {"repository": pl.String, "path": pl.String, "language": pl.String, "truth": pl.String, "typist": pl.String}


@dataclass(frozen=True)
class Repository:
    id: str
    commits: int
    files: pl.DataFrame | None  # Before the commits.
    in_corpus: bool
    lines: dict[str, list[AddedLine]]  # By language, in a fixed random order of their files.


def _order(line: AddedLine) -> tuple[int, int]:
    return documents.shuffle_key(line.commit, line.path), line.row.offset


def read_commits(source: str, count: int, bundle: Path, most: int, taken: set[tuple[str, str, str]]) -> Repository:
    """`taken` gains each commit's files, so that two sources with the same commits do not double the sample."""
    with history.opened(source, count) as past, progress.bar("Reading the commits", past.count) as advance:
        lineage, lines = read_manifest(bundle)["lineage"], dict[str, list[AddedLine]]()
        # A copy of the code is recognized by its files, which may have changed much between the two ends.
        ends = [each for each in (past.before, past.after) if each]
        if lineage.get("fine_tuning") and any(learned_from(lineage, each) for each in ends):
            raise StenoError("This model was fine-tuned on that code, commits and all; leave out --repo.")
        for commit in past.commits:
            wanted = {(commit.id, *key) for key in commit.new if key[0].startswith(past.folder)} - taken
            taken |= wanted
            for line in added_lines.of(commit):
                if (line.commit, line.path, line.language) in wanted:
                    lines.setdefault(line.language, []).append(line)
            lines = {language: heapq.nsmallest(most, each, _order) for language, each in lines.items()}
            advance(1)
        files = None if past.before is None else selection.repository_files(past.before)
        return Repository(past.repository, past.count, files, any(is_in_corpus(each, bundle) for each in ends), lines)


def _shares(repositories: Sequence[Repository], count: int) -> list[list[AddedLine]]:
    """For each repository, its part of `count` lines in each language. They take turns."""
    shares: list[list[AddedLine]] = [[] for _ in repositories]
    for language in LANGUAGES:
        turns = zip_longest(*(each.lines.get(language, ()) for each in repositories))
        for at, line in islice(((at, line) for turn in turns for at, line in enumerate(turn) if line), count):
            shares[at].append(line)
    return shares


def _cases(id: str, lines: Sequence[AddedLine], tasks: Sequence[str], trial: Trial) -> Iterator[tuple[str, ...]]:
    for line in lines:
        language, above, below = LANGUAGES[line.language], line.above, line.below
        nearby = {word for row in code_rows(above, language) for word in row.words}
        for task in tasks:
            typed = cases.typed_as(task, line.row, language, trial.words(line.language), nearby)
            yield id, line.path, line.language, task, "", above, typed, line.row.text, below


def _read_along(engine: Engine, id: str, lines: Sequence[AddedLine], trial: Trial) -> Iterator[tuple[object, ...]]:
    for line in progress.track(lines, "Typing with suggestions and previews") if lines else ():
        language, place = LANGUAGES[line.language], (id, line.path, line.language, line.row.text)
        nearby = {word for row in code_rows(line.above, language) for word in row.words}
        yield *place, READER, *readers.with_suggestions(engine, line)
        yield (
            *place,
            PREVIEWER,
            *readers.with_previews(engine, line, cases.knows(language, trial.words(line.language), nearby)),
        )


def measure(sources: Sequence[str], count: int, bundle: Path, sample: Sample, datasets: Path) -> Findings:
    """The two readers each type `sample.suggestions` lines. The cases are left in `datasets`."""
    if count > history.MOST_COMMITS:
        raise StenoError(f"--commits is {count:,}; the limit is {history.MOST_COMMITS:,}.")
    most, taken = max(sample.lines, sample.suggestions), set[tuple[str, str, str]]()
    found = [read_commits(source, count, bundle, most, taken) for source in dict.fromkeys(sources)]
    if not any(each.lines for each in found):
        raise StenoError("Those commits added no line of code; give a larger --commits.")
    model, rule = Model.load(bundle, refreshed=True), SetRule(**read_manifest(bundle)["lineage"]["abbreviations"])
    frames, read = [], list[tuple[object, ...]]()
    for each, typed, suggested in zip(
        found, _shares(found, sample.lines), _shares(found, sample.suggestions), strict=True
    ):
        trial = recounted(model, [] if each.files is None else documents.lex(each.files), rule, each.in_corpus)
        asked = pl.DataFrame(list(_cases(each.id, typed, sample.tasks, trial)), schema=cases.SCHEMA, orient="row")
        frames.append(answer(engine := Engine(trial.model), asked, f"Retyping {each.id}"))
        read += _read_along(engine, each.id, suggested, trial)
    results = pl.concat(frames)
    cases.write(datasets, results.select(list(cases.SCHEMA)), {})
    figures: dict[str, dict[str, dict[str, Figure]]] = {}
    for (language, task), part in results.sort("language", maintain_order=True).group_by(
        "language", "task", maintain_order=True
    ):
        figures.setdefault(str(language), {})[str(task)] = keys.of_expansions(part)
    along = pl.DataFrame(
        read, schema=_READ | {"keys": pl.Int64, "looks": pl.Int64, "untyped": pl.Boolean}, orient="row"
    )
    for (language, typist), part in along.group_by("language", "typist", maintain_order=True):
        figures.setdefault(str(language), {})[str(typist)] = keys.saved(part) | {
            "untyped": metrics.mean(part, pl.col("untyped"))
        }
    return {
        "method": _METHOD + findings.SEEN * any(each.in_corpus for each in found),
        "commits": {each.id: each.commits for each in found},
        "figures": figures,
        "errors": samples.errors(results),
    }
