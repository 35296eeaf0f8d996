"""The backbone's look at a draft: it scores the readings, hints at other words, and spells some of its own."""

import numpy as np

from stenocode.engine.arrays import Floats
from stenocode.engine.backbone.prompt import Backbone, Prompt
from stenocode.engine.channel import Mode, flat
from stenocode.engine.expansion import caution, patches
from stenocode.engine.expansion.lines import Lines, Reading
from stenocode.engine.expansion.spelling import Speller
from stenocode.engine.expansion.typed_line import TypedLine
from stenocode.engine.expansion.word_beam import Choice, WordBeam
from stenocode.engine.knowledge import NOTHING
from stenocode.engine.ranking.features import Columns, Features
from stenocode.engine.ranking.ranker import LEADER_ODDS, Ranker
from stenocode.engine.reader import Cursor

_BUDGETS = 14, 12  # Pieces that the backbone scores beyond the best reading, in its first and its last pass.
_SPELLING_PASSES = 3
_NEGLIGIBLE = 2e-3  # Of the best reading's chance.
_SETTLED = 0.98  # The word ranker's chance from which the backbone is not asked about a word,
_MAY_BE_UNKNOWN = 0.04  # and its chance of an unknown word from which spelling one may take passes.
_DRAFT_WEIGHT, _BACKBONE_WEIGHT = 0.7, 0.6
_WORTH_A_PASS = 2.0  # How far below the best score a reading's hope may be.
_AFTER_LAST = 4  # Typed pieces that the backbone reads past the last one in doubt.
_SEARCHED = 3


class SecondLook:
    def __init__(
        self, cursor: Cursor, line: TypedLine, beam: WordBeam, lines: Lines, mode: Mode, drafter: Ranker
    ) -> None:
        self._cursor, self._line, self._beam, self._lines = cursor, line, beam, lines
        self._mode, self._drafter = mode, drafter
        self._fits: dict[int, float] = {}  # By the index of a reading.
        self._sizes: dict[int, int] = {}

    def run(self, backbone: Backbone, readings: list[Reading], features: Features) -> tuple[list[Reading], Features]:
        """All the readings, and the features of those that the backbone has scored, which come first."""
        self._readings, self._features, drafted = list(readings), features, len(readings)
        self._chances = chances = self._drafter.probabilities(features)
        worth = chances * [caution.favour(each, self._beam.slots, self._mode) for each in readings]
        order = [at for at in np.argsort(-worth).tolist() if worth[at] >= _NEGLIGIBLE * worth.max()]
        self._leader, unsure = order[0], self._unsure(order)
        self._start, self._stop = self._doubted_pieces(order, unsure)
        self._prompt = Prompt(backbone, self._cursor, "".join(readings[self._leader].pieces[: self._start]))
        self._score(order, _BUDGETS[0])
        if self._fits:
            bar = max(self._joined(self._fits).values()) - _WORTH_A_PASS
            hopes = self._joined(self._widen(unsure))
            if hopeful := [at for at in sorted(hopes, key=lambda at: -hopes[at]) if hopes[at] > bar]:
                self._score([self._leader, *hopeful], _BUDGETS[1])
        rest = [each for at, each in enumerate(self._readings) if at not in self._fits]
        return [*map(self._readings.__getitem__, self._fits), *rest], self._described(drafted)

    def _unsure(self, order: list[int]) -> list[int]:
        """The numbers of the slots that are in doubt, the worst first."""
        slots, choices = self._beam.slots, [self._readings[at].choice for at in order]
        found = [n for n, slot in enumerate(slots) if slot.chances.max() < _SETTLED or len({c[n] for c in choices}) > 1]
        return sorted(found, key=lambda number: -slots[number].none)

    def _doubted_pieces(self, order: list[int], unsure: list[int]) -> tuple[int, int]:
        """The stretch of the line that the backbone is to score."""
        line, rivals = self._line, [self._readings[at].pieces for at in order]
        differing = [at for at, each in enumerate(zip(*rivals, strict=True)) if len(set(each)) > 1]
        places = [*differing, *(line.piece_of[self._beam.slots[n].position] for n in unsure)] or [line.end - 1]
        return min(*places, line.end - 1), min(max(places) + 1 + _AFTER_LAST, line.end)

    def _score(self, order: list[int], budget: int) -> None:
        settled = self._readings[self._leader].pieces[: self._start]
        order = [at for at in order if self._readings[at].pieces[: self._start] == settled]
        paths = self._prompt.paths(["".join(self._readings[at].pieces[: self._stop]) for at in order])
        self._sizes |= dict(zip(order, map(len, paths), strict=True))
        ends = [patches.END] * (self._stop == self._line.end and not self._line.goes_on)
        found = patches.score(self._prompt.tree, [path + ends for path in paths], budget)
        self._fits |= {at: fit for at, fit in zip(order, found, strict=True) if fit is not None}

    def _joined(self, fits: dict[int, float]) -> dict[int, float]:
        drafts = np.log(self._chances + 1e-9)
        return {at: _DRAFT_WEIGHT * float(drafts[at]) + _BACKBONE_WEIGHT * fit for at, fit in fits.items()}

    def _widen(self, unsure: list[int]) -> dict[int, float]:
        """Add the readings that the backbone points to. Returns the fit that each unscored one may hope for."""
        leader, gains = self._readings[self._leader], dict[int, Floats]()
        speller = Speller(self._prompt, self._cursor.language, self._mode, _SPELLING_PASSES)
        spelled: dict[Choice, float] = {}  # With its chance against the leader's.
        for number in unsure:
            slot, index = self._beam.slots[number], leader.choice[number]
            piece, (typed, *_), word = self._line.piece_of[slot.position], slot.words, slot.words[index]
            before = "".join(leader.pieces[:piece]) + leader.pieces[piece].partition(word)[0]
            if self._mode.shortens_any_word and flat(typed):
                bar = float(self._glimpses(before, [word])[0]) + slot.found[word][0]
                for own, fit in speller.words(before, typed, bar, slot.none >= _MAY_BE_UNKNOWN).items():
                    if own not in slot.found:
                        added = self._beam.add(number, own, fit)
                        choice = *leader.choice[:number], added, *leader.choice[number + 1 :]
                        spelled[choice] = float(slot.chances[added] / (slot.chances[index] + 1e-3))
            gains[number] = (glimpses := self._glimpses(before, slot.words)) - glimpses[index]
        if gains:
            searched = self._beam.search({number: _BACKBONE_WEIGHT * each for number, each in gains.items()})
            self._add([*searched[:_SEARCHED], *spelled], spelled)
        return {
            at: self._fits[self._leader] + sum(float(gain[each.choice[number]]) for number, gain in gains.items())
            for at, each in enumerate(self._readings)
            if at not in self._fits
        }

    def _glimpses(self, before: str, words: list[str]) -> Floats:
        paths = self._prompt.paths([before + word for word in words])
        return np.array(list(map(self._prompt.tree.glimpse, paths)), np.float32)

    def _add(self, choices: list[Choice], spelled: dict[Choice, float]) -> None:
        """Each ends and is spaced as the leader is, if it can be."""
        known, leader = {each.choice for each in self._readings}, self._readings[self._leader]
        if fresh := [choice for choice in dict.fromkeys(choices) if choice not in known]:
            readings, features = self._lines.like(leader, fresh)
            if readings:
                self._readings, self._features = self._readings + readings, self._features.extended(features)
                # The draft's ranker has never met a spelled word.
                rated, top = self._drafter.probabilities(self._features), self._chances[self._leader]
                odds = rated[-len(readings) :] / rated[self._leader]
                floors = [spelled.get(each.choice, 0) for each in readings]
                self._chances = np.append(self._chances, top * np.minimum(np.maximum(odds, floors), 1))

    def _described(self, drafted: int) -> Features:
        if not self._fits:
            return NOTHING.features
        rows, fits = list(self._fits), np.array(list(self._fits.values()))
        scores = np.array(list(self._joined(self._fits).values()))
        columns: Columns = {
            "rough": scores - scores.max() + LEADER_ODDS,
            "draft": np.log(self._chances[rows] + 1e-9),
            "fit_gap": fits - fits.max(),
            "fit": fits,
            "fit_per_piece": fits / max(self._sizes[self._leader], 1),
            "pieces": [self._sizes[at] for at in rows],
            "hinted": np.array(rows) >= drafted,
            self._features.names: self._features.values[rows],
        }
        return Features.of(len(rows), columns)
