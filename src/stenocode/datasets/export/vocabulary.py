"""The words that all files of an export share: each language's letters set, and the names that stay unmasked."""

from dataclasses import dataclass

import polars as pl

from stenocode import progress
from stenocode.datasets import documents, selection
from stenocode.datasets.abbreviations import SetRule, choose
from stenocode.datasets.counting import streams
from stenocode.engine.backbone.substitution import Substitution
from stenocode.languages import LANGUAGES

_SAMPLED_SHARE, _LEAST_BYTES, _MOST_BYTES = 0.05, 500_000, 8_000_000  # Of each language.


@dataclass(frozen=True)
class Words:
    letters: list[str]  # The most valuable first.
    common: list[str]
    fitted_on: str  # The split.


def _fit(files: pl.LazyFrame, language: str, split: str, size_bytes: int, rule: SetRule) -> Words:
    budget = min(max(round(size_bytes * _SAMPLED_SHARE), _LEAST_BYTES), _MOST_BYTES)
    sample = selection.within(files.filter(language=language, split=split), budget, budget)
    projects = list(documents.grouped(documents.lex(sample), "repository").values())
    common = Substitution.fit(sample.select("repository", "language", "text").iter_rows()).common or {}
    return Words(choose(streams(projects), LANGUAGES[language], rule), sorted(common.get(language, ())), split)


def fit(files: pl.LazyFrame, rule: SetRule) -> dict[str, Words]:
    """On a sample of the training split. Only a language that has no training files is fitted on its test files."""
    size = pl.col("text").str.len_bytes().cast(pl.Int64).sum()
    sizes = files.group_by("language", "split").agg(size).collect(engine="streaming")
    chosen = sizes.sort("language", pl.col("split") != "train").unique("language", keep="first", maintain_order=True)
    return {
        language: _fit(files, language, split, size_bytes, rule)
        for language, split, size_bytes in progress.track(chosen.rows(), "Choosing the vocabulary")
    }
