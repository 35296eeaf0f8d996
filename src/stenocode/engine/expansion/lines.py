"""Whole readings of a line, each a choice of words, a layout and an ending."""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, islice, product

import numpy as np

from stenocode.engine import brackets
from stenocode.engine.channel import Mode
from stenocode.engine.counts.symbols import END_OF_LINE
from stenocode.engine.expansion.line_features import LineFeatures
from stenocode.engine.expansion.spaces import AS_TYPED, Layout, Spacer
from stenocode.engine.expansion.typed_line import TypedLine
from stenocode.engine.expansion.word_beam import Choice, WordBeam, best
from stenocode.engine.knowledge import NOTHING
from stenocode.engine.ranking.features import Columns, Features
from stenocode.engine.ranking.ranker import LEADER_ODDS
from stenocode.engine.reader import Cursor
from stenocode.languages import grammar
from stenocode.languages.tokens import STRING

_MOST, _DEPTH = 16, 10.0
_RESCUED = 6


@dataclass(frozen=True, eq=False)
class Reading:
    choice: Choice
    ending: int
    layout: Layout
    pieces: list[str]  # The typed ones, each with the space put before it. The last of code has the ending.
    tail: str  # The ending's text.

    @cached_property
    def text(self) -> str:
        return "".join(self.pieces)

    @property
    def is_as_typed(self) -> bool:
        return not (any(self.choice) or self.ending or self.layout.added)


class Lines:
    def __init__(
        self, cursor: Cursor, line: TypedLine, beam: WordBeam, mode: Mode, features: LineFeatures, spacer: Spacer | None
    ) -> None:
        self._cursor, self._line, self._beam, self._mode = cursor, line, beam, mode
        self._features, self._spacer = features, spacer
        self._top: float | None = None
        self._has_parsed = False
        self._previous = next((symbol for symbol in reversed(cursor.above) if symbol != END_OF_LINE), "")
        # The text above may be only a part of the file, so a closer with no bracket to close is taken on trust.
        first = brackets.closers(brackets.unmatched(line.symbols[: line.own]))[:1]
        self._bracket = brackets.OPENER_OF[first] if first else cursor.opened[-1:]

    def best(self) -> tuple[list[Reading], Features]:
        """The likeliest readings that can parse, and the line as typed. If none can, the typist may know better."""
        choices = self._beam.search()
        if not any(map(self._can_ever_parse, choices)):
            choices = list(islice(filter(self._can_ever_parse, self._beam.search(wide=True)), _RESCUED)) or choices
        return self._of(list(dict.fromkeys([*choices, (0,) * len(self._beam.positions)])), None)

    def _can_ever_parse(self, choice: Choice) -> bool:
        symbols = self._beam.symbols(choice)
        return any(self._can_parse(symbols, ending) for ending in range(len(self._line.endings)))

    def like(self, leader: Reading, choices: list[Choice]) -> tuple[list[Reading], Features]:
        """Readings with other words that end as the leader does."""
        return self._of(choices, leader)

    def _of(self, choices: list[Choice], leader: Reading | None) -> tuple[list[Reading], Features]:
        line, words, described = self._line, list(map(self._beam.symbols, choices)), self._features
        by_choice, by_ending = described.of_choices(choices, words), described.of_endings()
        both = described.of_counts(choices, words)
        scores = described.rough(by_choice, by_ending, both)
        pairs = list(product(range(len(words)), [leader.ending] if leader else range(len(line.endings))))
        parsed = [(row, index) for row, index in pairs if self._can_parse(words[row], index)]
        self._has_parsed = self._has_parsed if leader else bool(parsed)
        layouts = [self._layouts(symbols[: line.own], leader) for symbols in words]
        found = [(row, index, each) for row, index in (parsed if self._has_parsed else pairs) for each in layouts[row]]
        if not found:
            return [], NOTHING.features
        rough = np.array([scores[row, index] + each.usualness + each.habit for row, index, each in found], np.float32)
        self._top = float(rough.max()) if self._top is None else self._top
        plain = [n for n, (row, index, each) in enumerate(found) if not (any(choices[row]) or index or each.added)]
        readings: dict[str, tuple[int, Reading]] = {}
        for number in [*best(rough, _MOST, np.inf if leader else _DEPTH).tolist(), *plain]:
            row, index, layout = found[number]
            reading = Reading(choices[row], index, layout, *self._written(words[row], index, layout))
            readings.setdefault(reading.text, (number, reading))
        numbers, kept = zip(*readings.values(), strict=True)
        rows, endings = ([found[number][part] for number in numbers] for part in (0, 1))
        columns: Columns = {
            "counts_rough": rough[list(numbers)] - self._top + LEADER_ODDS,
            **{name: values[rows, endings] for name, values in both.items()},
            **{name: values[rows] for name, values in by_choice.items()},
            **{name: values[endings] for name, values in by_ending.items()},
            "spacing": [each.layout.usualness for each in kept],
            "spacing_loss": [each.layout.loss for each in kept],
            "spacing_habit": [each.layout.habit for each in kept],
            "spaces_added": [len(each.layout.added) for each in kept],
            "spaces_typed": [each.layout.typed for each in kept],
            "unchanged": [number in plain for number in numbers],
            "parses": self._has_parsed,
            **described.of_line(self._mode),
        }
        return list(kept), Features.of(len(kept), columns)

    def _layouts(self, symbols: list[str], leader: Reading | None) -> list[Layout]:
        found = self._spacer.layouts(symbols) if self._spacer else [AS_TYPED]
        return [next((each for each in found if each.added == leader.layout.added), found[0])] if leader else found

    def _can_parse(self, symbols: list[str], ending: int) -> bool:
        """With a last sign that stands after the cursor, or that a mode which adds none leaves to the typist."""
        line, cursor = self._line, self._cursor
        if self._mode.goes_on:
            return True
        if not ending and any(each.quote for each in line.endings) and not self._may_run_on():
            return False
        whole, signs = [*symbols[: line.own], *line.endings[ending].symbols], [f" {s}" for s in line.language.endings]
        tails = [[], *([sign] for sign in signs if not self._mode.is_free or [sign] == cursor.below[:1])]
        fields = ([" (", *symbols[each.start : each.stop], " )"] for each in line.branches[1 : -len(line.endings)])
        if not all(grammar.can_parse(line.language, field, "(", " (") for field in fields):
            return False
        return bool(cursor.begun) or any(self.is_possible(whole + tail) for tail in tails)

    def is_possible(self, symbols: list[str]) -> bool:
        return grammar.can_parse(self._line.language, symbols, self._bracket, self._previous)

    def _may_run_on(self) -> bool:
        """Whether the string in which the line stops may go on below."""
        return self._line.language.lex(self._cursor.line[-1][1] + "\n")[-1][0] == STRING

    def _written(self, symbols: list[str], ending: int, layout: Layout) -> tuple[list[str], str]:
        line, pieces, added = self._line, self._line.pieces.copy(), self._line.endings[ending]
        for position in self._beam.positions:
            pieces[line.piece_of[position]] = symbols[position]
        for piece, space in layout.added.items():
            pieces[piece] = space + pieces[piece]
        own, spaces = len(added.closers) - added.outer, layout.in_ending
        closers = "".join([space + closer for space, closer in zip(spaces, added.closers[:own], strict=False)])
        sign = spaces[-1] + added.sign if added.sign == "{" else added.sign
        tail = added.quote + added.call + closers + added.closers[own:] + sign
        pieces[line.end - 1] += tail
        if (alignment := line.language.alignment) and layout.added:
            cursor = self._cursor
            beside = ["", *cursor.recent.rsplit("\n", 2)][-2], cursor.near_below.partition("\n")[0]
            offset, width = alignment("".join(pieces), *beside, cursor.opened) or (-1, 0)
            for piece, start in enumerate(accumulate(map(len, pieces[:-1]), initial=0)):
                pieces[piece] = " " * width * (start == offset and piece in layout.added) + pieces[piece]
        return pieces, tail
