"""Whether one line can be part of a valid program. It is refused only for what its language lists as impossible."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache

from stenocode.languages.definition import Language
from stenocode.languages.outlines import Alphabet
from stenocode.languages.tokens import A_STRING, NUMBERS

_LITERALS = {A_STRING: "STRING"} | dict.fromkeys(NUMBERS, "NUMBER")
MOST_SYMBOLS = 400  # A longer line passes unchecked, since some patterns take quadratic time.


class _Checker:
    def __init__(self, language: Language) -> None:
        grammar = language.grammar
        alphabet = Alphabet(grammar, language.keywords)
        spell = alphabet.spell
        self._rewrites = [(alphabet.compile(old), spell(new)) for old, new in grammar.rewrites.items()]
        self._unchecked, self._impossible = alphabet.compile(grammar.unchecked), alphabet.compile(grammar.impossible)
        self._impossible_across = alphabet.compile(grammar.impossible_across)
        self._top, self._gap, self._end, self._more = map(spell, ("TOP", "GAP", "END", "MORE"))
        self._word, self._sign = spell("WORD"), spell("SIGN")
        self._brackets = re.compile(f"({alphabet.compile('[OPENER CLOSER]').pattern})")
        self._groups = dict(zip(spell("OPENER"), spell("GROUP"), strict=True))
        self._closed = dict(zip(spell("CLOSER"), spell("GROUP"), strict=True))
        self._continuation = grammar.continuation and " " + grammar.continuation
        self._carried = {" " + sign: spell("{}" if sign == "}" else sign) for sign in grammar.carried.split()}
        self._characters = {
            **{" " + sign: found for sign, found in alphabet.characters.items() if not sign[0].isalpha()},
            **{word: spell(word) for word in (*language.keywords, *grammar.soft_keywords.split())},
            **{symbol: spell(name) for symbol, name in _LITERALS.items()},
        }
        self.allows = lru_cache(1 << 13)(self._allows)

    def outline(self, line: Sequence[str], bracket: str, previous: str) -> str:
        known, word, sign = self._characters.get, self._word, self._sign
        seen = "".join([known(symbol) or (sign if symbol[:1] == " " else word) for symbol in line])
        above = self._gap + self._carried.get(previous, "")
        if bracket:
            above = self._gap + self._characters[" " + bracket] + ("" if previous == " " + bracket else above)
        elif previous != self._continuation if self._continuation else previous in ("", " ;"):
            above = self._top
        return above + seen + self._end

    def _levels(self, outline: str) -> str | None:
        """Each level of brackets by itself. None if a bracket closes one of another kind, or none."""
        level, *rest = self._brackets.split(outline)
        done, outer = [], []
        for bracket, after in zip(rest[::2], rest[1::2], strict=True):
            if bracket in self._groups:
                outer.append(level + self._groups[bracket])
                level = f"{level[-1]}\n{bracket}{after}"
                continue
            group = self._closed[bracket]
            if outer[-1][-1] != group if outer else level[0] == self._top:
                return None
            done.append(level + bracket)
            level = (outer.pop() if outer else self._gap + group) + after
        return "\n".join([*done, level, *[each + self._more for each in outer]])

    def _allows(self, outline: str) -> bool:
        for pattern, symbol in self._rewrites:
            outline = symbol.join(pattern.split(outline))
        if (levels := self._levels(outline)) is None:
            return False
        is_impossible = self._impossible.search(levels) or self._impossible_across.search(outline)
        return not is_impossible or bool(self._unchecked.search(outline))


_checker = cache(_Checker)


def can_parse(language: Language, line: Sequence[str], bracket: str, previous: str) -> bool:
    """False only if no valid program has this line, or none that people write.

    In `line` and `previous` a word is itself, and any other symbol starts with a space. `bracket` is the innermost
    one that the lines above leave open, and `previous` is their last symbol. Either may be empty.
    """
    checker = _checker(language)
    return not 0 < len(line) <= MOST_SYMBOLS or checker.allows(checker.outline(line, bracket, previous))
