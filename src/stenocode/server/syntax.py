"""What surrounds the caret: open brackets, a string or a comment."""

from dataclasses import dataclass, replace

from stenocode.languages import Language, fields
from stenocode.languages.incremental import IncrementalLexer
from stenocode.languages.recovery import Nesting, without_open_string
from stenocode.languages.tokens import COMMENT, NEWLINE, SPACE, STRING, Token

_BRACKET_SCOPES = {"(": "call", "[": "index", "{": "braces"}
_TEXT_SCOPES = {COMMENT: "comment", STRING: "string"}
_MARK_CHARACTERS = 2000
_PROBE = " x"  # An open string swallows this name.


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


def _around(nesting: Nesting, tokens: list[Token], language: Language) -> Surroundings:
    """`nesting` is that of the lines above the tokens."""
    code = [text for kind, text in tokens if kind not in (SPACE, NEWLINE, COMMENT)]
    opened_here = bool(Nesting().after(tokens, language).brackets)
    return Surroundings(None, nesting.after(tokens, language).brackets, opened_here, code[-1] if code else "")


class Scanner:
    def __init__(self, language: Language) -> None:
        self._language = language
        self._lexer = IncrementalLexer(
            language, Nesting(), lambda nesting, lines: nesting.after(lines[-1], language), _MARK_CHARACTERS
        )

    def at(self, above: str, head: str, rest: str = "", below: str = "") -> Surroundings:
        """`head` and `rest` are the two sides of the caret's line."""
        tokens = self._lexer.read(above + head, _PROBE)
        starts_above = any(kind == STRING and "\n" in text for kind, text in tokens)
        if starts_above and (mended := without_open_string(self._language, above, head + rest, below)) != above:
            tokens = self._lexer.read(mended + head, _PROBE)
        *tokens, (kind, last) = fields.entered(tokens, self._language)
        inside = _TEXT_SCOPES.get(kind) if last.endswith(_PROBE) else None  # In JSX, a tag may come as well as text.
        return replace(_around(self._lexer.marks[-1][1], tokens, self._language), inside=inside)


def only_closers(rest: str) -> bool:
    """Whether the rest of a line is no more than what editors add by themselves."""
    return not rest.strip(" \t\f)]};:,")
