"""Running trials, and condensing their results into what a report and `--json` show."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import polars as pl

from stenocode.datasets import cases
from stenocode.datasets.cases import LINE_TASKS, Sample
from stenocode.engine.engine import SUGGEST_THRESHOLD, Engine
from stenocode.evaluation import headline, keys, metrics, samples
from stenocode.evaluation.trials import Trial, answer

Findings = dict[str, Any]

BASE = "The test repositories share no fork family with the training ones."
BASE_FILES = "There were too few repositories to hold some out, so a fifth of their files were held out instead."
PERSONAL = "The model saw 80% of each repository's files and was tested on the rest."
SEEN = " The base model learned from this code, so its corpus counts were left out."
STARTER: Findings = {
    "method": "This starter base is not measured; `steno evaluate SOURCE` does that.",
    "too_small": False,
    "figures": {},
}


def too_small(method: str) -> Findings:
    return {"method": method, "too_small": True, "figures": {}}


def condense(method: str, results: pl.DataFrame, timings: pl.DataFrame | None = None) -> Findings:
    figures = metrics.summarize(results, SUGGEST_THRESHOLD)
    lines = keys.with_costs(results.filter(pl.col("task").is_in(list(LINE_TASKS))))
    for (language, task), part in lines.group_by("language", "task"):
        figures[str(language)][str(task)]["keys_saved"] = keys.saved(part)["keys_saved"]
    asked = results.select("path", "language", "task", "before", "typed", "truth").write_csv()
    return {
        "method": method,
        "too_small": False,
        "headline": headline.of(lines),
        "cases_digest": hashlib.sha256(asked.encode()).hexdigest(),
        "figures": figures,
        "groups": metrics.by_group(results),
        "coverage": metrics.coverage(results),
        "reliability": metrics.reliability(results),
        "latency_ms": {} if timings is None else metrics.latency(timings),
        "examples": samples.examples(results),
        "errors": samples.errors(results),
    }


def measure(method: str, trials: Iterable[tuple[Trial, Sample]], timed: int, datasets: Path) -> Findings:
    """Run the trials, time `timed` requests of the largest, and leave the cases in `datasets` as Parquet."""
    frames, largest = [], None
    sets: dict[str, list[str]] = {}
    for trial, sample in trials:
        frames.append(answer(Engine(trial.model), trial.cases(sample)))
        sets |= {file.language: trial.model.knowledge[file.language].abbreviations for file in trial.documents}
        largest = trial if largest is None or len(trial.documents) > len(largest.documents) else largest
    results = pl.concat(frames)
    cases.write(datasets, results.select(list(cases.SCHEMA)), sets)
    if largest is None or len(results) < headline.LEAST_CASES:
        return too_small(method)
    return condense(method, results, largest.timings(timed) if timed else None)
