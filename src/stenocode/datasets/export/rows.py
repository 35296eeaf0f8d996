"""The rows that one file gives to each dataset of code, and what their columns mean."""

import random
import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

import pyarrow as pa

from stenocode.datasets import cases
from stenocode.datasets.code_lines import code_rows, events
from stenocode.datasets.export.request import ABBREVIATIONS, COMPLETIONS, SUBSTITUTIONS, Request
from stenocode.engine.backbone.substitution import Masked
from stenocode.languages import LANGUAGES, Language
from stenocode.privacy.secrets import MARKER

_CONTEXT_LINES, _CONTEXT_CHARS = 10, 1000
_TYPISTS = "letters", "shorthand", "hurried"
_PLACEHOLDER = re.compile(r"var[0-9]+")
_ABOVE = f"Up to {_CONTEXT_LINES} lines above, and at most {_CONTEXT_CHARS:,} characters"
_TEXT = pa.string()


class Column(NamedTuple):
    name: str
    kind: pa.DataType
    meaning: str


OF_EVERY_ROW = (
    Column("repository", _TEXT, "Its address, or the name of its folder if it has no remote"),
    Column("family", _TEXT, "The same for forks and copies of one project"),
    Column("split", _TEXT, "`train` or `test`. A family is wholly on one side"),
    Column("licence", _TEXT, "The repository's, as an SPDX id where it was recognized. Null if it has none"),
    Column("path", _TEXT, "Of the file in its repository"),
    Column("language", _TEXT, "Of the code. A notebook gives rows for each language in it"),
    Column("held_out", pa.bool_(), "True for a fifth of the paths, for testing within one repository"),
)
_LINE_NUMBER = Column("line_number", pa.int32(), "From 1, in the file's code. In a notebook that is its cells, joined")
COLUMNS = {
    ABBREVIATIONS: (
        Column("typed", _TEXT, "What a simulated typist types for the line"),
        Column("line", _TEXT, "The line as it is in the file, with its indentation"),
        Column("mode", _TEXT, "`letters`, `shorthand` or `free`. Each line has a row for each"),
        Column("before", _TEXT, _ABOVE),
        _LINE_NUMBER,
    ),
    SUBSTITUTIONS: (
        Column("text", _TEXT, "The file without comments, with `str0`, `num0` and `varK` for literals and rare names"),
        Column(
            "mappings",
            pa.list_(pa.struct([("placeholder", _TEXT), ("name", _TEXT)])),
            "The `name` that each `placeholder` of the form `varK` stands for",
        ),
    ),
    COMPLETIONS: (
        Column("before_cursor", _TEXT, f"{_ABOVE}, up to the cursor"),
        Column("after_cursor", _TEXT, "The rest of the line"),
        Column("after_cursor_token", _TEXT, "The whole name or keyword to offer"),
        Column("prefix", _TEXT, "`prefix` if the start of it is typed already, which is simulated, and else `full`"),
        Column("group", _TEXT, "The kind of place, such as `after a dot`. R has the groups of RCED, and `other`"),
        _LINE_NUMBER,
    ),
}


@cache
def _lexing_once(name: str) -> Language:
    """Each dataset asks for the tokens of the same file in turn."""
    return replace(LANGUAGES[name], lex=lru_cache(1)(LANGUAGES[name].lex))


class File:
    """`letters` is its language's set, and `common` the names that stay unmasked."""

    def __init__(self, path: str, language: str, text: str, letters: frozenset[str], common: frozenset[str]) -> None:
        self._path, self._language, self._text, self._letters, self._common = path, language, text, letters, common
        self._starts = list(accumulate((len(line) + 1 for line in text.split("\n")), initial=0))

    def _above(self, offset: int) -> tuple[str, int]:
        """The context of a place, and its line's number."""
        number = bisect_right(self._starts, offset)
        start = max(self._starts[max(number - 1 - _CONTEXT_LINES, 0)], offset - _CONTEXT_CHARS)
        return self._text[start:offset], number

    def abbreviations(self, request: Request) -> Iterator[tuple[Any, ...]]:
        rows, seen = code_rows(self._text, _lexing_once(self._language)), set[str]()
        lines = {
            row.offset: line for row in rows if not row.goes_on and MARKER not in (line := row.text) and row.is_measured
        }
        if request.lines_per_file and len(lines) > request.lines_per_file:
            lines = dict(random.Random(self._path).sample(list(lines.items()), request.lines_per_file))
        language, words = LANGUAGES[self._language], cases.Words(self._letters)
        typists = [(cases.LINE_TASKS[task], cases.line_typist(task, language, words, seen)) for task in _TYPISTS]
        for row in rows:
            if line := lines.get(row.offset, ""):
                before, number = self._above(row.offset)
                for mode, typist in typists:
                    yield typist(row), line, mode, before, number
            seen.update(row.words)

    def substitutions(self, request: Request) -> Iterator[tuple[Any, ...]]:
        masked = Masked(_lexing_once(self._language), self._common).extended(self._text)
        if (text := masked.context).strip():
            yield text, [(mask, masked.restore(mask)) for mask in dict.fromkeys(_PLACEHOLDER.findall(text))]

    def completions(self, request: Request) -> Iterator[tuple[Any, ...]]:
        sites, rng = list(events(self._text, _lexing_once(self._language))), random.Random(self._path)
        for site in sorted(rng.sample(sites, min(len(sites), request.events_per_file)), key=lambda site: site.offset):
            typed = cases.typed_prefix(site.word, rng)
            before, number = self._above(cursor := site.offset + len(typed))
            after = self._text[cursor : min(self._starts[number] - 1, cursor + _CONTEXT_CHARS)]
            if MARKER not in self._text[self._starts[number - 1] : self._starts[number]]:
                yield before, after, site.word, "prefix" if typed else "full", site.group, number


MAKERS: dict[str, Callable[[File, Request], Iterator[tuple[Any, ...]]]] = {
    ABBREVIATIONS: File.abbreviations,
    SUBSTITUTIONS: File.substitutions,
    COMPLETIONS: File.completions,
}
