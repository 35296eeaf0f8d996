"""A simulated person who types known text and takes the suggestions that match it.

Its habits are assumptions, not measurements. They do not depend on the gates or on the model's scores.
"""

import math
import os
import random
import re
from dataclasses import dataclass

from stenocode.server.client import Editor, Tab

_DEBOUNCE_S = 0.2  # Neovim asks for a suggestion after this long without a key.
_GAP_S = {"in word": 0.15, "between": 0.28, "line start": 1.0}  # Medians. About 50 words a minute between thoughts.
_GAP_SPREAD = 0.6  # Of the logarithm.
_READING_S = 0.3
_TYPO_RATE = 0.02
_PARTIAL_RATE = 0.3
_LEAST_PARTIAL_CHARS = 4
_KEY = re.compile(r"\n[ \t]*|.", re.DOTALL)  # The editor indents a new line by itself.


@dataclass(frozen=True)
class Passage:
    name: str
    above: str
    text: str


def _kind_of_gap(written: str, key: str) -> str:
    if not written.rpartition("\n")[2].strip():
        return "line start"
    return "in word" if re.fullmatch(r"\w\w", written[-1:] + key) else "between"


def _usable(suggestion: str, wanted: str) -> int:
    """How much of a suggestion is right, in whole words."""
    right = len(os.path.commonprefix([suggestion, wanted]))
    if right == len(suggestion):
        return right
    return max((word.end() for word in re.finditer(r"\w+", suggestion) if word.end() <= right), default=0)


class Typist:
    def __init__(self, name: str) -> None:
        self.name = name
        habits = random.Random(name)
        self._tempo = habits.lognormvariate(0, 0.2)
        self._attention = habits.uniform(0.6, 0.95)  # The chance of looking at a suggestion.
        self._worthwhile_chars = habits.uniform(1.5, 4)  # Shorter ones are often quicker to type than to take.
        self._escape_rate = habits.uniform(0.02, 0.2)

    def _react(self, tab: Tab, suggestion: str, wanted: str, chance: float) -> int:
        """Take, dismiss or ignore a suggestion that has been read. Returns the characters taken."""
        usable = _usable(suggestion, wanted)
        if usable == len(suggestion):
            if chance < 1 - math.exp(-usable / self._worthwhile_chars):
                tab.accept()
                return usable
        elif usable >= _LEAST_PARTIAL_CHARS:
            if chance < _PARTIAL_RATE:
                tab.accept(characters=usable)
                return usable
        elif chance < self._escape_rate:
            tab.dismiss()
        return 0

    def type(self, editor: Editor, tab: Tab, passage: Passage) -> None:
        done = 0
        while match := _KEY.match(passage.text, done):
            # Seeded by the place, so that under different gates the typist has the same luck at the same place.
            luck = random.Random(f"{self.name}:{passage.name}:{done}")
            gap = (
                _GAP_S[_kind_of_gap(passage.text[:done], match[0])] * self._tempo * luck.lognormvariate(0, _GAP_SPREAD)
            )
            looks, chance, slips = luck.random() < self._attention, luck.random(), luck.random() < _TYPO_RATE
            editor.advance(min(gap, _DEBOUNCE_S))
            suggestion = tab.suggest() if gap > _DEBOUNCE_S else None
            editor.advance(max(gap - _DEBOUNCE_S, 0))
            if suggestion and looks:
                editor.advance(_READING_S)
                if taken := self._react(tab, suggestion, passage.text[done:], chance):
                    done += taken
                    continue
            if slips:
                tab.type(luck.choice("etaoinsr"))
                editor.advance(_DEBOUNCE_S)
                tab.backspace(1)
                editor.advance(_GAP_S["in word"])
            tab.type(match[0])
            done = match.end()
