"""The cases that a model is measured on: abbreviated lines, completion events and places to suggest at."""

import random
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, zip_longest
from pathlib import Path

import polars as pl

from stenocode import storage
from stenocode.datasets import typists
from stenocode.datasets.code_lines import OTHER, RCED_LANGUAGE, CompletionSite, Row, code_rows, events
from stenocode.datasets.documents import Document, grouped, shuffle_key
from stenocode.datasets.habits import HABITS
from stenocode.languages import LANGUAGES, Language
from stenocode.languages.tokens import COMMENT, SPACE, STRING, WORD

FORMAT = 1
PER_FILE = 20
PREFIX_SHARE = 0.45
LINE_TASKS = {
    "letters": "letters",
    "shorthand": "shorthand",
    "letters_in_full": "letters",
    "shorthand_in_full": "shorthand",
    "shorthand_longer": "shorthand",
    **dict.fromkeys([*HABITS, "free_in_full"], "free"),
}
"""Each way of typing a line, and the mode that expands it."""
SCHEMA = dict.fromkeys(
    ["repository", "path", "language", "task", "group", "before", "typed", "truth", "after"], pl.String
)
Case = tuple[str, str, str, str, str]  # task, group, before, typed, truth


@dataclass(frozen=True)
class Sample:
    """How many cases to draw per language."""

    lines: int = 300
    events: int = 300
    suggestions: int = 60
    tasks: tuple[str, ...] = ("letters", "shorthand", "letters_in_full", "shorthand_in_full")
    with_below: bool = False  # As an editor sends it. The papers' measures have only the text above.

    def scaled(self, share: float) -> "Sample":
        lines, events, suggestions = (round(count * share) for count in (self.lines, self.events, self.suggestions))
        return replace(self, lines=lines, events=events, suggestions=suggestions)


@dataclass(frozen=True)
class Words:
    """What the typists may shorten: the model's set, and the names of the repository's seen files."""

    abbreviations: Container[str]
    known: Container[str] = ()


def typed_prefix(word: str, rng: random.Random) -> str:
    return word[: rng.randrange(1, len(word))] if rng.random() < PREFIX_SHARE else ""


def suggestion_place(row: Row, rng: random.Random) -> int:
    """Somewhere a typist pauses in the line: before a token, or inside a word."""
    places, offset = [], 0
    for kind, text in row.tokens:
        if kind not in (SPACE, COMMENT) and (offset or kind != STRING):
            places.append(offset + (rng.randrange(len(text)) if kind == WORD and rng.random() < 0.5 else 0))
        offset += len(text)
    return rng.choice(places)


def knows(language: Language, words: Words, nearby: Container[str]) -> Callable[[str], bool]:
    return lambda word: word in language.keywords or word in nearby or word in words.known


def line_typist(task: str, language: Language, words: Words, nearby: Container[str]) -> Callable[[Row], str]:
    """`nearby` are the names that the typist has seen in the file. It may grow between lines."""
    if habit := HABITS.get(task):
        is_known = knows(language, words, nearby)
        return lambda row: habit.type_line(row.tokens, language, is_known, row.text)
    standard = typists.standard_shorthand(language, nearby, words.known)
    ways = {
        "letters": typists.letters(words.abbreviations),
        "shorthand": standard,
        "shorthand_longer": typists.longer_shorthand(standard),
    }
    way = ways.get(task, typists.in_full)
    return lambda row: typists.type_line(row.tokens, way)


def typed_as(task: str, row: Row, language: Language, words: Words, nearby: Container[str]) -> str:
    return line_typist(task, language, words, nearby)(row)


def _lines(
    document: Document, rows: list[Row], chosen: Container[int], tasks: Sequence[str], words: Words
) -> Iterator[Case]:
    above: set[str] = set()
    for row in rows:
        for task in tasks if row.offset in chosen else ():
            typed = typed_as(task, row, LANGUAGES[document.language], words, above)
            yield task, "", document.text[: row.offset], typed, row.text
        above.update(row.words)


def _completion(document: Document, event: CompletionSite, rng: random.Random) -> Case:
    return "complete", event.group, document.text[: event.offset], typed_prefix(event.word, rng), event.word


def _suggestion(document: Document, row: Row, rng: random.Random) -> Case:
    place = suggestion_place(row, rng)
    return "suggest", "", document.text[: row.offset + place], "", row.text[place:]


def _frame(document: Document, found: Iterable[Case], with_below: bool = False) -> pl.DataFrame:
    def after(task: str, before: str) -> str:
        """The rest of the line is still to be typed."""
        below = document.text[len(before) :].partition("\n")[2]
        return below if task in LINE_TASKS else f"\n{below}"

    place = document.repository, document.path, document.language
    records = [(*place, *case, after(case[0], case[2]) if with_below else "") for case in found]
    return pl.DataFrame(records, schema=SCHEMA, orient="row")


def _in_turns(documents: Sequence[Document]) -> list[Document]:
    """A fixed random order, in which the repositories take turns."""
    queues = [
        sorted(each, key=lambda file: shuffle_key("order", file.path))
        for each in grouped(documents, "repository").values()
    ]
    return [document for turn in zip_longest(*queues) for document in turn if document]


def draw(documents: Sequence[Document], sample: Sample, words: Words) -> pl.DataFrame:
    """Cases from files of one language."""
    frames = [pl.DataFrame(schema=SCHEMA)]
    wanted = [sample.lines, sample.events, sample.suggestions]
    for document in _in_turns(documents):
        if not any(wanted):
            break
        language = LANGUAGES[document.language]
        rngs = [random.Random(f"{kind} {document.path}") for kind in range(3)]
        rows = code_rows(document.text, language)
        measured = [row for row in rows if row.is_measured]
        usable = [
            event for event in events(document.text, language) if language.name != RCED_LANGUAGE or event.group != OTHER
        ]
        lines = rngs[0].sample(measured, min(len(measured), PER_FILE, wanted[0]))
        completed = rngs[1].sample(usable, min(len(usable), PER_FILE, wanted[1]))
        suggested = rngs[2].sample(measured, min(len(measured), PER_FILE // 4, wanted[2]))
        wanted = [wanted[0] - len(lines), wanted[1] - len(completed), wanted[2] - len(suggested)]
        found = list(_lines(document, rows, {row.offset for row in lines}, sample.tasks, words))
        found += [_completion(document, event, rngs[1]) for event in completed]
        found += [_suggestion(document, row, rngs[2]) for row in suggested]
        # In the order of the file, so that the backbone's cache serves neighbouring cases.
        frames.append(_frame(document, sorted(found, key=lambda case: len(case[2])), sample.with_below))
    return pl.concat(frames)


def typing_down(document: Document, task: str, count: int, words: Words, start: float = 0.5) -> pl.DataFrame:
    """Consecutive requests of one kind, from `start` of the way down the file."""
    language, rng = LANGUAGES[document.language], random.Random(0)
    rows = code_rows(document.text, language)
    measured = [row for row in rows if row.is_measured]
    chosen = measured[max(min(int(len(measured) * start), len(measured) - count), 0) :][:count]
    if task == "suggest":
        return _frame(document, (_suggestion(document, row, rng) for row in chosen))
    if task == "complete":
        later = (event for event in events(document.text, language) if chosen and event.offset >= chosen[0].offset)
        return _frame(document, (_completion(document, event, rng) for event in islice(later, count)))
    return _frame(document, _lines(document, rows, {row.offset for row in chosen}, [task], words))


def write(folder: Path, cases: pl.DataFrame, abbreviations: dict[str, list[str]]) -> None:
    """Keep a run's datasets as Parquet."""
    words = [
        (language, rank, word, word[0]) for language, each in abbreviations.items() for rank, word in enumerate(each, 1)
    ]
    is_line = pl.col("task").is_in(list(LINE_TASKS))
    frames = {
        "abbreviations": pl.DataFrame(words, schema=["language", "rank", "word", "letter"], orient="row"),
        "lines": cases.filter(is_line).drop("group"),
        "events": cases.filter(~is_line),
    }
    for name, frame in frames.items():
        with storage.atomic(folder / f"{name}.parquet") as partial:
            frame.write_parquet(partial, metadata={"stenocode_format": str(FORMAT)})
