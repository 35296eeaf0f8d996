"""Suggesting the rest of the line."""

import math
from dataclasses import dataclass

import numpy as np

from stenocode.corpus.secrets import MARKER
from stenocode.engine.backbone import Backbone, Prompt, line_end, word_end
from stenocode.engine.completion import split_line
from stenocode.engine.cuts import cuts
from stenocode.engine.knowledge import Knowledge, Scored
from stenocode.engine.network import Node
from stenocode.engine.reader import Cursor
from stenocode.engine.scopes import Mixer, line_evidence
from stenocode.engine.symbols import symbols

_PASSES = 11
_PIECES = 32
_GUESSED = 6  # Pieces copied from a like place in the context, and checked in the same pass.
_HOPELESS = math.log(0.08)


@dataclass(frozen=True)
class _Step:
    text: str  # All that would be inserted, up to and including this piece.
    log_probability: float  # Of the pieces after the first choice.
    node: Node


class Suggestion:
    """Greedy decoding from the cursor, or from the end of a word that `complete` chose."""

    def __init__(self, cursor: Cursor, knowledge: Knowledge, mixer: Mixer, rest: str) -> None:
        """`rest` is what follows the cursor on its line."""
        self._cursor, self._knowledge, self._mixer, self._rest = cursor, knowledge, mixer, rest
        self._stem, self._prefix = split_line(cursor)

    def decode(self, backbone: Backbone, word: str | None, chance: float, passes: int = _PASSES) -> Scored:
        """Every place where the suggestion may end, shortest first. `word` starts it, with probability `chance`."""
        prompt = Prompt(backbone, self._cursor, self._stem)
        steps = self._after_word(prompt, word, passes) if word else self._from_cursor(prompt, passes)
        line = self._stem + self._prefix
        steps = [step for step in steps if MARKER not in step.text]
        whole = steps[-1].text if steps else ""
        allowed = cuts(self._cursor.language, line, whole, self._rest)
        kept = {step.text: step for step in steps if len(step.text) in allowed}
        rows = [self._features(step, steps, line, math.log(chance), bool(word)) for step in kept.values()]
        return Scored(list(kept), np.array(rows, np.float32))

    def _after_word(self, prompt: Prompt, word: str, passes: int) -> list[_Step]:
        path = prompt.paths([self._stem + word])[0]
        return self._follow(prompt, path, word[len(self._prefix) :], "", 0.0, passes, whole_word=True)

    def _from_cursor(self, prompt: Prompt, passes: int) -> list[_Step]:
        typed = prompt.paths([self._stem + self._prefix])[0]
        if not typed or prompt.tree.grow([typed], 0) == [None]:
            return []
        pieces, options, mass = prompt.backbone.pieces, [], 0.0
        for path, owed, allowed in prompt.openings(typed, pieces[typed[-1]]):
            node = prompt.tree.walk(path)[-1]
            allowed = allowed[allowed != typed[-1]] if owed else allowed
            if len(allowed):
                piece = int(allowed[node.next[allowed].argmax()])
                options.append((node.step(piece), [*path, piece], pieces[piece][len(owed) :]))
                mass += math.exp(node.log_probability) * float(node.next[allowed].sum())
        score, path, text = max(options)
        return self._follow(prompt, path, "", text, min(score - math.log(max(mass, 1e-300)), 0), passes - 1)

    def _follow(
        self,
        prompt: Prompt,
        path: list[int],
        start: str,
        text: str,
        score: float,
        passes: int,
        whole_word: bool = False,
    ) -> list[_Step]:
        """Go on from the path, whose text past the cursor is `start` and then the backbone's own `text`."""
        steps: list[_Step] = []
        while "\n" not in text and score > _HOPELESS and len(steps) < _PIECES:
            if len(prompt.tree.walk(path)) <= len(path):
                passes -= 1
                if passes < 0 or prompt.tree.grow([path + _guess(prompt.context + path)], 0) == [None]:
                    break
            node = prompt.tree.walk(path)[-1]
            steps.append(_Step(start + prompt.restore(text), score, node))
            piece = int(node.next.argmax())
            added = prompt.backbone.pieces[piece]
            if not added or "\ufffd" in added or (whole_word and not text and self._cursor.language.word.match(added)):
                break
            if len(steps) > 1 and steps[-1].text == steps[-2].text and not self._cursor.language.word.match(added):
                break  # A placeholder that stands for nothing known.
            path, text, score = [*path, piece], text + added, score + node.step(piece) - node.log_probability
        return steps

    def _features(self, step: _Step, steps: list[_Step], line: str, chance: float, from_word: bool) -> list[float]:
        language, tables = self._cursor.language, self._knowledge.scopes(self._cursor)
        known = len(symbols(language.lex(self._stem)))
        added = symbols(language.lex(line + step.text))
        known = min(known, len(added) - 1)
        start, added = added[:known], added[known:]
        evidence = line_evidence(tables, self._cursor.above + start, added, language)
        counted = self._mixer.log_probabilities(evidence)
        scores = [0.0] + [earlier.log_probability for earlier in steps[: steps.index(step) + 1]]
        end = word_end(step.node, language) if step.text[-1].isalnum() and step is not steps[0] else 0.0
        total = min(chance + step.log_probability + end, -1e-3)
        return [
            *(
                total - math.log1p(-math.exp(total)),
                total,
                chance,
                end,
                float(np.diff(scores).min()),
                line_end(step.node),
            ),
            *(float(counted.sum()), float(counted.min()), float(evidence.new.sum()), math.log(len(step.text))),
            *(len(added), len(self._prefix), from_word, ' "' in added, not line.strip(), bool(self._rest.strip())),
        ]


def _guess(pieces: list[int]) -> list[int]:
    """What followed the last pieces when they last occurred."""
    for length in (3, 2, 1):
        for start in range(len(pieces) - length - 1, -1, -1):
            if pieces[start] == pieces[-length] and pieces[start : start + length] == pieces[-length:]:
                return pieces[start + length : start + length + _GUESSED]
    return []
