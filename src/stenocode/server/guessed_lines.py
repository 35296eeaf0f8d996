"""What becomes of the guesses in one buffer: their marks, their repairs, and the keys that they have saved."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import NamedTuple

from stenocode.engine.user_habits import Lesson, can_stand_for
from stenocode.languages import Language
from stenocode.server.alignment import Span, moved
from stenocode.server.buffers import Buffer, Change, Point, shared_length
from stenocode.server.expansions import FollowedLine
from stenocode.server.guesses import Guess, shifted

_RECENT_LINES, _MOST_LINES = 50, 500  # Older ones stay while they have a mark.
_REPAIR_MS = 120_000  # A later change to a word that had no mark is a change of mind.
_ARRIVAL_MS = 60_000


@dataclass(eq=False)
class GuessedLine(FollowedLine):
    language: Language
    typed: str  # What `text` is to replace. Both are without the row's indentation.
    text: str
    guesses: list[Guess]
    at_ms: float
    keys: int = 0  # That were pressed for it, beyond Enter.
    replaces: "GuessedLine | None" = None
    has_arrived: bool = False
    was_chosen: bool = False  # By the alternatives key.
    was_cleared: bool = False
    taught: dict[tuple[str, str], str] = field(default_factory=dict)  # By what was typed, and first guessed.

    def where(self, guess: Guess) -> Span | None:
        return moved(guess.span, self.text, self.line, self.language)

    def is_there(self) -> bool:
        """Whether the row has the text, up to its last change. More may have been typed meanwhile."""
        same = shared_length(self.typed[::-1], self.text[::-1])
        line = self.line.lstrip()
        if self.text.startswith(self.typed):
            return line.startswith(self.text)
        return line.startswith(self.text[: len(self.text) - same]) and not line.startswith(self.typed)

    def is_undone(self, line: str) -> bool:
        return self.typed != self.text and line.strip() == self.typed.strip()

    def lessons(self) -> Iterator[Lesson]:
        """Each is given once. A line that was undone or written anew gives none."""
        words = [
            (each, self.line[slice(*span)] if (span := self.where(each)) else "") for each in self.guesses if each.typed
        ]
        changed = sum(word != self.text[slice(*guess.span)] for guess, word in words)
        if self.was_cleared or 2 * changed > max(len(words), 2) or (self.is_undone(self.line) and not self.was_chosen):
            return
        for guess, word in words:
            if guess.typed and self.language.word.fullmatch(word) and can_stand_for(guess.typed, word):
                key = guess.typed, guess.choices[0]
                if self.taught.get(key) != word:
                    yield Lesson(guess.typed, word, word != guess.choices[0] or key in self.taught)
                self.taught[key] = word


class Mark(NamedTuple):
    start: Point
    text: str
    choices: list[str]

    def holds(self, caret: Point) -> bool:
        return self.start <= caret <= self.start.after(self.text)


class GuessedLines:
    def __init__(self, buffer: Buffer) -> None:
        self._buffer, self._lines = buffer, list[GuessedLine]()
        self._unsettled: dict[GuessedLine, bool] = {}  # With whether a later change may still be a repair.
        self.saved = 0

    def expect(
        self, row: int, typed: str, text: str, guesses: list[Guess], language: Language, now_ms: float, keys: int = 0
    ) -> GuessedLine:
        """`text` is to replace `typed` at the row's start, or has just done so."""
        guesses = shifted(guesses, len(text.lstrip()) - len(text))
        line = GuessedLine(
            self._buffer, row, self._buffer.lines[row], language, typed.lstrip(), text.lstrip(), guesses, now_ms, keys
        )
        waiting = [each for each in self._lines if each.has_arrived or now_ms - each.at_ms < _ARRIVAL_MS]
        older = [each for each in waiting[:-_RECENT_LINES] if any(guess.is_marked for guess in each.guesses)]
        self._lines = [*older[-_MOST_LINES:], *waiting[-_RECENT_LINES:], line]
        self._arrive(line)
        return line

    def follow(self, changes: list[Change], now_ms: float) -> None:
        earlier = {each: (each.row, each.line) for each in self._lines}
        self._lines = [
            each
            for each in self._lines
            if each.follow(changes, [each.line.removesuffix(each.line.lstrip()) + each.typed])
        ]
        touched = [each for each in self._lines if each.line != earlier[each][1]]
        arrived = [each for each in touched if self._arrive(each)]
        gains = []
        for line in [each for each in touched if each.has_arrived and each not in arrived and each in self._lines]:
            was_marked = any(guess.is_marked for guess in line.guesses)
            self._unsettled[line] = self._unsettled.get(line, False) or was_marked or now_ms - line.at_ms < _REPAIR_MS
            line.was_cleared |= not line.line.strip()
            gains += self._edited(line, *earlier[line], changes)
        if gains and not arrived:
            self.saved += min(gains) - 1

    def _edited(self, line: GuessedLine, row: int, old: str, changes: list[Change]) -> list[int]:
        """The characters that the edit has given to the line's guesses, if it has changed any."""
        # Marks outlast an undo, so that they are back after a redo.
        if line.is_undone(line.line) or (line.is_undone(old) and line.line.strip() == line.text.strip()):
            return [len(line.line) - len(old)]
        gains = []
        for guess in line.guesses:
            then, now = moved(guess.span, line.text, old, line.language), line.where(guess)
            before, after = then and old[slice(*then)], now and line.line[slice(*now)]
            if guess.is_marked and after != (own := line.text[slice(*guess.span)]):
                guess.is_marked = False
                if then and before == own:
                    self._follow_down(line, guess, Point(row, then[0]), changes)
            if before and after and before != after and guess.typed != guess.choices[0] and self._unsettled[line]:
                gains.append(min(len(after) - len(before), 1))
        return gains

    def _follow_down(self, line: GuessedLine, guess: Guess, start: Point, changes: list[Change]) -> None:
        """A mark stays with its word when the line is broken before it."""
        text, (row, column) = (
            line.text[slice(*guess.span)],
            reduce(lambda point, change: change.moved(point), changes, start),
        )
        if row != line.row and (there := "".join(self._buffer.lines[row : row + 1])).startswith(text, column):
            moved_guess = replace(guess, span=(column, column + len(text)), is_marked=True)
            self.expect(row, there, there, [moved_guess], line.language, line.at_ms)

    def _arrive(self, line: GuessedLine) -> bool:
        if line.has_arrived or not line.is_there():
            return False
        self.saved += len(line.text) - len(line.typed) - line.keys
        self._lines = [each for each in self._lines if each is not line.replaces]
        self._unsettled.pop(line.replaces or line, None)
        line.has_arrived, self._unsettled[line], line.replaces = True, True, None
        return True

    def _standing(self, row: int | None = None) -> Iterator[tuple[GuessedLine, Guess, Span]]:
        """The latest first."""
        for line in reversed(self._lines):
            if line.has_arrived and row in (None, line.row):
                is_undone = line.is_undone(line.line) and not line.was_chosen
                wanted = (each for each in line.guesses if (each.is_marked and not is_undone) or row is not None)
                yield from ((line, guess, span) for guess in wanted if (span := line.where(guess)))

    def marks(self) -> list[Mark]:
        found = {
            (line.row, span): Mark(Point(line.row, span[0]), line.line[slice(*span)], guess.choices)
            for line, guess, span in self._standing()
        }
        return sorted(found.values())

    def at(self, caret: Point) -> tuple[GuessedLine, Guess, Span] | None:
        """The guess at the caret that has a choice. A marked one comes first, and then the narrowest."""
        found = [
            (line, guess, (start, end))
            for line, guess, (start, end) in self._standing(caret.row)
            if start <= caret.column <= end and {*guess.choices} - {line.line[start:end]}
        ]
        return min(found, key=lambda each: (not each[1].is_marked, each[2][1] - each[2][0]), default=None)

    def choose(self, line: GuessedLine, guess: Guess, choice: str, now_ms: float) -> tuple[str, int]:
        """The row with another choice in place, and the column after that."""
        (start, end), old = line.where(guess) or (0, 0), line.line
        text, shift, guesses = old[:start] + choice + old[end:], len(choice) - end + start, []
        for other in line.guesses:
            if other is guess:
                guesses.append(replace(guess, span=(start, start + len(choice)), is_marked=False))
            elif (span := line.where(other)) and (span[1] <= start or span[0] >= end):
                guesses.append(replace(other, span=span if span[1] <= start else (span[0] + shift, span[1] + shift)))
        new = self.expect(line.row, old, text, guesses, line.language, now_ms, keys=1)
        new.replaces, new.taught, new.was_chosen = line, line.taught, True
        return text, start + len(choice)

    def confirm(self, caret: Point | None) -> bool:
        """Take away the mark at the caret, or else all. Whether there was any."""
        marked = list(self._standing())
        here = [
            each for each in marked if caret and each[0].row == caret.row and each[2][0] <= caret.column <= each[2][1]
        ]
        for _, guess, _ in here or marked:
            guess.is_marked = False
        return bool(marked)

    def lessons(self, but_for_row: int | None = None) -> Iterator[Lesson]:
        """Of the lines that have changed, once the person has gone on from them."""
        for line in [each for each in self._unsettled if each.row != but_for_row]:
            if self._unsettled.pop(line) and line in self._lines:
                yield from line.lessons()

    def clear(self) -> None:
        self._lines, self._unsettled = [], {}
