"""Expanding a typed line in any mode: the counts draft its readings, and the backbone corrects them."""

import math
from collections.abc import Mapping
from itertools import pairwise

from stenocode.engine.backbone.prompt import Backbone
from stenocode.engine.candidates import Candidate, Doubt
from stenocode.engine.channel import Mode
from stenocode.engine.counts.mixture import line_evidence
from stenocode.engine.counts.symbols import END_OF_LINE, is_word
from stenocode.engine.expansion import caution, doubts, mending
from stenocode.engine.expansion.line_features import LineFeatures
from stenocode.engine.expansion.lines import Lines, Reading
from stenocode.engine.expansion.second_look import SecondLook
from stenocode.engine.expansion.spaces import Spacer
from stenocode.engine.expansion.typed_line import TypedLine
from stenocode.engine.expansion.word_beam import WordBeam
from stenocode.engine.knowledge import Knowledge, Scored
from stenocode.engine.model import Rankers
from stenocode.engine.ranking.ranker import Ranker
from stenocode.engine.reader import Cursor
from stenocode.engine.readings import Finder

_UNPARSED_TRUST = 0.1
_EXPLAINED = 0.9
_LONGEST_MENDED = 200


class Expansion:
    def __init__(self, cursor: Cursor, knowledge: Knowledge, rankers: Rankers, mode: Mode) -> None:
        self.cursor, self._mode, self._mixer = cursor, mode, rankers.mixer
        self.line = line = TypedLine(cursor, knowledge.scopes(cursor), mode)
        self._finder = Finder(cursor, knowledge, mode)
        self.beam = WordBeam(cursor, line, self._finder, mode, rankers.mixer, rankers.named["word"])
        spacer = Spacer(cursor, knowledge, line, rankers.spacing) if mode.is_free and line.own else None
        self._lines = Lines(
            cursor, line, self.beam, mode, LineFeatures(cursor, knowledge, rankers.mixer, line, self.beam), spacer
        )
        self.ambiguous = bool(self.beam.positions) or len(line.endings) > 1 or (spacer is not None and line.own > 1)
        self._readings: list[Reading] = []
        self._draft: Scored | None = None

    @property
    def favoured(self) -> Mapping[str, float]:
        slots = self.beam.slots
        return {each.text: caution.favour(each, slots, self._mode) * self._habit(each) for each in self._readings}

    def _habit(self, reading: Reading) -> float:
        """The rankers have seen only a part of these odds, in the rough score."""
        slots = zip(self.beam.slots, reading.choice, strict=True)
        return math.exp(min(sum(self._finder.habits.odds(each.words[0], each.words[at]) for each, at in slots), 50))

    @property
    def parses(self) -> bool:
        return bool(self.draft().features["parses"][0])

    @property
    def trust(self) -> float:
        """If no reading can parse, the line mostly lacks something that no mode puts back."""
        return 1 if self.parses else _UNPARSED_TRUST

    def draft(self) -> Scored:
        """The best lines by the counts alone."""
        if self._draft is None:
            self._readings, features = self._lines.best()
            self._draft = Scored([each.text for each in self._readings], features)
        return self._draft

    def refine(self, backbone: Backbone, ranker: Ranker) -> Scored:
        """Let the backbone score the draft and add to it. `ranker` is the one for drafts."""
        second = SecondLook(self.cursor, self.line, self.beam, self._lines, self._mode, ranker)
        self._readings, features = second.run(backbone, self._readings, self.draft().features)
        return Scored([each.text for each in self._readings[: len(features)]], features)

    def doubts(self, text: str, chances: Mapping[str, float]) -> list[Doubt]:
        known = {each: chances[each.text] for each in self._readings if each.text in chances}
        return doubts.of(next(each for each in known if each.text == text), known, self.line, self.beam.slots)

    def variants(self, best: Candidate) -> list[mending.Variant]:
        """Other lines that may have been meant, if the best reading leaves something unexplained."""
        if len(best.text.encode(errors="replace")) > _LONGEST_MENDED or not self.line.own:
            return []
        slots, standard = (
            zip(self.beam.slots, self._reading(best.text).choice, strict=True),
            self.line.language.standard_names,
        )
        unexplained = [
            slot.position
            for slot, index in slots
            if not (self._finder.is_local(typed := slot.words[0]) or typed in standard)
            and (not index or best.probability < _EXPLAINED)
        ]
        split = mending.split_words(self.line, self._finder, unexplained)
        chosen = self.beam.symbols(self._reading(best.text).choice)[: self.line.own]
        first = self.line.symbols[0]
        if first in self.line.language.keywords and first != chosen[0]:  # Perhaps only to make the line parse.
            chosen[0] = first
        elif self.parses:
            return split
        return split + mending.with_signs(self.line, chosen, self._lines.is_possible)

    def has_new_callee(self, text: str, typed: "Expansion") -> bool:
        """Whether a reading has, before a bracket, a name that nothing knows and that the typed line lacks."""
        pairs = pairwise(self.beam.symbols(self._reading(text).choice)[: self.line.own])
        words = {word for word, following in pairs if following == " (" and is_word(word)} - set(typed.line.symbols)
        return not all(map(self._finder.is_local, words - self.line.language.standard_names))

    def counted(self, text: str) -> float:
        """The rough log probability of a reading and its keys, which can be set against that of another line."""
        line, reading = self.line, self._reading(text)
        whole = [*self.beam.symbols(reading.choice)[: line.own], *line.endings[reading.ending].symbols, END_OF_LINE]
        steps = self._mixer.log_probabilities(line_evidence(line.tables, self.cursor.above, whole, line.language))
        return float(
            steps.sum() + sum(slot.priors[at] for slot, at in zip(self.beam.slots, reading.choice, strict=True))
        )

    def keys(self, text: str) -> float:
        """The log probability of the typed words for those of a reading."""
        slots = zip(self.beam.slots, self._reading(text).choice, strict=True)
        return sum(slot.found[slot.words[at]][0] for slot, at in slots)

    def _reading(self, text: str) -> Reading:
        return next(each for each in self._readings if each.text == text)
