"""Tokens nested by their brackets, without layout and comments."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass
from typing import Final

from stenocode.languages import Language
from stenocode.languages.tokens import COMMENT, INNER_NEWLINE, NEWLINE, OPERATOR, SPACE, STRING, WORD
from stenocode.privacy.outline import content

GROUP: Final = 0
DOTS = frozenset((".", "?.", "$", "::", "@"))

_DEEPEST = 40  # Brackets below this are read as if they were not there.
_TYPE_TERMS = 24
_OPEN, _CLOSE = frozenset("([{"), frozenset(")]}")
_ENDS_VALUE = frozenset(("++", "--", ">", "*", "..."))
_STARTS_STATEMENT = frozenset(("@", "!", "~", "[", "++", "--", "*", "#"))
_JOINING_WORDS = frozenset(("or", "and", "else", "in", "return", "new"))
_APOSTROPHE = re.compile(r"'(?:s|t|re|ll|ve|d|m) ")


@dataclass(slots=True)
class Term:
    """A token, or a pair of brackets. The `text` of a string is what its quotes hold, and `start` is where."""

    kind: int
    text: str
    start: int
    inside: Sequence["Term"] = ()
    mark: str = ""  # The text again, unless this is a string: "=" in quotes is no operator.

    @property
    def span(self) -> tuple[int, int]:
        return self.start, self.start + len(self.text)


def _string(token: str, start: int, language: Language) -> Term:
    if token[0] == language.name_quote:
        return Term(WORD, token.strip(token[0]), start + 1)
    if token[0] == "/":
        return Term(OPERATOR, "", start)  # A regular expression.
    if raw := language.raw_string.match(token):
        return Term(STRING, token[raw.end() : 1 - raw.end()], start + raw.end())
    first, last = content(token, 0)
    return Term(STRING, token[first:last], start + first)


def _breaks(previous: Term, kind: int, token: str) -> bool:
    """Whether a line break between two tokens ends a statement."""
    if previous.kind == OPERATOR and previous.mark not in _ENDS_VALUE or previous.mark in _JOINING_WORDS:
        return False
    if kind == OPERATOR:
        return token in _STARTS_STATEMENT
    return token not in ("or", "and", "else", "in") and not previous.kind == kind == STRING


def _is_prose(previous: Term, token: str, start: int) -> bool:
    """What follows an apostrophe in a comment that is read as code, or a docstring in another language's lexer."""
    if previous.kind == STRING:
        return not previous.text and previous.start == start - 1
    return previous.span[1] == start and bool(_APOSTROPHE.match(token))


def _is_attribute(nodes: Sequence[Term]) -> bool:
    """Whether the name before an equals sign is an attribute in JSX, where no commas stand between them."""
    if len(nodes) < 3 or nodes[-1].kind != WORD:
        return False
    return nodes[-3].mark == "<" or nodes[-3].mark == "=" and (nodes[-2].kind == STRING or nodes[-2].mark == "{")


def _type_arguments(nodes: Sequence[Term]) -> int:
    """How many of the last terms a `>` closes as `<A, B[]`. Their commas would divide a declaration."""
    for count, node in enumerate(reversed(nodes[-_TYPE_TERMS:]), 1):
        if node.mark == "<":
            return count if count < len(nodes) and nodes[-count - 1].kind == WORD else 0
        if node.kind != WORD and node.mark not in (",", ".", "|", "[", "?"):
            break
    return 0


def parse(text: str, start: int, language: Language) -> list[Term]:
    """Every statement ends in a semicolon. The text may begin or end inside brackets."""
    top: list[Term] = []
    nodes, stack = top, list[tuple[list[Term], str]]()
    is_indented, bracket, broken, in_header, flattened = bool(language.block_words), "", False, False, 0
    condition: tuple[list[Term], int] | None = None  # Where one without parentheses begins.
    for kind, token in language.lex(text):
        at, start = start, start + len(token)
        if kind in (SPACE, COMMENT, INNER_NEWLINE):
            continue
        if kind == NEWLINE:
            broken = bool(nodes) and nodes[-1].mark != "\\"
            if nodes and not broken:
                nodes.pop()
            continue
        may_break = not bracket or language.breaks_in_brackets or bracket == "{" and not is_indented
        if broken and may_break and _breaks(nodes[-1], kind, token):
            nodes.append(Term(OPERATOR, ";", at, (), ";"))
        broken = False
        if kind == STRING and nodes and _is_prose(nodes[-1], token, at):
            nodes.append(Term(OPERATOR, ";", at, (), ";"))
        elif kind == STRING:
            nodes.append(_string(token, at, language))
        elif kind != OPERATOR:
            if is_indented and not bracket and (not nodes or nodes[-1].mark == ";"):
                in_header = token in language.block_words
            nodes.append(Term(kind, token, at, (), token))
            condition = (nodes, len(nodes)) if token in language.bare_headers else condition
        elif token in _OPEN:
            if token == "{" and condition and condition[0] is nodes:
                nodes[condition[1] :], condition = [Term(GROUP, "(", at, nodes[condition[1] :], "(")], None
            if len(stack) == _DEEPEST:
                flattened += 1
                continue
            inside: list[Term] = []
            nodes.append(Term(GROUP, token, at, inside, token))
            stack.append((nodes, bracket))
            nodes, bracket = inside, token
        elif token in _CLOSE:
            if flattened:
                flattened -= 1
            elif stack:
                nodes, bracket = stack.pop()
            else:
                nodes.append(Term(OPERATOR, ";", at, (), ";"))
        elif token == "=" and language.has_markup and _is_attribute(nodes):
            nodes[-1:] = Term(OPERATOR, ",", at, (), ","), nodes[-1], Term(kind, token, at, (), token)
        elif token == ">" and (count := _type_arguments(nodes)):
            del nodes[-count:]
        elif token == ":" and nodes and nodes[-1].mark == "?":  # An optional member.
            nodes[-1] = Term(kind, token, at, (), token)
        elif token in ("/>", ">") and nodes and nodes[-1].kind == STRING:
            nodes.append(Term(OPERATOR, ",", at, (), ","))
        elif token == ":" and in_header and not bracket:
            nodes.append(Term(OPERATOR, ";", at, (), ";"))
            in_header = False
        else:
            nodes.append(Term(kind, token, at, (), token))
    return top


def split(nodes: Sequence[Term], marks: Container[str]) -> list[tuple[str, list[Term]]]:
    """The runs between these operators, each with the operator before it."""
    run: list[Term] = []
    runs = [("", run)]
    for node in nodes:
        if node.mark in marks:
            run = []
            runs.append((node.mark, run))
        else:
            run.append(node)
    return runs


def is_keyword(item: Sequence[Term]) -> bool:
    """Whether it is `name=value` or `name: value`."""
    return len(item) > 1 and item[1].mark in ("=", ":")


def colon(item: Sequence[Term]) -> int | None:
    """The index of the colon after a key or before a type. That of a conditional or a lambda is none."""
    for index, node in enumerate(item[:8]):
        if node.mark in (":", "?", "lambda"):
            return index if node.mark == ":" else None
    return None


def items(nodes: Sequence[Term]) -> list[list[Term]]:
    return [run for _, run in split(nodes, (",",)) if run]
