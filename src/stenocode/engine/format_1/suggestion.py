"""Suggesting the rest of the line: the backbone's own guess and the counts', each judged by both."""

import math

import numpy as np

from stenocode.engine.backbone.prompt import Backbone, Prompt, line_end, word_end
from stenocode.engine.backbone.tree import Node
from stenocode.engine.counts.mixture import Mixer, line_evidence
from stenocode.engine.counts.symbols import symbols
from stenocode.engine.decoders.completion import in_code, split_line
from stenocode.engine.decoders.cuts import cuts, is_closed
from stenocode.engine.format_1.counted_line import habitual
from stenocode.engine.knowledge import NOTHING, Knowledge, Scored
from stenocode.engine.model import Model
from stenocode.engine.ranking.features import Features
from stenocode.engine.reader import Cursor
from stenocode.languages.tokens import OPERATOR, STRING
from stenocode.privacy.secrets import MARKER

_PASSES = 9
_PIECES = 32
_GUESSED = 5  # Pieces copied from a like place in the context, and checked in the same pass.
_HOPELESS = math.log(0.15)
_CONFIDENT = 0.5
_ENDINGS = frozenset([")", "]", "}", "{", ";", ":", ",", "++", "--", "%>%", "|>"])


def suggest(cursor: Cursor, knowledge: Knowledge, model: Model, rest: str) -> tuple[str, float] | None:
    """The longest cut that is likely, or else the likeliest."""
    if not (in_code(cursor) or (cursor.line[-1][0] == STRING and is_closed(cursor.language, cursor.line[-1][1]))):
        return None
    assert model.backbone
    scored, ranker = (
        Suggestion(cursor, knowledge, model.rankers.mixer, model.backbone).decode(rest),
        model.rankers.named["suggest"],
    )
    found = [(text, float(ranker.probabilities(scored.features.rows([at]))[0])) for at, text in enumerate(scored.texts)]
    confident = [each for each in found if each[1] >= _CONFIDENT]
    return confident[-1] if confident else max(found, key=lambda each: each[1], default=None)


class Suggestion:
    def __init__(self, cursor: Cursor, knowledge: Knowledge, mixer: Mixer, backbone: Backbone) -> None:
        self._cursor, self._mixer, self._tables = cursor, mixer, knowledge.scopes(cursor)
        self._stem, self._prefix = split_line(cursor)
        self._line = self._stem + self._prefix
        self._prompt, self._pieces = Prompt(backbone, cursor, self._stem), backbone.pieces
        self._typed = self._prompt.typed(self._line)
        self._mass = 0.0  # The log probability of all that agrees with what was typed.

    def decode(self, rest: str) -> Scored:
        """Every place where a suggestion may end, shortest first. `rest` follows the cursor on its line."""
        habit, chances = habitual(self._cursor, self._tables, self._mixer)
        habit_path = self._prompt.paths([self._line + habit])[0] if habit else self._typed
        if not self._typed or None in self._prompt.tree.grow([self._typed, habit_path], 4 * _PIECES):
            return NOTHING
        own, counted = self._steps(self._greedy()), self._steps(habit_path)
        rows: dict[str, dict[str, float]] = {}
        for steps in (own, counted):
            allowed = self._cuts(max(steps, key=len, default=""), rest)
            for text, nodes in steps.items():
                if len(text) in allowed and text not in rows:
                    chance = chances.get(len(text), 0) if habit.startswith(text) else 0
                    rows[text] = self._features(text, nodes, chance) | {
                        "own": text in own,
                        "has_rest": bool(rest.strip()),
                    }
        if not (texts := sorted(rows, key=len)):
            return NOTHING
        values = np.array([list(rows[text].values()) for text in texts], np.float32)
        return Scored(texts, Features(tuple(rows[texts[0]]), values))

    def _cuts(self, text: str, rest: str) -> set[int]:
        """Only after a value or a sign that can end a line."""
        if text[:1].isspace() and not self._line:
            return set()
        language = self._cursor.language
        lasts = {end: language.lex(self._line + text[:end])[-1] for end in cuts(language, self._line, text, rest)}
        return {end for end, (kind, token) in lasts.items() if kind != OPERATOR or token in _ENDINGS}

    def _greedy(self) -> list[int]:
        tree, options, mass = self._prompt.tree, [], 0.0
        for path, owed, allowed in self._prompt.openings(self._typed, self._pieces[self._typed[-1]]):
            node = tree.walk(path)[-1]
            if len(allowed := allowed[allowed != self._typed[-1]] if owed else allowed):
                piece = int(allowed[node.next[allowed].argmax()])
                options.append((node.step(piece), [*path, piece]))
                mass += math.exp(node.log_probability) * float(node.next[allowed].sum())
        self._mass, passes = math.log(max(mass, 1e-300)), _PASSES
        score, path = max(options)
        while score - self._mass > _HOPELESS and len(path) < len(self._typed) + _PIECES:
            if self._spelled(path).count("\n") > self._spelled(self._typed).count("\n"):
                break
            if len(tree.walk(path)) <= len(path):
                passes -= 1
                if passes < 0 or tree.grow([path + _guess(self._prompt.context + path)], 0) == [None]:
                    break
            node = tree.walk(path)[-1]
            path = [*path, int(node.next.argmax())]
            score = node.step(path[-1])
        return path

    def _spelled(self, path: list[int]) -> str:
        return "".join(self._pieces[piece] for piece in path)

    def _steps(self, path: list[int]) -> dict[str, list[Node]]:
        """What each scored start of the path would insert, with the nodes up to there."""
        typed, text = self._spelled(self._typed), ""
        found: dict[str, list[Node]] = {}
        nodes = self._prompt.tree.walk(path)
        for depth, node in enumerate(nodes[1:], 2):
            text += self._pieces[node.piece]
            added = self._prompt.restore(text[len(typed) :])
            if not self._pieces[node.piece] or any(mark in added for mark in ("\n", "\r", "\ufffd", MARKER[:4])):
                break
            if added and text.startswith(typed):
                found.setdefault(added, nodes[:depth])
        return found

    def _features(self, text: str, nodes: list[Node], habit_chance: float) -> dict[str, float]:
        language, last = self._cursor.language, nodes[-1]
        line = symbols(language.lex(self._line + text))
        known = min(len(symbols(language.lex(self._stem))), len(line) - 1)
        evidence = line_evidence(self._tables, self._cursor.above + line[:known], line[known:], language)
        counted = self._mixer.log_probabilities(evidence)
        end = word_end(last, language) if text[-1].isalnum() else 0.0
        own = min(last.log_probability - self._mass + end, 0)
        steps = np.diff([min(node.log_probability - self._mass, 0) for node in nodes])
        either = min(max((math.exp(own) + habit_chance) / (1 + bool(habit_chance)), 1e-6), 0.999)
        return {
            "rough": math.log(either / (1 - either)),
            "fit": max(own, -12),
            "chance": math.exp(own),
            "habit_chance": habit_chance,
            "habitual": habit_chance > 0,
            "word_ending": end,
            "fit_worst": max(float(steps.min()), -12),
            "line_ending": line_end(last),
            "counts": float(counted.sum()),
            "counts_worst": float(counted.min()),
            "uncounted": float(evidence.new.sum()),
            "length": math.log(len(text)),
            "symbols": len(line) - known,
            "prefix": min(len(self._prefix), 5),
            "has_string": ' "' in line[known:],
            "starts_line": not self._line.strip(),
        }


def _guess(pieces: list[int]) -> list[int]:
    """What followed the last pieces when they last occurred."""
    for length in (3, 2, 1):
        for start in range(len(pieces) - length - 1, -1, -1):
            if pieces[start] == pieces[-length] and pieces[start : start + length] == pieces[-length:]:
                return pieces[start + length : start + length + _GUESSED]
    return []
