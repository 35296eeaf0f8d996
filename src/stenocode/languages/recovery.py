"""Reading code that is being typed, so that a bracket or string left open costs no more than its own statement."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from stenocode.languages.definition import Language
from stenocode.languages.tokens import COMMENT, NEWLINE, OPERATOR, SPACE, STRING, WORD, Token

_OPENER_OF = {")": "(", "]": "[", "}": "{"}
_BRACKETS = frozenset("()[]{}")
_DEEPEST = 200  # Of deeper brackets only the innermost are remembered.
_MOST_CHARS = 500_000  # In a longer file, strings are taken as they are.
_MOST_MENDED = 3
_BEFORE_A_STRING = re.compile(r"(?:[=(,\[:+]|<-|\breturn)\s*+\w{0,2}([\"'`])\1*\Z")
_AFTER_A_STRING = frozenset(" \t\n)]},;:.%+>[#/")
# What is assigned to in `a, b[0] =`, `{ a } =` and `a: B<C> =`.
_TARGETS = r"(?:[\w.$]++(?:\[[^\]\n]*+\])?(?:, )?|[\[{][\w$, .:]*+[\]}])++(?:: [^=\n]++| )(?:<-|[-+:]?=) "
_INDENT = re.compile(r"[ \t]*")


def _width(indent: str) -> int:
    return len(indent.expandtabs())


class Nesting(NamedTuple):
    """The brackets that are open after some lines."""

    brackets: str = ""  # Outermost first.
    indents: tuple[int, ...] = ()  # Of each one's statement.
    may_end: bool = True  # Whether a statement could stop at the last token.

    def before(self, line: list[Token], language: Language) -> "Nesting":
        """Without the brackets of an earlier statement, if the line starts another. Only blocks outlast theirs."""
        kept = len(self.brackets.rstrip(_in_statements(language)))
        if kept == len(self.brackets):
            return self
        indent, (kind, word) = _start(line)
        if kind == WORD and indent <= self.indents[-1] and (self.may_end or word in language.keywords):
            return Nesting(self.brackets[:kept], self.indents[:kept])
        return self

    def after(self, line: list[Token], language: Language) -> "Nesting":
        """A closer also ends the brackets that were left open inside its own. A stray one ends none."""
        last = next((token for token in reversed(line) if token[0] not in (SPACE, NEWLINE, COMMENT)), None)
        if last is None:
            return self
        brackets, indents, _ = self.before(line, language)
        if signs := [text for kind, text in line if kind == OPERATOR and text in _BRACKETS]:
            own = indents[-1] if brackets and brackets[-1] in _in_statements(language) else _start(line)[0]
            for sign in signs:
                if sign not in _OPENER_OF:
                    brackets, indents = brackets[-_DEEPEST:] + sign, (*indents[-_DEEPEST:], own)
                elif (kept := brackets.rfind(_OPENER_OF[sign])) >= 0:
                    brackets, indents = brackets[:kept], indents[:kept]
        return Nesting(brackets, indents, last[0] != OPERATOR or last[1] in ")]};")


def _in_statements(language: Language) -> str:
    return "([{" if language.block_words else "(["


def _start(tokens: list[Token]) -> tuple[int, Token]:
    """The first token of code, after the indentation of its line."""
    indent = 0
    for token in tokens:
        if token[0] not in (SPACE, NEWLINE, COMMENT):
            return indent, token
        indent = 0 if token[0] == NEWLINE else indent or _width(token[1]) * (token[0] == SPACE)
    return indent, (SPACE, "")


@cache
def _statement(language: Language) -> re.Pattern[str]:
    keyword = f"(?:{'|'.join(sorted(language.keywords))})"
    return re.compile(
        rf"^([ \t]*+)(?:(?:{keyword} ){{0,4}}(?:[\w.$@]++(?:\(| ?(?:<-|:?=))|{_TARGETS})"
        rf"|(?:return|import) |{keyword}\b.*:$|\w.*[;{{]$)",
        re.MULTILINE,
    )


@lru_cache(4)
def _left_open(language: Language, above: str, line: str, below: str) -> int | None:
    """Where the string starts that lacks its quote. It takes the next one's opening quote, and so on to the end."""
    text, first, start = f"{above}{line}\n{below}\n", None, 0
    for kind, token in language.lex(text):
        end = start + len(token)
        if kind == STRING and "\n" in token:
            following = text[end : end + 1]
            holds_code = _BEFORE_A_STRING.search(token[-200:]) and _statement(language).search(token)
            if following in _AFTER_A_STRING and not holds_code:
                first = None
            elif first is None:
                first = start
            if not following or following.isalnum():  # No valid program has either.
                return first
        start = end
    return None


def without_open_string(language: Language, above: str, line: str, below: str) -> str:
    """`above` with an empty string for one that was left open, up to the next statement. All line ends are LF.

    Ask only when `line` starts inside a string, since this reads the whole file.
    """
    if len(above) + len(below) > _MOST_CHARS:
        return above
    for _ in range(_MOST_MENDED):
        start = _left_open(language, above, line if re.search("[\"'`]", line) else "", below)
        if start is None or start >= len(above):
            break
        indent = _INDENT.match(above, above.rfind("\n", 0, start) + 1)
        assert indent
        # Other quotes are made for several lines, so the line being typed is taken for more of their text.
        is_plain = above[start] in "\"'" and above[start + 1] not in ("\n", above[start])
        found = _statement(language).finditer(above + line * is_plain, above.index("\n", start) + 1)
        end = next((each.start() for each in found if _width(each[1]) <= _width(indent[0])), None)
        if end is None:
            break
        above = f'{above[:start]}""\n{above[end:]}'
    return above
