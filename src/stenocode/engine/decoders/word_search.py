"""The backbone's beam search for one word that starts with what was typed."""

import math
from dataclasses import dataclass

import numpy as np

from stenocode.engine.backbone.prompt import Prompt, word_end
from stenocode.engine.backbone.tree import Node
from stenocode.engine.counts.symbols import Indices
from stenocode.languages import Language

_WIDTH = 6
_CONSIDERED = 24  # Of the likeliest pieces at a node; punctuation among them is passed over.
_WORTH_A_PASS = math.log(0.15)  # An unfinished word's probability, over that of the best finished one.


@dataclass(frozen=True)
class _Beam:
    log_probability: float
    path: list[int]
    text: str


class WordSearch:
    """`paths()` and `advance()` alternate around passes that the caller runs, so that it can add paths of its own."""

    def __init__(self, prompt: Prompt, language: Language, stem: str, prefix: str, back_up: bool) -> None:
        """Runs the first pass. With `back_up` the search restarts where the typed word began: prefix generation."""
        self._prompt, self._language = prompt, language
        self._everything = np.arange(len(prompt.backbone.pieces))
        self.finished: dict[str, Node] = {}
        self._beams: list[_Beam] = []
        typed = prompt.typed(stem, prefix)
        openings = prompt.openings(typed, " " * stem.endswith(" ") + prefix)
        if prompt.tree.grow([typed], 0) != [None]:
            for path, owed, pieces in openings if back_up or not prefix else openings[:1]:
                self._branch(prompt.tree.walk(path)[-1], path, prefix, owed, pieces)

    def _branch(self, node: Node, path: list[int], text: str, owed: str, pieces: Indices) -> None:
        chances = node.next[pieces] if owed else node.next
        best = np.argpartition(chances, -_CONSIDERED)[-_CONSIDERED:] if len(chances) > _CONSIDERED else slice(None)
        for piece in (pieces if owed else self._everything)[best].tolist():
            added = self._prompt.backbone.pieces[piece][len(owed) :]
            if added and self._language.word.fullmatch(text + added):
                self._beams.append(_Beam(node.step(piece), [*path, piece], text + added))

    def paths(self) -> list[list[int]]:
        self._beams = sorted(self._beams, key=lambda beam: -beam.log_probability)[:_WIDTH]
        return [beam.path for beam in self._beams]

    def advance(self) -> None:
        beams, self._beams = self._beams, []
        for beam in beams:
            nodes = self._prompt.tree.walk(beam.path)
            if len(nodes) > len(beam.path):
                self.finished.setdefault(self._prompt.restore(beam.text), nodes[-1])
                if word_end(nodes[-1], self._language) < -0.02:
                    self._branch(nodes[-1], beam.path, beam.text, "", self._everything)

    def promising(self, others: list[Node], early_stopping: bool) -> bool:
        """Whether an unfinished word could still rival the finished ones."""
        ends = [node.log_probability + word_end(node, self._language) for node in [*others, *self.finished.values()]]
        bar = max(ends) + _WORTH_A_PASS if ends and early_stopping else -math.inf
        return any(beam.log_probability > bar for beam in self._beams)
