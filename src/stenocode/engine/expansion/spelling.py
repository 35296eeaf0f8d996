"""Words that no count has, as the backbone spells them from the typed letters: `asstr` may be `as_string`."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from stenocode.engine import channel, shortening
from stenocode.engine.backbone.prompt import Prompt
from stenocode.engine.backbone.tree import Node
from stenocode.engine.channel import Mode
from stenocode.engine.expansion.word_beam import best
from stenocode.engine.readings import Found
from stenocode.languages import Language

_PIECES, _LEAST_CHANCE = 10, 1e-4  # Tried after each start of a word.
_STARTS = 3
_WORDS = 3
_KEY_PRIOR = -1.2  # What a typed letter that is still to be matched is likely to cost.
_MARGIN = 3.0


class _Start(NamedTuple):
    score: float
    text: str
    used: int  # Typed letters.
    path: list[int]


class Speller:
    def __init__(self, prompt: Prompt, language: Language, mode: Mode, passes: int) -> None:
        """All its words together may take that many `passes` of the backbone."""
        self._prompt, self._language, self._mode, self._passes = prompt, language, mode, passes
        self._separators = dict(zip("_.", prompt.backbone.encode_after_word("_."), strict=True))
        if not language.has_dots_in_words:
            del self._separators["."]

    def words(self, before: str, typed: str, bar: float, may_run: bool) -> Found:
        """Those whose log probability, with that of the keys, comes near `bar`. Words of one piece take no pass."""
        lead, keys, tree = " " * before.endswith(" "), channel.flat(typed), self._prompt.tree
        starts, scores = [_Start(0, lead, 0, self._prompt.paths([before.removesuffix(lead)])[0])], dict[str, float]()
        while True:
            longer = [each for start in starts for each in self._longer(start, keys)]
            for each in longer:
                if each.used == len(keys) and shortening.matcher(typed).match(f"\n{each.text.lstrip()}"):
                    scores[each.text.lstrip()] = each.score
            least = max([bar, *scores.values()]) - _MARGIN
            hopeful = {each.text: each for each in sorted(longer) if each.used < len(keys) and each.score > least}
            starts = sorted(hopeful.values())[-_STARTS:]
            if not (starts and may_run and self._passes):
                break
            self._passes -= 1
            tails = [[], *self._separators.values()]
            tree.grow([start.path + tail for start in starts for tail in tails], 3 * _STARTS)
        ranked = [word for word in sorted(scores, key=lambda word: -scores[word]) if scores[word] > bar - _MARGIN]
        fitting = [word for word in ranked if word != typed and self._language.word.fullmatch(word)]
        return {word: channel.fit(typed, keys, word, self._mode) for word in fitting[:_WORDS]}

    def _longer(self, start: _Start, keys: str) -> Iterator[_Start]:
        """By one piece that starts with the next typed letter, perhaps after a separator."""
        for separator, pieces in {"": [], **(self._separators if start.used else {})}.items():
            if len(nodes := self._prompt.tree.walk(path := start.path + pieces)) <= len(path):
                continue
            for piece in self._likely(nodes[-1], "" if start.used else start.text, keys[start.used]):
                text = (start.text + separator if start.used else "") + self._prompt.backbone.pieces[piece]
                word = text.lstrip()
                for used in range(start.used + 1, len(keys) + 1):
                    if not channel.is_within(keys[start.used : used], self._prompt.backbone.pieces[piece].lower()):
                        break
                    chance = channel.fit(word[0], keys[:used], word, self._mode)[0] + _KEY_PRIOR * (len(keys) - used)
                    yield _Start(nodes[-1].step(piece) + chance, text, used, [*path, piece])

    def _likely(self, node: Node, lead: str, letter: str) -> list[int]:
        backbone = self._prompt.backbone
        pieces = np.concatenate([backbone.starting_with(lead + case) for case in (letter, letter.upper())])
        likely = pieces[best(node.next[pieces], _PIECES)].tolist() if len(pieces) else []
        return [each for each in likely if node.next[each] >= _LEAST_CHANCE and backbone.pieces[each].strip().isalnum()]
