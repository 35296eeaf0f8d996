"""Expanding a typed line: a beam search on the counts, which the backbone then corrects."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from stenocode.engine.arrays import Floats
from stenocode.engine.backbone.prompt import Backbone, Prompt, line_end
from stenocode.engine.backbone.tree import Node
from stenocode.engine.candidates import Doubt
from stenocode.engine.counts.mixture import CELL_NAMES, FREQUENCIES, Evidence, Mixer, gather, identify
from stenocode.engine.counts.symbols import (
    END_OF_LINE,
    VIEWS,
    Codes,
    Indices,
    contexts,
    encode,
    is_word,
    sources,
    symbols,
)
from stenocode.engine.expansion.spaces import log_beta
from stenocode.engine.format_1.slots import Slot, make_slot, readings
from stenocode.engine.knowledge import NOTHING, Knowledge, Scored
from stenocode.engine.ranking.features import Columns, Features
from stenocode.engine.ranking.ranker import Ranker
from stenocode.engine.reader import Cursor, ages
from stenocode.languages.tokens import WORD

BEAM = 16
SURE = {"letters": 0.993, "shorthand": 0.98}
# Pieces that the backbone scores beyond the best line, in each pass. Between passes it suggests other words.
_PASS_BUDGETS = {"letters": (28,), "shorthand": (16, 30)}
_NEGLIGIBLE = 2e-4
_HINTED_WORDS = 24
_BACKBONE_WEIGHT = 0.7
_LEADER_ODDS = 3.0  # Rough log odds that the best line is right rather than none.
_REPEAT_PRIOR = 2.0  # For a word that the line has already used, which no count knows of.
_STYLE = 0.4  # People shorten most words of a line or few: the share follows Beta(0.4, 0.4).
_SEEN = tuple(f"seen:{cell}" for cell in CELL_NAMES)
Choice = tuple[int, ...]  # Per slot, the index of a word.


class Expansion:
    favoured: Mapping[str, float] = {}
    trust = 1.0

    def __init__(self, cursor: Cursor, knowledge: Knowledge, mixer: Mixer, mode: str) -> None:
        self._cursor, self._knowledge, self._mixer, self._mode = cursor, knowledge, mixer, mode
        self._tables = knowledge.scopes(cursor)
        self._line = [*symbols(cursor.line), END_OF_LINE]
        self._above = [END_OF_LINE, *cursor.above]
        recency = ages(self._above)
        self._slots: list[Slot] = []
        self._places: list[int] = []  # Of the slots among the line's symbols,
        self._tokens: list[int] = []  # and among its tokens.
        self._in_full = 0  # Words outside the slots that could have been shortened.
        made: dict[str, Slot | None] = {}
        places = (place for place, symbol in enumerate(self._line) if is_word(symbol))
        for index, typed in ((index, text) for index, (kind, text) in enumerate(cursor.line) if kind == WORD):
            place = next(places)
            if typed not in made:
                found = readings(typed, mode, knowledge, self._tables)
                made[typed] = make_slot(found, mode, knowledge, cursor, recency) if len(found) > 1 else None
            if slot := made[typed]:
                self._slots.append(slot)
                self._places.append(place)
                self._tokens.append(index)
            else:
                self._in_full += typed in knowledge.abbreviations or (mode == "shorthand" and typed in recency)
        self._word_scores: dict[int, Floats] = {}
        self._choices: list[Choice] = []
        self._top: float | None = None

    @property
    def ambiguous(self) -> bool:
        return bool(self._slots)

    def draft(self) -> Scored:
        """The best lines by the counts alone."""
        codes = encode(self._above + self._line, self._cursor.language)
        where = sources(codes)[len(self._above) :]
        # Keep only the symbols above that some context looks at.
        used = np.union1d(where, np.arange(len(self._above), len(codes)))
        self._codes, self._where = codes[used], used.searchsorted(where)
        self._above = [self._above[index] for index in used[: -len(self._line)].tolist()]
        self._ids = identify(self._tables, self._line)
        self._choices = list(dict.fromkeys([*self._search({}), (0,) * len(self._slots)]))
        self._drafted = self._features(self._choices)
        return Scored([self._text(choice) for choice in self._choices], self._drafted)

    def refine(self, backbone: Backbone, ranker: Ranker) -> Scored:
        """Let the backbone score the draft and add to it. `ranker` is the one for drafts."""
        prompt = Prompt(backbone, self._cursor, self._text((), self._tokens[0]))
        choices, features = self._choices, self._drafted
        leaves: dict[int, Node] = {}
        scores: dict[int, float] = {}
        hints: dict[int, Floats] = {}
        for budget in _PASS_BUDGETS[self._mode]:
            proposed: list[int] = []
            if scores:
                hints = self._hints(prompt, choices[max(scores, key=scores.__getitem__)])
                searched = self._search(hints)
                if added := [choice for choice in searched if choice not in choices]:
                    choices, features = choices + added, features.extended(self._features(added))
                proposed = [choices.index(choice) for choice in searched]
            chances = ranker.probabilities(features)
            ranked = [index for index in np.argsort(-chances).tolist() if chances[index] >= _NEGLIGIBLE * chances.max()]
            turns = [index for pair in zip(proposed, ranked, strict=False) for index in pair]
            order = [index for index in dict.fromkeys(turns + proposed + ranked) if index not in leaves]
            if not order:
                break
            paths = prompt.paths([self._text(choices[index], self._last_token()) for index in order])
            grown = prompt.tree.grow(paths, budget + (0 if leaves else len(paths[0])))
            leaves |= {index: leaf for index, leaf in zip(order, grown, strict=True) if leaf}
            if not leaves:
                return NOTHING
            drafts = np.log(chances + 1e-9)
            fits = {index: leaf.log_probability + self._ending(leaf) for index, leaf in leaves.items()}
            scores = {index: 0.5 * drafts[index] + _BACKBONE_WEIGHT * fits[index] for index in leaves}
        top, fitted = max(scores.values()), np.array(list(fits.values()))
        pieces = [leaf.depth for leaf in leaves.values()]
        columns: Columns = {
            "rough": [score - top + _LEADER_ODDS for score in scores.values()],
            "draft": drafts[list(leaves)],
            "fit_gap": fitted - fitted.max(),
            "fit_per_piece": fitted / pieces,
            "fit": fitted,
            "ending": list(map(self._ending, leaves.values())),
            "pieces": pieces,
            "hinted": [index >= len(self._choices) for index in leaves],
            features.names: features.values[list(leaves)],
        }
        return Scored([self._text(choices[index]) for index in leaves], Features.of(len(leaves), columns))

    def doubts(self, text: str, chances: Mapping[str, float]) -> list[Doubt]:
        return []

    def _last_token(self) -> int:
        """Where the backbone stops reading: a few tokens after the last slot, or the line's end."""
        return self._tokens[-1] + 7

    def _ending(self, leaf: Node) -> float:
        return line_end(leaf) if self._last_token() >= len(self._cursor.line) else 0.0

    def _text(self, choice: Sequence[int], stop: int | None = None) -> str:
        texts = [text for _, text in self._cursor.line]
        for slot, token, index in zip(self._slots, self._tokens, choice, strict=False):
            texts[token] = slot.words[index]
        return "".join(texts[:stop])

    def _gather(self, codes: Codes, places: slice, ids: Codes) -> Evidence:
        return gather(self._tables, contexts(codes, self._where[places]).reshape(-1, len(VIEWS)), ids)

    def _search(self, hints: dict[int, Floats]) -> list[Choice]:
        codes, choices = self._codes[None], np.zeros((1, 0), np.intp)
        scores: NDArray[np.floating] = np.zeros(1, np.float32)
        ends = [*self._places[1:], len(self._line)]
        for number, (slot, place, end) in enumerate(zip(self._slots, self._places, ends, strict=True)):
            evidence = self._gather(codes, slice(place, place + 1), slot.ids[:, None])
            steps = self._mixer.log_probabilities(evidence) + slot.priors
            self._word_scores[number] = steps[0]
            totals = scores[:, None] + steps + hints.get(number, 0)
            twins = [earlier for earlier in range(number) if self._slots[earlier] is slot]
            if twins and self._mode == "shorthand":
                totals[np.arange(len(codes))[:, None], choices[:, twins]] += _REPEAT_PRIOR
            totals = totals.ravel()
            best = _best(totals, 3 * BEAM)
            beams, words = np.divmod(best, len(slot.words))
            codes, choices, scores = codes[beams], np.column_stack([choices[beams], words]), totals[best]
            codes[:, len(self._above) + place] = slot.codes[words]
            if end > place + 1:  # The symbols up to the next slot say much about this one.
                following = slice(place + 1, min(end, place + 5))
                evidence = self._gather(codes, following, np.tile(self._ids[:, following], len(codes))[..., None])
                scores = scores + self._mixer.log_probabilities(evidence).reshape(len(codes), -1).sum(axis=1)
            best = _best(scores, BEAM)
            codes, choices, scores = codes[best], choices[best], scores[best]
        return list(map(tuple, choices.tolist()))

    def _hints(self, prompt: Prompt, best: Choice) -> dict[int, Floats]:
        """How the backbone likes the start of each word, going by what it saw along the best line so far."""
        hints = {}
        for number, (slot, token) in enumerate(zip(self._slots, self._tokens, strict=True)):
            words = np.union1d(_best(self._word_scores[number], _HINTED_WORDS), [best[number]])
            start = self._text(best, token)
            glimpses = list(map(prompt.tree.glimpse, prompt.paths([start + slot.words[word] for word in words])))
            hints[number] = np.full(len(slot.words), min(glimpses), np.float32)
            hints[number][words] = glimpses
            hints[number] = _BACKBONE_WEIGHT * (hints[number] - max(glimpses))
        return hints

    def _features(self, choices: list[Choice]) -> Features:
        count, picked, first = len(choices), np.array(choices), self._places[0]
        codes, ids = np.tile(self._codes, (count, 1)), np.repeat(self._ids[:, None], count, axis=1)
        lines = [self._line.copy() for _ in choices]
        trait_names = self._slots[0].traits.names
        priors, traits = np.zeros(count), np.zeros((count, len(trait_names)))
        for slot, place, words in zip(self._slots, self._places, picked.T, strict=True):
            codes[:, len(self._above) + place], ids[:, :, place] = slot.codes[words], slot.ids[:, words]
            priors, traits = priors + slot.priors[words], traits + slot.traits.values[words]
            for line, word in zip(lines, words.tolist(), strict=True):
                line[place] = slot.words[word]
        evidence = self._gather(codes, slice(first, None), ids[:, :, first:].reshape(len(ids), -1, 1))
        steps = self._mixer.log_probabilities(evidence).reshape(count, -1)
        counts = evidence.counts.reshape(count, steps.shape[1], -1)
        shortened = traits[:, trait_names.index("shortened")]
        in_full = traits[:, trait_names.index("in_full")] + self._in_full
        style = np.array([log_beta(a + _STYLE, b + _STYLE) for a, b in zip(shortened, in_full, strict=True)])
        repeats = [len(line) - len(set(map(str.lower, line))) for line in lines]
        same_typed = np.array([[a.words[0] == b.words[0] for a in self._slots] for b in self._slots])
        split_readings = (same_typed & (picked[:, None] != picked[:, :, None])).sum(axis=(1, 2))
        rough = steps.sum(axis=1) + priors + style
        if self._top is None:
            self._top = float(rough.max())
        columns: Columns = {
            "counts_rough": rough - self._top + _LEADER_ODDS,
            "counts": steps.sum(axis=1),
            "counts_worst": steps.min(axis=1),
            "prior": priors,
            "style": style,
            "repeats": repeats,
            "split_readings": split_readings,
            trait_names: traits,
            _SEEN: (counts > 0).sum(axis=1),
            FREQUENCIES: np.log1p(counts[..., :: len(VIEWS)]).sum(axis=1),
            **self._knowledge.syntax(self._above, lines, self._where[first:]),
            "shorthand": self._mode == "shorthand",
            "slots": len(self._slots),
            "others_in_full": self._in_full,
            "personal": bool(self._tables[2].vocabulary),
        }
        return Features.of(count, columns)


def _best(scores: NDArray[np.floating], count: int) -> Indices:
    return np.argsort(-scores, kind="stable")[:count]
