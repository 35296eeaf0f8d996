"""Trials: a model, files that it has not learned from, and putting cases from them to its engine."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl

from stenocode import progress
from stenocode.bundles import lineage
from stenocode.bundles.manifest import read_manifest
from stenocode.corpus.snapshot import Snapshot
from stenocode.datasets import cases
from stenocode.datasets.abbreviations import SetRule
from stenocode.datasets.cases import LINE_TASKS, Sample, Words
from stenocode.datasets.counting import personal_knowledge
from stenocode.datasets.documents import LEAST_FILES, Document, as_checkout, grouped, hold_out
from stenocode.engine.engine import MAX_LINE_CHARS, Candidate, Engine, Switches
from stenocode.engine.knowledge import OF_REPOSITORY, Knowledge, with_dialects
from stenocode.engine.model import Model
from stenocode.evaluation.metrics import continues
from stenocode.languages import COUNTED, LANGUAGES

TIMED_TASKS = {"letters": 1.0, "shorthand": 0.5, "complete": 0.5, "suggest": 0.25}
"""With each one's share of the requests, since the later ones are slower."""
_TIMED_FILES = 4
_RESULTS = {
    "answer": pl.String,
    "probability": pl.Float64,
    "rank": pl.Int64,
    "used_backbone": pl.Boolean,
    "ms": pl.Float64,
}


def ask(engine: Engine, task: str, language: str, before: str, typed: str, after: str) -> list[Candidate]:
    if task in LINE_TASKS:
        return engine.expand(typed, language, before, after, mode=LINE_TASKS[task], k=10)
    if len(before) + len(typed) - before.rfind("\n") > MAX_LINE_CHARS:
        return []
    if task == "complete":
        return engine.complete(before + typed, language, after, k=10)
    return [found] if (found := engine.suggest(before, language, after, threshold=0)) else []


def answer(engine: Engine, frame: pl.DataFrame, description: str | None = "Evaluating") -> pl.DataFrame:
    """The cases with the first answer, its probability, and the truth's rank in the top 10 (0 if absent)."""
    rows = []
    asked = frame.select("task", "language", "before", "typed", "truth", "after").rows()
    for task, language, before, typed, truth, after in progress.track(asked, description) if description else asked:
        runs, start = engine.backbone_runs, time.perf_counter()
        found = ask(engine, task, language, before, typed, after)
        elapsed = (time.perf_counter() - start) * 1000
        right = [continues(each.text, truth) if task == "suggest" else each.text == truth for each in found]
        first = found[0] if found else Candidate("", 0)
        rank = right.index(True) + 1 if any(right) else 0
        rows.append((first.text, first.probability, rank, engine.backbone_runs > runs, elapsed))
    return frame.hstack(pl.DataFrame(rows, schema=_RESULTS, orient="row"))


@dataclass(frozen=True)
class Trial:
    """A model, and files that it has not learned from."""

    model: Model
    documents: Sequence[Document]
    names: dict[str, set[str]] = field(default_factory=dict)  # By language: those of the repository's seen files.

    def words(self, language: str) -> Words:
        return Words(self.model.knowledge[language].abbreviations, self.names.get(LANGUAGES[language].counted_as, ()))

    def cases(self, sample: Sample) -> pl.DataFrame:
        by_language = grouped(self.documents, "language").items()
        frames = [cases.draw(files, sample, self.words(language)) for language, files in by_language]
        return pl.concat([pl.DataFrame(schema=cases.SCHEMA), *frames])

    def shared(self, sample: Sample) -> Iterator[tuple["Trial", Sample]]:
        """The sample divided among the languages by their size."""
        total = sum(len(document.symbols) for document in self.documents)
        for files in grouped(self.documents, "language").values():
            share = sum(len(document.symbols) for document in files) / max(total, 1)
            yield replace(self, documents=files), sample.scaled(share)

    def timings(self, requests: int, switches: Switches | None = None) -> pl.DataFrame:
        """Results of typing down a file, once per task. The first request of each is a `jump` to a new file."""
        longest = sorted(self.documents, key=lambda document: -len(document.symbols))[:_TIMED_FILES]
        frames = []
        for index, (task, share) in enumerate(TIMED_TASKS.items()):
            document = longest[index % len(longest)]
            typed = cases.typing_down(document, task, round(requests * share) + 1, self.words(document.language))
            if self.model.backbone:
                self.model.backbone.cache.clear()
            results = answer(Engine(self.model, switches), typed, None)
            frames.append(results.with_columns(jump=pl.int_range(pl.len()) == 0))
        return pl.concat(frames)


def without(model: Model, *tables: str) -> Model:
    """For measuring on code that the "corpus" or "repository" counts hold, which would give the answers away."""

    def strip(knowledge: Knowledge) -> Knowledge:
        return replace(knowledge, tables={name: each for name, each in knowledge.tables.items() if name not in tables})

    return replace(model, knowledge={name: strip(knowledge) for name, knowledge in model.knowledge.items()})


def can_hold_out(documents: Sequence[Document]) -> bool:
    return len(documents) >= LEAST_FILES and all(hold_out(documents))


def is_in_corpus(snapshot: Snapshot, *bundles: Path) -> bool:
    """Whether the base of any of these has learned from the code, or from a copy of it."""
    return any(lineage.learned_from(lineage.of_base(read_manifest(each)["lineage"]), snapshot) for each in bundles)


def personal_trial(model: Model, documents: Sequence[Document], rule: SetRule, in_corpus: bool = False) -> Trial:
    """The model counted anew from 80% of a repository's files, with nothing left that knows the other 20%."""
    seen, held_out = hold_out(documents)
    return replace(recounted(model, seen, rule, in_corpus), documents=held_out)


def recounted(model: Model, seen: Sequence[Document], rule: SetRule, in_corpus: bool) -> Trial:
    """The model with nothing that it knew of a repository, but these files. It has none to be tried on yet."""
    base = without(model, *OF_REPOSITORY, *["corpus"] * in_corpus)
    by_language = grouped(seen, "counted_as")
    knowledge = with_dialects(
        personal_knowledge(base.knowledge[name], by_language.get(name, []), rule) for name in COUNTED
    )
    names = {language: set[str]().union(*(file.symbols for file in files)) for language, files in by_language.items()}
    return Trial(replace(base, knowledge=knowledge, checkout=as_checkout(seen)), [], names)
