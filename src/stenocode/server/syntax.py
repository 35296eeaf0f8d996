"""What surrounds the caret: open brackets, a string or a comment."""

from bisect import bisect_right
from dataclasses import dataclass

from stenocode.languages import Language
from stenocode.languages.tokens import COMMENT, NEWLINE, SPACE, STRING

_BRACKET_SCOPES = {"(": "call", "[": "index", "{": "braces"}
_TEXT_SCOPES = {COMMENT: "comment", STRING: "string"}
_MARK_CHARACTERS = 2000
_DEEPEST = 100  # Of deeper brackets only the innermost are remembered.


@dataclass(frozen=True)
class Surroundings:
    inside: str | None  # "string" or "comment".
    brackets: str  # Those still open, outermost first.
    opened_here: bool  # Whether the innermost was opened on the caret's line.
    last_token: str  # The last code on the caret's line.

    def scope(self, line: str) -> str:
        """The caret's scope as telemetry names it. Braces opened on an earlier line are a block."""
        if self.inside:
            return self.inside
        if self.brackets and (self.opened_here or self.brackets[-1] != "{"):
            return _BRACKET_SCOPES[self.brackets[-1]]
        return "block" if self.brackets or line[:1].isspace() else "top"


class Scanner:
    """Reads a text up to its end, starting from the last line that it shares with the text it read before."""

    def __init__(self, language: Language) -> None:
        self._language = language
        self._text = ""
        self._marks = [(0, "")]  # Offsets where lexing can start afresh, with the brackets open there.

    def at_end(self, text: str) -> Surroundings:
        marks, known = self._marks, self._text
        if not text.startswith(known[: marks[-1][0]]):
            del marks[bisect_right(marks, False, key=lambda mark: not text.startswith(known[: mark[0]])) :]
        self._text = text
        offset, brackets = marks[-1]
        lowest, last = len(brackets), ""
        *tokens, (last_kind, _) = self._language.lex(text[offset:] + " x")  # An open string swallows the added name.
        for kind, token in tokens:
            offset += len(token)
            if kind == NEWLINE:
                if len(marks) > 1 and marks[-1][0] - marks[-2][0] < _MARK_CHARACTERS:
                    marks.pop()
                marks.append((offset, brackets))
                lowest, last = len(brackets), ""
            elif kind not in (SPACE, COMMENT):
                last = token
                if token in _BRACKET_SCOPES:
                    brackets = brackets[-_DEEPEST:] + token
                elif token in (")", "]", "}"):
                    brackets = brackets[:-1]
                    lowest = min(lowest, len(brackets))
        return Surroundings(_TEXT_SCOPES.get(last_kind), brackets, len(brackets) > lowest, last)


def only_closers(rest: str) -> bool:
    """Whether the rest of a line is no more than what editors add by themselves."""
    return not rest.strip(" \t\f)]};:,")
