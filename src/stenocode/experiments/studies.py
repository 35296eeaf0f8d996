"""The papers' experiments that need no new backbone. Each gives rows of labels and figures."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

import polars as pl

from stenocode import progress
from stenocode.datasets import documents
from stenocode.datasets.abbreviations import SetRule, choose
from stenocode.datasets.cases import Sample
from stenocode.datasets.code_lines import RCED_LANGUAGE
from stenocode.datasets.counting import streams
from stenocode.datasets.documents import Document, grouped
from stenocode.engine.engine import Engine, Switches
from stenocode.engine.model import Model
from stenocode.evaluation import metrics
from stenocode.evaluation.trials import Trial, answer
from stenocode.languages import LANGUAGES
from stenocode.languages.tokens import COMMENT, NEWLINE, SPACE
from stenocode.training.backbone.recipe import Recipe

Row: TypeAlias = dict[str, Any]
ALL = "all"
CONTEXT_LINES = (0, 1, 3, 5, 7)
CAPS = (1, 2, 3, 5, None)
_SET_BYTES = 40 * 10**6  # A sample this large gives the same most frequent words.


@dataclass(frozen=True)
class Study:
    """The base model, the code that it learned from, and code that it has not seen."""

    bundle: Path
    model: Model
    training: pl.DataFrame
    test: pl.DataFrame
    lines: int
    events: int
    student: Recipe  # Its minutes are also each fine-tuning's.
    scratch: Path  # For exported backbones.

    @cached_property
    def documents(self) -> list[Document]:
        return documents.lex(self.test)

    @cached_property
    def _projects(self) -> dict[str, list[list[list[str]]]]:
        share = min(1, _SET_BYTES / max(self.training.estimated_size(), 1))
        by_language = grouped(documents.lex(self.training.sample(fraction=share, seed=0)), "language")
        return {name: streams(list(grouped(files, "repository").values())) for name, files in by_language.items()}

    def with_set(self, rule: SetRule) -> Model:
        """The base model with its abbreviations chosen anew, where it has code in the language."""
        chosen = {
            name: replace(self.model.knowledge[name], abbreviations=choose(projects, LANGUAGES[name], rule))
            for name, projects in self._projects.items()
        }
        return replace(self.model, knowledge=self.model.knowledge | chosen)

    @cached_property
    def paper(self) -> Model:
        return self.with_set(SetRule("paper"))

    def cases(self, model: Model, lines: bool = True, events: bool = False) -> pl.DataFrame:
        return Trial(model, self.documents).cases(Sample(self.lines * lines, self.events * events, 0, ("letters",)))


def run(model: Model, cases: pl.DataFrame, switches: Switches | None = None) -> pl.DataFrame:
    return answer(Engine(model, switches), cases, None)


def figures(results: pl.DataFrame, language: str = ALL) -> Row:
    """Letters and completion figures of one language, or of all cases pooled."""
    part = results.with_columns(language=pl.lit(ALL)) if language == ALL else results.filter(language=language)
    tasks = metrics.summarize(part, 0).get(language, {})
    found = {**tasks.get("letters", {}), **tasks.get("complete", {})}
    return {name: found[name] for name in ("accuracy", "compression", "mrr", "recall5") if name in found}


def by_language(results: pl.DataFrame, **labels: object) -> Iterator[Row]:
    names: Sequence[str] = results["language"].unique().sort().to_list()
    for language in [*names, ALL] if len(names) > 1 else names:
        yield {"language": language, **labels, **figures(results, language)}


def last_lines(before: str, language: str) -> list[str]:
    """For each of CONTEXT_LINES, the text from that many lines of code above. It never starts inside a string."""
    starts: list[int] = []
    offset = line = 0
    for kind, text in LANGUAGES[language].lex(before):
        offset += len(text)
        if kind == NEWLINE:
            line = offset
        elif kind not in (SPACE, COMMENT) and starts[-1:] != [line]:
            starts.append(line)
    return [before[starts[-min(count, len(starts))] :] if count and starts else "" for count in CONTEXT_LINES]


def context(study: Study) -> Iterator[Row]:
    cases = study.cases(study.paper)
    cuts = [last_lines(*case) for case in cases.select("before", "language").rows()]
    for index, count in progress.track(list(enumerate(CONTEXT_LINES)), "Context lines"):
        shortened = cases.with_columns(before=pl.Series([cut[index] for cut in cuts], dtype=pl.String))
        yield from by_language(run(study.paper, shortened), context_lines=count)
    yield from by_language(run(study.paper, cases), context_lines="whole file")


def collisions(study: Study) -> Iterator[Row]:
    for rule in progress.track([*(SetRule("paper", cap=cap) for cap in CAPS), SetRule("net")], "Collision caps"):
        model = study.with_set(rule)
        yield from by_language(run(model, study.cases(model)), rule=rule.rule, cap=rule.cap or "none")


def parts(study: Study) -> Iterator[Row]:
    cases = study.cases(study.paper, events=True)
    ways = {"counts alone": Switches(backbone=False), "backbone alone": Switches(counts=False), "both": Switches()}
    for name, switches in progress.track(ways.items(), "Counts and backbone"):
        yield from by_language(run(study.paper, cases, switches), scorer=name)


def groups(study: Study) -> Iterator[Row]:
    """RCED's groups are R's. They are many, so they get a larger sample."""
    trial = Trial(study.model, grouped(study.documents, "language").get(RCED_LANGUAGE, []))
    results = answer(Engine(study.model), trial.cases(Sample(0, 4 * study.events, 0)), "RCED groups")
    for row in metrics.by_group(results):
        yield {"group": row["group"], "prefix": "yes" if row["prefix"] else "no"} | {
            k: row[k] for k in ("mrr", "recall5")
        }
