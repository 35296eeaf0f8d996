"""Describing code without keeping it: lengths, and classes from a short fixed list."""

from collections.abc import Sequence

from stenocode.languages import LANGUAGES, Language
from stenocode.languages.tokens import COMMENT, NUMBER, OPERATOR, STRING, WORD, Token
from stenocode.telemetry.events import Event

REACH = 400  # Characters looked at on each side, so that the cost does not grow with the line or the file.
_KINDS = {COMMENT: "comment", STRING: "string", NUMBER: "number", WORD: "name", OPERATOR: "operator"}
_OPERATORS = {
    **dict.fromkeys((".", "?.", "$", "@", "::", ":::"), "member"),
    **dict.fromkeys(("(", "["), "open"),
    **dict.fromkeys((")", "]", "}"), "close"),
    **dict.fromkeys(("=", "<-", "<<-", "+=", "-=", ":="), "assign"),
    **dict.fromkeys(("{", ":"), "block"),
    **dict.fromkeys(("%>%", "|>"), "pipe"),
    ",": "comma",
    ";": "end",
}


def _language(name: str | None) -> Language:
    """Other tools log other languages. Most of those look enough like Java for these classes."""
    return LANGUAGES.get(name or "", LANGUAGES["java"])


def _tokens(text: str, language: Language) -> list[Token]:
    return [token for token in language.lex(text) if token[0] in _KINDS]


def _class_at(tokens: Sequence[Token], index: int, language: Language) -> str:
    if not tokens:
        return "nothing"
    kind, text = tokens[index]
    return "keyword" if text in language.keywords else _OPERATORS.get(text, _KINDS[kind])


def _scope(line: str, language: Language) -> str:
    tokens = _tokens(line + " x", language)  # The added name is swallowed by a comment or string that is still open.
    if tokens[-1][0] in (COMMENT, STRING):
        return _KINDS[tokens[-1][0]]
    opened: list[str] = []
    for _, text in tokens:
        if text in ("(", "[", "{"):
            opened.append(text)
        elif text in (")", "]", "}"):
            del opened[-1:]
    if opened:
        return {"(": "call", "[": "index", "{": "braces"}[opened[-1]]
    return "block" if line[:1].isspace() else "top"


def describe_caret(event: Event, before: str, after: str | None) -> None:
    """Fill in where the caret is. A scope that the caller has set is kept: it may know of a string opened above."""
    language = _language(event.language)
    *above, line = before[-REACH:].replace("\r\n", "\n").replace("\r", "\n").split("\n")
    tokens = _tokens(line, language)
    event.scope = event.scope or _scope(line, language)
    event.previous_token = _class_at(tokens, -1, language)
    event.line_above = _class_at(_tokens(above[-1] if above else "", language), -1, language)
    event.line_chars = len(line.lstrip())
    event.indent_chars = len(line) - event.line_chars
    in_word = tokens and tokens[-1][0] == WORD and not line[-1].isspace()
    event.word_chars = len(tokens[-1][1]) if in_word else 0
    if after is not None:
        rest = after[:REACH].replace("\r", "\n").partition("\n")[0]
        event.follows = _class_at(_tokens(rest, language), 0, language)


def describe_suggestion(event: Event, text: str) -> None:
    language = _language(event.language)
    tokens = _tokens(text[: 10 * REACH], language)
    event.suggestion_chars, event.suggestion_tokens = len(text), len(tokens)
    event.suggestion_lines = text.count("\n") + 1
    event.suggestion_start, event.suggestion_end = _class_at(tokens, 0, language), _class_at(tokens, -1, language)


def describe_repair(typed: str, expanded: str, language: str | None, with_names: bool) -> str:
    """A repaired abbreviation as `steno stats` lists it. Without the opt-in, a name leaves only its first letter."""
    if with_names or expanded in _language(language).keywords:
        return f"{typed} -> {expanded}"
    return f"{typed[:1]} -> (a name)"
