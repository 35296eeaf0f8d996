"""Lexing a text that is being edited, at a cost that does not grow with the text."""

from bisect import bisect_left
from collections.abc import Callable
from typing import Generic, TypeVar

from stenocode.languages.definition import Language
from stenocode.languages.f_strings import MOST_BREAKS
from stenocode.languages.tokens import STRING, Token, has_code, lines_of

State = TypeVar("State")
_PART_CHARS = 20_000  # Lexed at a time, since tokens take 30 times the text's memory.


class IncrementalLexer(Generic[State]):
    """Folds a text's lines of code into a state, and starts again from the last line that an edit has left alone."""

    def __init__(
        self,
        language: Language,
        start: State,
        fold: Callable[[State, list[list[Token]]], State],
        spacing_chars: int = 0,
    ) -> None:
        """`fold` gets each line of code, last in a list with the blank and comment lines above it."""
        self._language, self._fold, self._spacing = language, fold, spacing_chars
        self._text = ""
        self._left_open: list[int] = []  # The ends of lines that stop inside a string's field.
        self.marks = [(0, start)]
        """Offsets after lines of code, with the state there. All but the last two are `spacing_chars` apart."""

    def read(self, text: str, more: str = "") -> list[Token]:
        """The tokens of `text + more` after the last mark. `more` has no line break."""
        marks = self.marks
        if not text.startswith(self._text):
            del marks[bisect_left(marks, True, key=lambda mark: not text.startswith(self._text[: mark[0]])) :]
        end, step = marks[-1][0], _PART_CHARS
        while end := text.find("\n", end + step) + 1:
            self._settle(self._language.lex(text[self._restart(text) : end]))
            step = max(_PART_CHARS, end - marks[-1][0])
        rest = self._settle(self._language.lex(text[self._restart(text) :] + more))
        self._text = text[: marks[-1][0]]
        return rest

    def _restart(self, text: str) -> int:
        """The offset to lex from. It is above any field that the lines to come may still close."""
        marks, ends = self.marks, self._left_open
        last = marks[-1][0]
        while ends and (ends[-1] > marks[-1][0] or text.count("\n", ends[-1], last) < MOST_BREAKS):
            end = ends.pop()
            while marks[-1][0] >= end:
                marks.pop()
        return marks[-1][0]

    def _settle(self, tokens: list[Token]) -> list[Token]:
        marks, waiting = self.marks, []
        (offset, state), read, settled = marks[-1], 0, 0
        for line in lines_of(tokens):
            waiting.append(line)
            read += len(line)
            offset += sum([len(text) for _, text in line])
            if len(line) > 1 and line[-2][0] == STRING and line[-2][1].count("{") > line[-2][1].count("}"):
                self._left_open.append(offset)
            if has_code(line):
                state, waiting, settled = self._fold(state, waiting), [], read
                if len(marks) > 1 and marks[-1][0] - marks[-2][0] < self._spacing:
                    marks.pop()
                marks.append((offset, state))
        return tokens[settled:]
