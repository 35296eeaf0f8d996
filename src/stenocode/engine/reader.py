"""Reading the file around the cursor, at a cost that does not grow with the file while the user types."""

import sys
from bisect import bisect_left, bisect_right
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

from stenocode.engine import brackets, scope, shortening
from stenocode.engine.backbone_text import as_read, secrets_in
from stenocode.engine.counts.gaps import count_gaps
from stenocode.engine.counts.symbols import file_symbols, symbols
from stenocode.engine.counts.tables import Table, count_occurrences
from stenocode.engine.open_files import FILE_SYMBOLS, OpenFile
from stenocode.engine.recent import Recent
from stenocode.engine.retrieval.index import Index, prepare
from stenocode.languages import Language, fields
from stenocode.languages.incremental import IncrementalLexer
from stenocode.languages.recovery import Nesting, without_open_string
from stenocode.languages.tokens import COMMENT, INNER_NEWLINE, NEWLINE, SPACE, STRING, Token
from stenocode.privacy.secrets import redact

# The window is the code that the backbone reads. Its start moves in steps, so that the cache survives typing, and it
# depends on the text alone, so that an answer never depends on earlier requests.
WINDOW_CHARS = 450
WINDOW_STEP_CHARS = 1300
_LONGEST_WINDOW_CHARS = 3200
_COMMENT_CHARS = 200
_RECENT_CHARS = 1500
_TOPIC_WORDS = 30
_FAR_CHARS = 80_000
_BELOW_CHARS = 40_000
_BELOW_STEP_CHARS = 1000
_LEAST_BELOW_CHARS = 400
_STYLE_LINES, _STYLE_CHARS = 150, 12_000  # Of the file above the window, in which its spacing is counted.


def ages(sequence: list[str]) -> dict[str, int]:
    """How far from the end each item last stands. The last has age 1."""
    return dict(zip(sequence, range(len(sequence), 0, -1), strict=True))


@dataclass(frozen=True)
class Cursor:
    """One request's view of its file."""

    language: Language
    line: list[Token]  # Of the current line. The first may be the end of a string or comment that began above.
    above: list[str]  # Symbols of the window, up to the current line.
    below: list[str]  # Symbols just below it.
    window: str  # Ends where the current line starts.
    near_below: str
    recent: str  # The text that ends with the current line, comments and strings included.
    written: str  # The window's lines as they are in the file.
    unsettled: str  # The end of that, from the last place where lexing can start.
    begun: str  # What the lines above hold of a string or comment that runs into this one.
    in_markup: bool  # The line starts inside a JSX element.
    opened: str  # The brackets that are open where the line starts.
    closed: str  # The closers in the text below that have no bracket there.
    in_sight: dict[str, int]
    rest: "Rest"

    @property
    def file(self) -> Table:
        return self.rest.table

    @cached_property
    def secrets(self) -> frozenset[str]:
        """Of all the text that is read. A value that is secret in one place is so in all."""
        above, below = self.rest.texts
        texts = above, self.written, "".join(text for _, text in self.line), self.near_below.partition("\n")[2] + below
        return frozenset().union(*(secrets_in(text, self.language) for text in texts))

    @cached_property
    def mentions(self) -> dict[str, int]:
        """The words of the recent text, and how many words back each last stood. None is of a secret."""
        hidden = set((words := self.language.word.findall)(" ".join(self.secrets)))
        return {word: age for word, age in ages(words(self.recent)).items() if word not in hidden}

    @cached_property
    def topics(self) -> frozenset[str]:
        """The parts of the latest words, in lower case."""
        latest = [word for word, age in self.mentions.items() if age <= _TOPIC_WORDS]
        return frozenset(part.lower() for word in latest for part in shortening.parts(word) if len(part) > 2)

    def in_field(self) -> "Cursor":
        """If the line stops in a field of a string, the view from inside it."""
        line = fields.entered(self.line, self.language, self.begun)
        return self if line is self.line else replace(self, line=line)

    def on_topic(self, word: str) -> float:
        parts = shortening.parts(word)
        return sum([part.lower() in self.topics for part in parts]) / max(len(parts), 1)

    @cached_property
    def near(self) -> Table:
        return _near(tuple(self.above), tuple(self.below), self.language)

    @cached_property
    def near_gaps(self) -> Table:
        return _near_gaps(self.window, self.near_below, self.language)


@lru_cache(4)  # These stay while a line is typed.
def _near(above: tuple[str, ...], below: tuple[str, ...], language: Language) -> Table:
    return count_occurrences([above, below], language)


@lru_cache(4)
def _near_gaps(above: str, below: str, language: Language) -> Table:
    return count_gaps([above, below], language)


@dataclass(frozen=True)
class Rest:
    """The file outside the window and the text just below the cursor, with other open files."""

    language: Language
    table: Table
    unmatched_below: str
    samples: tuple[str, str]  # Of the text above and below, for its spacing,
    texts: tuple[str, str]  # and for retrieval.
    others: list[OpenFile]  # The latest first.

    @cached_property
    def index(self) -> Index:
        return Index(prepare(None, redact(text, self.language.name), self.language) for text in self.texts)

    @cached_property
    def gaps(self) -> Table:
        return count_gaps(self.samples, self.language)


class _Sizes(NamedTuple):
    """Of the code above a place."""

    lines: int
    symbols: int
    chars: int  # As the backbone reads it.
    nesting: Nesting


class Reader:
    """Remembers the lines of the latest file, up to the last place where lexing can start afresh."""

    def __init__(self, language: Language, for_format_1: bool = False, others: Collection[OpenFile] = ()) -> None:
        """The rankers of format 1 keep their answers only if the text below is divided as it was for them."""
        self._language, self._for_format_1 = language, for_format_1
        self._symbols: list[str] = []
        self._lines: list[str] = []  # As the backbone reads them.
        self._rows: list[scope.Row] = []
        self._lexer = IncrementalLexer(language, _Sizes(0, 0, 0, Nesting()), self._add_line)
        self._others = others  # The latest last. Its owner may change it between requests.
        self._below: tuple[str, tuple[list[str], str, str]] = "", ([], "", "")
        self._rests = Recent[Rest](2)

    def read(self, above: str, line: str, below: str) -> Cursor:
        """`above` is whole lines, and all line ends are LF."""
        cursor = self._read(above, line, below)
        in_string = cursor.line and cursor.line[0][0] == STRING and (cursor.begun or not line)
        if in_string and (mended := without_open_string(self._language, above, line, below)) != above:
            return self._read(mended, line, below)
        return cursor

    def _read(self, above: str, line: str, below: str) -> Cursor:
        tokens, marks = self._lexer.read(above, line), self._lexer.marks
        settled_chars, sizes = marks[-1]
        del self._lines[sizes.lines :], self._rows[sizes.lines :], self._symbols[sizes.symbols :]
        split, remaining = len(tokens), len(line)
        while remaining > 0:
            split -= 1
            remaining -= len(tokens[split][1])
        pending, current = tokens[:split], tokens[split:]
        begun = current[0][1][:-remaining] if remaining else ""
        if remaining:  # A string or comment runs into the line.
            kind, text = current[0]
            pending, current[0] = [*pending, (kind, text[:-remaining])], (kind, text[-remaining:])
        elif not line and pending and pending[-1][0] in (STRING, COMMENT):
            current = [(pending[-1][0], "")]

        start = max(sizes.chars - WINDOW_CHARS, 0) // WINDOW_STEP_CHARS * WINDOW_STEP_CHARS
        offset, (first, anchor, *_) = marks[bisect_right(marks, start, key=lambda mark: mark[1].chars) - 1]
        far_offset = marks[bisect_left(marks, offset - _FAR_CHARS, key=lambda mark: mark[0])][0]
        unsettled = symbols(pending)
        recent = above[settled_chars:]
        if not unsettled and len(recent) > _COMMENT_CHARS:  # A comment right above the line stays, if only its end.
            recent = recent[recent.find("\n", len(recent) - _COMMENT_CHARS) + 1 :]
        window = "".join(self._lines[first:]) + recent
        if (excess := len(window) - _LONGEST_WINDOW_CHARS) > 0:
            window = window[(excess // WINDOW_STEP_CHARS + 1) * WINDOW_STEP_CHARS :]
        if below != self._below[0]:
            self._below = below, self._split_below(below)
        near, near_text, far = self._below[1]
        rest = self._rest(first, anchor, (above[far_offset:offset], far))
        nesting = (
            sizes.nesting.after(pending, self._language) if unsettled else sizes.nesting.before(current, self._language)
        )
        return Cursor(
            language=self._language,
            line=current,
            above=(self._symbols[anchor:] + unsettled)[-_LONGEST_WINDOW_CHARS:],
            below=near,
            window=window,
            near_below=near_text,
            recent=above[-_RECENT_CHARS:] + line,
            written=above[offset:],
            unsettled=above[settled_chars:],
            begun=begun,
            in_markup=bool(pending) and pending[-1][0] == INNER_NEWLINE,
            opened=nesting.brackets,
            closed=brackets.closers(brackets.joined(brackets.unmatched(near), rest.unmatched_below)),
            in_sight=scope.in_sight(self._rows, self._symbols, len(line) - len(line.lstrip())),
            rest=rest,
        )

    def _add_line(self, above: _Sizes, lines: list[list[Token]]) -> _Sizes:
        self._lines[above.lines :] = [text := as_read(lines)]
        self._symbols[above.symbols :] = list(map(sys.intern, symbols(lines[-1])))
        del self._rows[above.lines :]
        indent = len(lines[-1][0][1]) * (lines[-1][0][0] == SPACE)
        self._rows.append(scope.row(self._rows, self._symbols, indent))
        nesting = above.nesting.after(lines[-1], self._language)
        return _Sizes(len(self._lines), len(self._symbols), above.chars + len(text), nesting)

    def _split_below(self, below: str) -> tuple[list[str], str, str]:
        """The symbols and text close below the cursor, and the text after them, which stays over many requests."""
        size, reach = len(below) % _BELOW_STEP_CHARS + _LEAST_BELOW_CHARS * (not self._for_format_1), _BELOW_STEP_CHARS
        while True:
            tokens, offset = self._language.lex(below[: size + reach]), 0
            for index, (kind, text) in enumerate(tokens):
                offset += len(text)
                if kind == NEWLINE and offset >= size:
                    return symbols(tokens[: index + 1]), below[:offset], below[offset : offset + _BELOW_CHARS]
            if self._for_format_1 or size + reach >= min(len(below), _BELOW_CHARS):
                return symbols(tokens), below[:offset], ""
            reach *= 4  # A long string or comment stands there.

    def _rest(self, first: int, anchor: int, texts: tuple[str, str]) -> Rest:
        """The window starts at the line `first` and the symbol `anchor`."""
        language, above = self._language, self._symbols[max(anchor - FILE_SYMBOLS, 0) : anchor]
        others = [each for each in self._others if each.language.counted_as == language.counted_as][::-1]
        sample = "".join(self._lines[max(first - _STYLE_LINES, 0) : first])[-_STYLE_CHARS:]

        def count() -> Rest:
            documents, room = [above, file_symbols(texts[1], language)], FILE_SYMBOLS
            for other in others:
                documents.append(other.symbols[: max(room, 0)])
                room -= len(other.symbols)
            table, samples = count_occurrences(documents, language), (sample, texts[1][: _STYLE_CHARS // 2])
            return Rest(language, table, brackets.unmatched(documents[1]), samples, texts, others)

        return self._rests.get((texts, sample, others, above), count)
