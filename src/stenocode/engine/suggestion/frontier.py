"""The backbone's view of the next unit. Its pieces may end inside a unit, or run on past it."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stenocode.engine import channel
from stenocode.engine.backbone.prompt import Prompt, word_end
from stenocode.engine.backbone.tree import Node
from stenocode.engine.suggestion import units
from stenocode.engine.suggestion.units import SPACES, Spot

_PASSES, _WIDTH, _DRAFT_PIECES = 4, 3, 6
_PIECES, _LEAST_CHANCE = 12, 0.003  # Tried after each node.
_WORTH_A_PASS, _WORTH_A_PLACE = math.log(0.25), math.log(0.04)  # Against the best unit or start of one.
_UNMATCHED_KEY = math.log(0.1)
_UNSCORED_PIECE = -1.0
_LAST_RUN = re.compile(r"\s+|[^\w\s]+ ?|_+ ?|\w+ ?")  # In a text that is read backwards. No piece spans two.


class _Start(NamedTuple):
    """Of a unit that may go on."""

    hope: float
    log_probability: float
    text: str
    path: list[int]


class Frontier:
    def __init__(self, prompt: Prompt, spot: Spot, guess: str) -> None:
        """`guess` is how the line may go on. It saves passes, and changes no score."""
        self._prompt, self._spot, self._language = prompt, spot, spot.cursor.language
        self._unit, self._is_letter = units.pattern(self._language).match, units.letter(self._language).match
        self._chances: dict[str, float] = {}
        self._starts: list[_Start] = []
        self._known = (spot.spaces or "") if spot.is_loose else spot.typed
        token = self._known.lstrip(SPACES)
        self._path = prompt.typed(spot.stem + self._known.removesuffix(token), token)
        self._guess = [prompt.paths([spot.stem + guess])[0][: len(self._path) + 5]] if guess else []
        self.mass = -math.inf  # The log probability of all that agrees with what is known of the unit.

    def search(self, drafts: dict[str, float]) -> dict[str, tuple[float, bool]]:
        """Each unit's log probability, and whether all its pieces were scored. `drafts` come likeliest first."""
        tree, paths = self._prompt.tree, self._prompt.paths([self._spot.stem + unit for unit in drafts])
        if tree.grow([self._path[:-1]], 0, self._guess) == [None]:
            return {}
        self._open()
        waiting = dict(zip(drafts, paths, strict=True))
        for _ in range(_PASSES):
            bar = max([*(start.hope for start in self._starts), *map(self._worth, self._chances)], default=-math.inf)
            starts = sorted((each for each in self._starts if each.hope > bar + _WORTH_A_PLACE), reverse=True)[:_WIDTH]
            # A word that the others favour may be one that the backbone finds unlikely.
            hopes = {
                unit: 0.6 * (tree.glimpse(path) - bar) + math.log(drafts[unit])
                for unit, path in waiting.items()
                if self._is_letter(unit[-1]) and len(tree.walk(path)) <= len(path)
            }
            hopeful = [unit for unit, hope in hopes.items() if hope > _WORTH_A_PLACE][:_WIDTH]
            if max([*(start.hope - bar for start in starts), *hopes.values(), -math.inf]) < _WORTH_A_PASS:
                break
            grown = [*(start.path for start in starts), *(waiting.pop(unit) for unit in hopeful)]
            nodes = tree.grow(grown, _WIDTH + _DRAFT_PIECES, self._guess)
            for start, node in zip(starts, nodes, strict=False):
                self._starts.remove(start)
                if node:
                    self._branch(node, start.path, start.text, "")
        return self._found(dict(zip(drafts, paths, strict=True)))

    def _open(self) -> None:
        """The typed text may end in the middle of a piece."""
        tree, path, known = self._prompt.tree, self._path, self._known
        run = _LAST_RUN.match(f"\n{self._spot.stem}{known}"[:-40:-1])
        ends_word = not known and self._is_letter(self._spot.stem[-1:])
        masses = [tree.glimpse(path)]
        self._add(masses[0], known, path)
        for before, owed, pieces in self._prompt.openings(path, run[0] if run and not ends_word else "")[1:]:
            node, longer = tree.walk(before)[-1], pieces[pieces != path[-1]]
            masses.append(node.log_probability + math.log(float(node.next[longer].sum()) + 1e-30))
            if masses[-1] > max(masses) - 8:
                self._branch(node, before, known, owed)
        self.mass = float(np.logaddexp.reduce(masses))

    def _branch(self, node: Node, path: list[int], text: str, owed: str) -> None:
        """`text` is the unit so far, and each piece starts with `owed`, which is in it or before it."""
        is_in_word = bool(text.strip(SPACES) and self._is_letter(text[-1]))
        if is_in_word and not owed:
            self._finish(text, node.log_probability + word_end(node, self._language))
        for piece in self._likely(node, text, owed):
            added = self._prompt.backbone.pieces[piece][len(owed) :]
            if added and (owed or not is_in_word or self._is_letter(added)):
                self._add(node.step(piece), text + added, [*path, piece])

    def _likely(self, node: Node, text: str, owed: str) -> list[int]:
        backbone, spot = self._prompt.backbone, self._spot
        if spot.is_loose and not text.strip(SPACES):
            key, leads = channel.flat(spot.token)[0], [""] if spot.spaces is not None else ["", " "]
            firsts = dict.fromkeys([spot.token[0], key, key.upper(), "_"])
            pieces = np.concatenate([backbone.starting_with(owed + lead + each) for lead in leads for each in firsts])
        elif owed:
            pieces = backbone.starting_with(owed)
        else:
            pieces = (node.next >= _LEAST_CHANCE).nonzero()[0]
        chances = node.next[pieces]
        likely = (chances >= _LEAST_CHANCE * chances.max(initial=0)).nonzero()[0]
        return list(pieces[likely[np.argsort(-chances[likely], kind="stable")[:_PIECES]]].tolist())

    def _add(self, log_probability: float, text: str, path: list[int]) -> None:
        found, token = self._unit(text), text.lstrip(SPACES)
        if found and (found.end() < len(text) or not self._is_letter(text[-1])):
            self._finish(found[0], log_probability)
        elif not token and self._spot.spaces in (None, text):
            self._starts.append(_Start(log_probability, log_probability, text, path))
        elif found and (keys := self._keys(text, token)) is not None:
            self._starts.append(_Start(log_probability + keys, log_probability, text, path))

    def _keys(self, text: str, token: str) -> float | None:
        """What the typed keys may yet cost a word that starts so."""
        spot = self._spot
        if spot.allows(text):
            return spot.chance_of_keys(token)
        if not spot.is_loose or spot.spaces not in (None, text[: len(text) - len(token)]):
            return None
        keys, letters = channel.flat(spot.token), channel.flat(token)
        used = next(size for size in range(len(keys), -1, -1) if channel.is_within(keys[:size], letters))
        if letters[:1] not in ("", keys[0]):
            return None
        is_start = keys.startswith(letters)
        return -1.0 if is_start else channel.begun(keys[:used], token) + _UNMATCHED_KEY * (len(keys) - used) / 2

    def _finish(self, text: str, log_probability: float) -> None:
        if (unit := self._prompt.restore(text)) and self._spot.allows(unit):
            self._chances[unit] = float(np.logaddexp(self._chances.get(unit, -math.inf), log_probability))

    def _worth(self, unit: str) -> float:
        return self._chances[unit] + self._spot.chance_of_keys(unit.lstrip(SPACES))

    def _found(self, drafts: dict[str, Sequence[int]]) -> dict[str, tuple[float, bool]]:
        found, tree = {unit: (chance, True) for unit, chance in self._chances.items()}, self._prompt.tree
        for start in self._starts:
            if start.text.strip() and (unit := self._prompt.restore(start.text)) and self._spot.allows(unit):
                found[unit] = max(found.get(unit, (-math.inf, False)), (start.log_probability - 0.3, False))
        for unit, path in drafts.items():
            nodes, is_word = tree.walk(path), bool(self._is_letter(unit[-1]))
            if len(nodes) > len(path):
                own = nodes[-1].log_probability + (word_end(nodes[-1], self._language) if is_word else 0), True
            else:
                unscored = len(path) - len(nodes)
                own = tree.glimpse(path) + _UNSCORED_PIECE * unscored, not (unscored or is_word)
            found[unit] = max(found.get(unit, own), own)
        return found
