"""Choosing the words that a first letter stands for."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from stenocode.engine.counts.symbols import is_word
from stenocode.errors import StenoError
from stenocode.languages import Language

REPAIR_KEYSTROKES = 28.0
"""What a wrong guess of `_Rivals`' simple model costs: noticing and mending a line, when the engine errs too."""
_CANDIDATES_PER_PLACE = 5
_OCCURRENCES_PER_WORD = 400
_MOST_SYMBOLS = 3_000_000
_FAMILIARITY = 1.25  # A word that users already know keeps its place against one that is not this much better,
_CLEAR_GAIN = 1.05  # and the whole set stays unless the new one is this much better.
_LEAST_OCCURRENCES = 3
Project = Sequence[Sequence[str]]


@dataclass(frozen=True)
class SetRule:
    """`net` goes by keystrokes saved less repairs. `paper` goes by (length - 1) x frequency."""

    rule: Literal["net", "paper"] = "net"
    size: int | None = None  # The most words: by default 150, or the paper's 100.
    cap: int | None = None  # The most words per letter.

    @property
    def most(self) -> int:
        return (150 if self.rule == "net" else 100) if self.size is None else self.size

    def __post_init__(self) -> None:
        if not 1 <= self.most <= 1000 or (self.cap is not None and self.cap < 1):
            raise StenoError("The abbreviation set takes a size from 1 to 1000 and a collision cap of 1 or more.")


def can_shorten(word: str, language: Language) -> bool:
    return len(word) > 1 and is_word(word) and bool(language.word.fullmatch(word[0]))


def savings(projects: Sequence[Project], language: Language, damped: bool) -> pl.DataFrame:
    """Words by the keystrokes that they would save. `damped` favours those that many projects use."""
    tables = [Counter(chain.from_iterable(project)) for project in projects]
    counts = pl.DataFrame(
        [(word, count) for table in tables for word, count in table.items() if can_shorten(word, language)],
        schema={"word": pl.String, "count": pl.Float64},
        orient="row",
    )
    frequency = pl.col("count").sqrt().sum() ** 2 / len(projects) if damped else pl.col("count").sum()
    return (
        counts.group_by("word")
        .agg(frequency=frequency, occurrences=pl.col("count").sum())
        .with_columns(
            letter=pl.col("word").str.head(1), saved=(pl.col("word").str.len_chars() - 1) * pl.col("frequency")
        )
        .sort("saved", "word", descending=[True, False])
    )


class _Rivals:
    """The words of one letter, and how often a naive Bayes guess from the neighbouring symbols confuses them.

    The first word is the letter itself, which is always a possible reading.
    """

    def __init__(self, words: list[str], frequencies: list[float], uses: NDArray[np.intp], clues: NDArray[np.int64]):
        """`uses` has each occurrence's word. `clues` is [clue, occurrence]: the file, both neighbours, and others."""
        self.words, self.chosen = words, [0]
        # The engine seldom errs where the file last had the same word between the same neighbours.
        order = np.lexsort((clues[1], clues[0]))
        news = order[np.diff(np.vstack([clues[:2], uses])[:, order], prepend=-1).any(axis=0)]
        owners, clues = uses[news], clues[1:, news]
        judged = np.bincount(owners, minlength=len(words)) / np.maximum(np.bincount(uses, minlength=len(words)), 1)
        totals = np.bincount(owners, minlength=len(words))
        rank = np.random.default_rng(0).random(len(owners)) * totals[owners]
        sample = (rank < _OCCURRENCES_PER_WORD).nonzero()[0]
        self._owners = owners[sample]
        own = np.eye(len(words))[self._owners]  # Each occurrence is left out of the counts that judge it.
        prior = (totals + 0.1) / (totals + 0.1).sum()
        scores = np.tile(np.log(prior), (len(sample), 1))
        for clue in clues:
            values, index = np.unique(clue, return_inverse=True)
            table = np.bincount(index * len(words) + owners, minlength=len(values) * len(words))
            scores += 0.6 * np.log((table.reshape(-1, len(words))[index[sample]] - own) / prior + 1)
        self._beats = scores > (scores * own).sum(axis=1, keepdims=True)  # [occurrence, word]
        self._weights = (judged * frequencies / np.maximum(own.sum(axis=0), 1))[self._owners]
        self._saved = np.array(frequencies) * [len(word) - 1 for word in words]

    def value(self, chosen: list[int]) -> float:
        wrong = self._beats[:, chosen].any(axis=1) & np.isin(self._owners, chosen)
        return float(self._saved[chosen].sum() - REPAIR_KEYSTROKES * self._weights[wrong].sum())

    def best_addition(self, familiar: set[str]) -> tuple[float, int]:
        wrong = self._beats[:, self.chosen].any(axis=1)
        spoiled = (self._weights * (~wrong & np.isin(self._owners, self.chosen))) @ self._beats
        lost = np.bincount(self._owners, self._weights * wrong, len(self.words))
        gains = self._saved * [_FAMILIARITY if word in familiar else 1 for word in self.words]
        gains -= REPAIR_KEYSTROKES * (spoiled + lost)
        gains[self.chosen] = -np.inf
        return float(gains.max()), int(gains.argmax())


def _rivalries(projects: Sequence[Project], candidates: pl.DataFrame) -> list[_Rivals]:
    files = list(chain.from_iterable(projects))
    files = files[:: sum(map(len, files)) // _MOST_SYMBOLS + 1]
    ids = {symbol: index for index, symbol in enumerate(dict.fromkeys(chain.from_iterable(files)))}
    stream = np.fromiter(map(ids.__getitem__, chain.from_iterable(files)), np.int64)
    file_of = np.repeat(np.arange(len(files)), list(map(len, files)))
    found, scale = [], sum(len(file) for project in projects for file in project) / max(len(stream), 1)
    for (letter,), group in candidates.group_by("letter", maintain_order=True):
        words = [str(letter), *group["word"]]
        owner_of = np.full(len(ids) + 1, -1)
        owner_of[[ids.get(word, -1) for word in words]] = range(len(words))
        at = (owner_of[stream] >= 0).nonzero()[0]
        second, first, following = (stream[(at + step) % len(stream)] for step in (-2, -1, 1))
        clues = np.array([file_of[at], first * len(ids) + following, first, following, second * len(ids) + first])
        owners = owner_of[stream[at]]
        found.append(_Rivals(words, [float((owners == 0).sum() * scale), *group["frequency"]], owners, clues))
    return found


def choose(projects: Sequence[Project], language: Language, rule: SetRule, familiar: Sequence[str] = ()) -> list[str]:
    """The set, most valuable word first. `familiar` is the set that users know, which changes only for a clear gain."""
    words = savings(projects, language, damped=rule.rule == "net")
    if rule.rule == "paper":
        return words.filter(pl.int_range(pl.len()).over("letter") < (rule.cap or rule.most))["word"][
            : rule.most
        ].to_list()
    known = set(familiar)
    likely = (pl.int_range(pl.len()) < _CANDIDATES_PER_PLACE * rule.most) & (
        pl.col("occurrences") >= _LEAST_OCCURRENCES
    )
    rivalries = _rivalries(projects, words.filter(likely | pl.col("word").is_in(list(known))))
    offers = {rivals: rivals.best_addition(known) for rivals in rivalries}
    chosen: list[str] = []
    while len(chosen) < rule.most and offers:
        rivals = max(offers, key=offers.__getitem__)
        gain, word = offers.pop(rivals)
        if gain <= 0:
            break
        rivals.chosen.append(word)
        chosen.append(rivals.words[word])
        if len(rivals.chosen) <= (rule.cap or rule.most):
            offers[rivals] = rivals.best_addition(known)
    old = sum(each.value([at for at, word in enumerate(each.words) if not at or word in known]) for each in rivalries)
    new = sum(each.value(each.chosen) for each in rivalries)
    fits = 0 < len(familiar) <= rule.most and all(
        count <= (rule.cap or rule.most) for count in Counter(word[0] for word in familiar).values()
    )
    return list(familiar) if fits and new < _CLEAR_GAIN * old else chosen
