"""What surrounds the caret: open brackets, a string or a comment."""

from dataclasses import dataclass, replace

from stenocode.languages import Language
from stenocode.languages.incremental import IncrementalLexer
from stenocode.languages.tokens import COMMENT, NEWLINE, SPACE, STRING, Token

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


def _follow(brackets: str, tokens: list[Token]) -> Surroundings:
    lowest, last = len(brackets), ""
    for kind, token in tokens:
        if kind == NEWLINE:
            lowest, last = len(brackets), ""
        elif kind not in (SPACE, COMMENT):
            last = token
            if token in _BRACKET_SCOPES:
                brackets = brackets[-_DEEPEST:] + token
            elif token in (")", "]", "}"):
                brackets = brackets[:-1]
                lowest = min(lowest, len(brackets))
    return Surroundings(None, brackets, len(brackets) > lowest, last)


class Scanner:
    def __init__(self, language: Language) -> None:
        self._lexer = IncrementalLexer(
            language, "", lambda open, lines: _follow(open, lines[-1]).brackets, _MARK_CHARACTERS
        )

    def at_end(self, text: str) -> Surroundings:
        *tokens, (last_kind, _) = self._lexer.read(text, " x")  # An open string swallows the added name.
        return replace(_follow(self._lexer.marks[-1][1], tokens), inside=_TEXT_SCOPES.get(last_kind))


def only_closers(rest: str) -> bool:
    """Whether the rest of a line is no more than what editors add by themselves."""
    return not rest.strip(" \t\f)]};:,")
