"""Choosing a line's words: a beam search on the counts, which the word ranker corrects at each word."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from stenocode.engine.arrays import Floats
from stenocode.engine.channel import Fit, Mode
from stenocode.engine.counts.mixture import Evidence, Mixer, identify
from stenocode.engine.counts.symbols import Codes, Indices, encode
from stenocode.engine.counts.tables import ABSENT
from stenocode.engine.expansion.typed_line import TypedLine
from stenocode.engine.expansion.word_features import Contest, WordFeatures, spelling
from stenocode.engine.ranking.features import Features
from stenocode.engine.ranking.ranker import LEADER_ODDS, Ranker
from stenocode.engine.reader import Cursor
from stenocode.engine.readings import Finder, Found

Choice = tuple[int, ...]  # Per slot, the index of a word.
Scores = NDArray[np.floating]

_BEAM, _BEAM_DEPTH = 10, 8.0  # Readings so far, and how far below the best one may be.
_WIDE_BEAM, _MOST_WIDE_SLOTS = 120, 12
_WORDS, _MORE_PAIRS = 14, 12
_FOLLOWING = 4
_MOST_SLOTS = 120
# For a word that no count has, in place of its spelling:
_STANDARD_PRIOR, _MENTIONED_PRIOR, _ON_LINE_PRIOR, _SPELLED_PRIOR = -6.0, -5.0, -1.0, -7.0
_IN_SIGHT_PRIOR = 1.0
_FOREIGN_PRIOR = -2.0  # For a word that only the corpus knows.


@dataclass
class Slot:
    """A typed word that may be another. The first of its readings is the word as typed."""

    position: int
    found: Found
    priors: Floats  # What the search adds to the counts' log probability.
    codes: Codes
    ids: Codes  # [scope, word]
    chances: Floats = field(init=False)  # By the word ranker, which has not seen the words that follow.
    features: Features = field(init=False)

    @property
    def words(self) -> list[str]:
        return list(self.found)

    @property
    def none(self) -> float:
        """The chance that it is a word which the counts have not proposed."""
        return max(1 - float(self.chances[: len(self.features)].sum()), 1e-4)


@dataclass(frozen=True)
class _Beam:
    codes: Codes
    choices: Indices
    scores: Scores

    def rows(self, kept: Indices) -> "_Beam":
        return _Beam(self.codes[kept], self.choices[kept], self.scores[kept])


def best(scores: Scores, count: int, depth: float = np.inf) -> Indices:
    order = np.argsort(-scores, kind="stable")[:count]
    return order[: np.count_nonzero(scores[order] >= scores[order[0]] - depth)]


class WordBeam:
    def __init__(
        self, cursor: Cursor, line: TypedLine, finder: Finder, mode: Mode, mixer: Mixer, ranker: Ranker
    ) -> None:
        self._line, self._finder, self._mixer, self._ranker = line, finder, mixer, ranker
        self._in_sight = cursor.in_sight
        self._features = WordFeatures(cursor, line, finder, mode)
        self.positions = [at for at in line.words if self._is_open(line.symbols[at])][:_MOST_SLOTS]
        self.slots: list[Slot] = []

    def _is_open(self, typed: str) -> bool:
        """One that nobody knows is open even with no other reading, since it may be short for an unknown word."""
        finder = self._finder
        return len(finder.anywhere(typed)) > 1 or (finder.can_be_short(typed) and not finder.is_local(typed))

    def symbols(self, choice: Choice) -> list[str]:
        found = self._line.symbols.copy()
        for slot, index in zip(self.slots, choice, strict=False):
            found[slot.position] = slot.words[index]
        return found

    def search(self, hints: dict[int, Floats] | None = None, wide: bool = False) -> list[Choice]:
        """The first search makes the slots. A later one may have `hints`, which are added to their words' scores."""
        size, depth = (_WIDE_BEAM, np.inf) if wide and len(self.positions) <= _MOST_WIDE_SLOTS else (_BEAM, _BEAM_DEPTH)
        beam = _Beam(self._line.codes[None], np.zeros((1, 0), np.intp), np.zeros(1, np.float32))
        for number, position in enumerate(self.positions):
            is_new = number == len(self.slots)
            slot = self._slot(position, beam) if is_new else self.slots[number]
            evidence = self._line.evidence(beam.codes, [position], slot.ids[:, None])
            before = self._mixer.log_probabilities(evidence) + beam.scores[:, None]
            totals = before + slot.priors + (hints or {}).get(number, 0)
            repaired = self._finder.habits.words.get(slot.words[0], ())
            always = [at for at, word in enumerate(slot.found) if not at or word in repaired]
            words = np.union1d(best(totals.max(axis=0), _WORDS), always)
            # Each word with the reading that suits it best, and then the best pairs.
            pairs = totals[:, words].argmax(axis=0) * len(words) + np.arange(len(words))
            pairs = np.union1d(pairs, best(totals[:, words].ravel(), size + _MORE_PAIRS, depth))
            rows, picked = np.divmod(pairs, len(words))
            codes = beam.codes[rows]
            codes[:, len(self._line.above) + position] = slot.codes[words[picked]]
            after = self._following(codes, number)
            scores = totals[rows, words[picked]] + after
            if is_new:
                rough, unfollowed = (_summed(each, picked, len(words)) for each in (scores, scores - after))
                own = Evidence(evidence.counts[:1, :, words], evidence.sizes[:1], evidence.new[:, words])
                slot, priors = _narrowed(slot, words), slot.priors[words]
                fits = unfollowed - priors - np.logaddexp.reduce(beam.scores), rough - unfollowed
                earlier = self.symbols(tuple(beam.choices[0].tolist()))
                contest = Contest(position, slot.found, rough - rough.max() + LEADER_ODDS, *fits, own, earlier)
                scores += self._rank(slot, contest)[picked]
                words = np.arange(len(words))
            choices = np.column_stack([beam.choices[rows], words[picked]])
            beam = _Beam(codes, choices, scores).rows(best(scores, size, depth))
        return list(map(tuple, beam.choices.tolist()))

    def add(self, number: int, word: str, fit: Fit) -> int:
        """A word that the backbone has spelled. Returns its index."""
        slot, ids = self.slots[number], identify(self._line.tables, [word])
        slot.found = slot.found | {word: fit}
        slot.priors = np.append(slot.priors, np.float32(fit[0] + _SPELLED_PRIOR * (ids == ABSENT).all()))
        slot.codes, slot.ids = np.append(slot.codes, encode([word], self._line.language)), np.hstack([slot.ids, ids])
        slot.chances = np.append(slot.chances, np.float32(slot.none * np.exp(fit[0] / 2)))
        return len(slot.found) - 1

    def _slot(self, position: int, beam: _Beam) -> Slot:
        line, typed = self._line, self._line.symbols[position]
        leaders = beam.rows(best(beam.scores, 2, 3))
        readings = [self.symbols(tuple(choice)) for choice in leaders.choices.tolist()]
        on_line = dict.fromkeys(reading[at] for reading in readings for at in line.words if at != position)
        found = self._finder.in_context(typed, line.contexts(leaders.codes, [position]), on_line)
        ids = identify(line.tables, words := list(found))
        priors = np.array([chance for chance, _ in found.values()], np.float32)
        absent = ids == ABSENT
        priors += _FOREIGN_PRIOR * (absent[:-1].all(axis=0) & ~absent[-1])
        priors += _IN_SIGHT_PRIOR * np.array([word in self._in_sight for word in words])
        said = {reading[at] for reading in readings for at in line.words if at < position}
        for index in absent.all(axis=0).nonzero()[0].tolist():
            priors[index] += self._novelty(words[index], typed, word_is_said=words[index] in said)
        return Slot(position, found, priors, encode(words, line.language), ids)

    def _novelty(self, word: str, typed: str, word_is_said: bool) -> float:
        language = self._line.language
        if word_is_said or word in language.keywords:
            return _ON_LINE_PRIOR
        known = _STANDARD_PRIOR if word in language.standard_names else -np.inf
        return max(known, spelling(typed, self._line.tables) if word == typed else _MENTIONED_PRIOR)

    def _following(self, codes: Codes, number: int) -> Floats:
        """The log probability of the symbols up to the next slot, which say much about this one."""
        line, position = self._line, self.positions[number]
        branch = line.branch_of(position)
        stop = min([branch.stop, position + 1 + _FOLLOWING, *self.positions[number + 1 : number + 2]])
        ends = {
            line.symbols[each.start]: each.start
            for each in line.ending_branches
            if stop == line.own and not line.goes_on
        }
        if not (positions := [*range(position + 1, stop), *ends.values()]):
            return np.zeros(len(codes), np.float32)
        evidence = line.evidence(codes, positions, np.tile(line.ids[:, positions], len(codes))[..., None])
        steps, sure = self._mixer.log_probabilities(evidence).reshape(len(codes), -1), len(positions) - len(ends)
        return np.asarray(steps[:, :sure].sum(axis=1) + (np.logaddexp.reduce(steps[:, sure:], axis=1) if ends else 0))

    def _rank(self, slot: Slot, contest: Contest) -> Floats:
        """Keep the slot, and return the ranker's correction of each word's score."""
        slot.features = self._features.of(contest)
        slot.chances = self._ranker.probabilities(slot.features).astype(np.float32)
        corrections: Floats = np.log(slot.chances + 1e-9) - contest.rough
        corrections += np.array([self._finder.habits.odds(slot.words[0], word) for word in slot.found], np.float32)
        corrections -= corrections[slot.chances.argmax()]
        slot.priors = slot.priors + corrections
        self.slots.append(slot)
        return corrections


def _narrowed(slot: Slot, words: Indices) -> Slot:
    items = list(slot.found.items())
    found = dict(items[index] for index in words.tolist())
    return Slot(slot.position, found, slot.priors[words], slot.codes[words], slot.ids[:, words])


def _summed(scores: Scores, groups: Indices, count: int) -> Floats:
    """The log of each group's summed probability."""
    top = scores.max()
    return np.asarray(
        np.log(np.bincount(groups, np.exp(scores - top, dtype=np.float64), count) + 1e-30) + top, np.float32
    )
