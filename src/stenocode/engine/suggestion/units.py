"""A line goes on in units: a word, an operator, another sign or the line's end, each with the spaces before it."""

import re
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

from stenocode.engine import channel, shortening
from stenocode.engine.counts.symbols import END_OF_LINE, symbols
from stenocode.engine.reader import Cursor
from stenocode.languages import Language, fields
from stenocode.languages.tokens import COMMENT, STRING

END = "\n"
SPACES = " \t"
_OPERATOR = r"[-+*/%<>=!&|^~?:]"
_LONGEST_LOOSE = 60


@cache
def letter(language: Language) -> re.Pattern[str]:
    return re.compile(rf"[\w{''.join(each for each in '.$' if language.word.fullmatch(f'a{each}b'))}]")


@cache
def pattern(language: Language) -> re.Pattern[str]:
    """The first group is the unit's token."""
    return re.compile(rf"[ \t]*+({letter(language).pattern}+|{_OPERATOR}+|[^\0\r\ufffd])")


@cache
def _unfinished(language: Language) -> re.Pattern[str]:
    """In a line that is read backwards."""
    return re.compile(rf"(?:{letter(language).pattern}+|{_OPERATOR}+)?[ \t]*")


def split(line: str, language: Language) -> tuple[str, str]:
    """The whole units, and what may be only the start of one."""
    found = _unfinished(language).match(line[::-1])
    at = len(line) - (found.end() if found else 0)
    return line[:at], line[at:]


@lru_cache(1 << 12)
def opens_comment(token: str, language: Language) -> bool:
    return language.lex(f"{token} x")[0][0] == COMMENT


@lru_cache(1 << 12)
def symbol(token: str, language: Language) -> str:
    """As the counts know it."""
    if token == END or opens_comment(token, language):
        return END_OF_LINE
    found = symbols(language.lex(token), "")
    return found[0] if len(found) == 1 else f" {token}"


@dataclass(frozen=True)
class Spot:
    """Where a unit starts. `stem` is all that is between the cursor's lines above and there."""

    cursor: Cursor
    stem: str
    typed: str = ""  # Of the unit.
    is_loose: bool = False  # What is typed is shorthand for a word, perhaps without the space before it.
    is_indented: bool = True  # At the start of a line, what is typed is all of its indentation.

    @cached_property
    def _lexed(self) -> tuple[int, list[str]]:
        language, lead = self.cursor.language, self.cursor.unsettled
        tokens = fields.entered(language.lex(f"{lead}{self.stem} x"), language)  # An open string swallows the name.
        kind = tokens[-1][0]
        own = symbols(tokens if kind == STRING else tokens[:-1])[len(symbols(language.lex(lead))) :]
        return kind * (kind in (STRING, COMMENT)), own

    @property
    def inside(self) -> int:
        """The kind of the string or comment, or 0 in code."""
        return self._lexed[0]

    @property
    def symbols(self) -> list[str]:
        return self._lexed[1]

    @cached_property
    def token(self) -> str:
        return self.typed.lstrip(SPACES)

    @property
    def starts_line(self) -> bool:
        return not self.stem or self.stem.endswith(END)

    @cached_property
    def spaces(self) -> str | None:
        """Those before the unit, if the typist has settled them."""
        typed = self.typed[: len(self.typed) - len(self.token)]
        is_settled = typed or (self.starts_line and self.is_indented) or (self.token and not self.is_loose)
        return typed if is_settled else None

    @property
    def can_be_loose(self) -> bool:
        is_name = len(self.token) <= _LONGEST_LOOSE and self.cursor.language.word.fullmatch(self.token)
        return bool(is_name and channel.flat(self.token) and not self.inside)

    def fits(self, token: str) -> bool:
        if self.is_loose:
            return shortening.matcher(self.token).match(f"\n{token}") is not None
        if not self.inside and not self.stem and opens_comment(token, self.cursor.language):
            return False
        return token.startswith(self.token) and not (token == END and self.spaces is not None)

    def allows(self, unit: str) -> bool:
        if not (token := unit.lstrip(SPACES)):
            return False
        if self.spaces is None and token == unit:  # It must not run into the unit before it.
            joined = pattern(self.cursor.language).match(self.stem[-1:] + token[:1])
            return (joined is None or len(joined[1]) < 2) and self.fits(token)
        return self.spaces in (None, unit[: len(unit) - len(token)]) and self.fits(token) and token != END

    def chance_of_keys(self, token: str) -> float:
        return channel.begun(self.token, token) if self.is_loose else 0
