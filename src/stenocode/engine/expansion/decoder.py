"""Expanding a typed line in any mode: the counts draft its readings, and the backbone corrects them."""

from collections.abc import Mapping

from stenocode.engine.backbone.prompt import Backbone
from stenocode.engine.channel import Mode
from stenocode.engine.expansion import caution, doubts
from stenocode.engine.expansion.doubts import Doubt
from stenocode.engine.expansion.line_features import LineFeatures
from stenocode.engine.expansion.lines import Lines, Reading
from stenocode.engine.expansion.readings import Finder
from stenocode.engine.expansion.second_look import SecondLook
from stenocode.engine.expansion.spaces import Spacer
from stenocode.engine.expansion.typed_line import TypedLine
from stenocode.engine.expansion.word_beam import WordBeam
from stenocode.engine.knowledge import Knowledge, Scored
from stenocode.engine.model import Rankers
from stenocode.engine.ranking.ranker import Ranker
from stenocode.engine.reader import Cursor

_UNPARSED_TRUST = 0.1


class Expansion:
    def __init__(self, cursor: Cursor, knowledge: Knowledge, rankers: Rankers, mode: Mode) -> None:
        self._cursor, self._mode = cursor, mode
        self.line = line = TypedLine(cursor, knowledge.scopes(cursor), mode)
        self.beam = WordBeam(cursor, line, Finder(cursor, knowledge, mode), mode, rankers.mixer, rankers.named["word"])
        spacer = Spacer(cursor, knowledge, line, rankers.spacing) if mode.is_free and line.own else None
        self._lines = Lines(
            cursor, line, self.beam, mode, LineFeatures(cursor, knowledge, rankers.mixer, line, self.beam), spacer
        )
        self.ambiguous = bool(self.beam.positions) or len(line.endings) > 1 or (spacer is not None and line.own > 1)
        self._readings: list[Reading] = []

    @property
    def favoured(self) -> Mapping[str, float]:
        return {each.text: caution.favour(each, self.beam.slots, self._mode) for each in self._readings}

    @property
    def trust(self) -> float:
        """If no reading can parse, the line mostly lacks something that no mode puts back."""
        return 1 if self._features["parses"][0] else _UNPARSED_TRUST

    def draft(self) -> Scored:
        """The best lines by the counts alone."""
        self._readings, self._features = self._lines.best()
        return Scored([each.text for each in self._readings], self._features)

    def refine(self, backbone: Backbone, ranker: Ranker) -> Scored:
        """Let the backbone score the draft and add to it. `ranker` is the one for drafts."""
        second = SecondLook(self._cursor, self.line, self.beam, self._lines, self._mode, ranker)
        self._readings, features = second.run(backbone, self._readings, self._features)
        return Scored([each.text for each in self._readings[: len(features)]], features)

    def doubts(self, text: str, chances: Mapping[str, float]) -> list[Doubt]:
        known = {each: chances[each.text] for each in self._readings if each.text in chances}
        return doubts.of(next(each for each in known if each.text == text), known, self.line, self.beam.slots)
