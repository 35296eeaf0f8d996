"""What surrounds the caret: open brackets, a string or a comment. It also has the hard rules for suggestions."""

from bisect import bisect_right
from dataclasses import dataclass

from stenocode.languages import Language
from stenocode.languages.tokens import COMMENT, NEWLINE, OPERATOR, SPACE, STRING

_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_OPENERS = {closer: opener for opener, closer in _CLOSERS.items()}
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
                if token in _CLOSERS:
                    brackets = brackets[-_DEEPEST:] + token
                elif token in _OPENERS:
                    brackets = brackets[:-1]
                    lowest = min(lowest, len(brackets))
        return Surroundings(_TEXT_SCOPES.get(last_kind), brackets, len(brackets) > lowest, last)


def only_closers(rest: str) -> bool:
    """Whether the rest of a line is no more than what editors add by themselves."""
    return not rest.strip(" \t\f)]};:,")


def fitted(suggestion: str, rest: str, around: Surroundings, language: Language) -> str | None:
    """The suggestion up to the closing bracket that the line already has, or None if it would break the code."""
    opened, offset = "", 0
    outer = around.brackets
    *tokens, (last_kind, _) = language.lex(suggestion + " x")
    for kind, token in tokens:
        if kind == OPERATOR and token in _CLOSERS:
            opened += token
        elif kind == OPERATOR and token in _OPENERS:
            if not (opened or outer).endswith(_OPENERS[token]):
                return None
            if not opened and rest.lstrip().startswith(token):
                return suggestion[:offset] if suggestion[:offset].strip() else None
            opened, outer = (opened[:-1], outer) if opened else ("", outer[:-1])
        offset += len(token)
    if last_kind == STRING or (rest.strip() and (opened or last_kind == COMMENT)):
        return None
    suggestion = suggestion.removesuffix(rest.strip())
    return suggestion if suggestion.strip() else None
