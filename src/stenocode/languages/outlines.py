"""A notation for runs of symbols, in which each language says what cannot parse.

An outline has one character for each symbol of a line, and all names look alike in it. A pattern is a regular
expression over outlines, made of keywords, 'signs' in quotes, and CLASSES in capitals. Besides a language's own
classes there are NAME, KEYWORD, STRING, NUMBER, SIGN (one that no pattern spells), and:

    TOP    the start of a statement outside all brackets
    GAP    code on the lines above, which is not seen
    END    the end of the line
    MORE   the end of what is seen of something that must go on

Each level of brackets is searched by itself, with the brackets inside it shrunk to '()', '[]' and '{}'. The symbol
before a level's bracket stands before a slash, which only a slash matches. So `if (a[i] &&` has these levels:

    TOP if '()' MORE
    if / '(' NAME '[]' '&&' END
    NAME / '[' NAME ']'
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

_PART = re.compile(r"'([^']+)'|(\w+)|(\[\^?|\(\?<?[=!]|\S)")
_SYNTAX = {"(": "(?:", "/": r"\n", "[^": r"[^\n", "(?!": r"(?!\n|"}  # The slash is a line feed.
_SHARED = {"OPENER": "( [ {", "CLOSER": ") ] }", "GROUP": "() [] {}", "LAST": "END MORE"}


@dataclass(frozen=True, kw_only=True)
class Grammar:
    soft_keywords: str = ""  # Names, except where a rewrite says otherwise.
    classes: Mapping[str, str] = field(default_factory=dict)  # Their members need no quotes.
    carried: str = ""  # The signs that, at the end of the line above, tell what may come next.
    continuation: str | None = None  # Where a line break ends a statement: the sign that keeps it open.
    rewrites: Mapping[str, str] = field(default_factory=dict)
    """Patterns, each with the symbol that replaces it. They see the whole line, with its brackets as they are."""
    unchecked: str = "(?!)"  # Lines with this pattern, after the rewrites, have only their brackets checked.
    impossible: str = "(?!)"  # One pattern on each line, and comments.
    impossible_across: str = "(?!)"  # The same, for patterns that see the whole line, as rewrites do.


class Alphabet:
    """The characters that stand for one language's symbols."""

    def __init__(self, grammar: Grammar, keywords: Iterable[str]) -> None:
        self._classes = {
            "NAME": f"WORD {grammar.soft_keywords}",
            "KEYWORD": " ".join(sorted(keywords)),
            **_SHARED,
            **grammar.classes,
        }
        self.characters: dict[str, str] = {}
        self.spell(" ".join(self._classes))

    def spell(self, symbols: str) -> str:
        """The characters of symbols and of the members of classes, which spaces separate."""
        known = self.characters
        return "".join(
            self.spell(self._classes[symbol])
            if symbol in self._classes
            else known.setdefault(symbol, chr(ord("!") + len(known)))
            for symbol in symbols.split()
        )

    def compile(self, patterns: str) -> re.Pattern[str]:
        lines = (line.strip() for line in patterns.splitlines())
        return re.compile("|".join(self._translate(line) for line in lines if line and not line.startswith("#")))

    def _translate(self, pattern: str) -> str:
        parts, is_in_set = [], False
        for sign, word, syntax in _PART.findall(pattern):
            if syntax:
                is_in_set = syntax[0] == "[" or (is_in_set and syntax != "]")
                parts.append(_SYNTAX.get(syntax, syntax))
            else:
                members = re.escape(self.spell(sign or word))
                parts.append(members if is_in_set else f"[{members}]")
        return "".join(parts)
