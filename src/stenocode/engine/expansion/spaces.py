"""Putting back the spaces that a typist left out beside signs. Those that were typed stay."""

import math
from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from stenocode.engine.brackets import CLOSER_OF
from stenocode.engine.counts import gaps
from stenocode.engine.counts.gaps import A_COMMENT, Spacing
from stenocode.engine.counts.symbols import is_value, is_word, shaper
from stenocode.engine.counts.tables import EMPTY
from stenocode.engine.expansion.typed_line import TypedLine
from stenocode.engine.knowledge import Knowledge
from stenocode.engine.reader import Cursor
from stenocode.languages import markup

_SETTLED_ODDS = 4.5
_MOST_ODDS = 7.0
_OTHER_LAYOUTS = 2
_HABIT = 0.25  # People leave out most of a line's spaces or few: the share follows Beta(0.25, 0.25).
_FORM_AN_OPERATOR = "<>"  # In twos and threes, where the lexer has them one by one.


@dataclass(frozen=True)
class Layout:
    added: dict[int, str]  # Before pieces of the line.
    in_ending: list[str]  # Before each of the line's own closers, and then before an opening brace.
    usualness: float  # The log probability of all the line's gaps.
    loss: float  # How much less usual it is than the best.
    typed: int  # Spaces beside signs that were typed.

    @property
    def habit(self) -> float:
        return style(len(self.added), self.typed, _HABIT)


AS_TYPED = Layout({}, [], 0, 0, 0)


def style(done: float, not_done: float, prior: float) -> float:
    """The log probability of doing a thing so often, when how often one does it follows Beta(prior, prior)."""
    return log_beta(done + prior, not_done + prior) - log_beta(prior, prior)


def log_beta(a: float, b: float) -> float:
    return math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)


def _owners(sequence: list[str]) -> list[tuple[str, ...]]:
    """For the gap before each symbol, what it belongs to. Gaps that have the same owner are spaced alike."""
    stack: list[str] = []
    found: list[tuple[str, ...]] = [()]
    for left, right in pairwise(sequence):
        if left[1:] in CLOSER_OF and not is_word(left):
            stack.append(left)
        inside = "".join(stack[-1:])
        if right[1:] in CLOSER_OF.values() and not is_word(right):
            found.append(("inside", stack.pop() if stack else right, str(left == inside)))
        elif inside and left == inside:
            found.append(("inside", left, "False"))
        elif not is_value(left) and left[1:] not in CLOSER_OF.values():
            found.append((left, inside, "", ""))
        else:
            found.append((right, inside, left * (right[1:] in CLOSER_OF), "before" * (right[1:] in (",", ";", ":"))))
    return found


class Spacer:
    def __init__(self, cursor: Cursor, knowledge: Knowledge, line: TypedLine, spacing: Spacing) -> None:
        self._line, self._spacing, self._above = line, spacing, cursor.above
        self._tables = [cursor.near_gaps, cursor.rest.gaps, knowledge.tables.get("repository-gaps", EMPTY)]
        own = max((ending.closers for ending in line.endings if not ending.outer), key=len)
        comment = [] if line.comment is None else [line.comment]
        self._tail = [*(f" {closer}" for closer in own), *[" {"] * any(ending.sign == "{" for ending in line.endings)]
        self._pieces = starts = [*line.piece_of[: line.own], *[None] * len(self._tail), *comment]
        self._tail += [A_COMMENT] * len(comment)
        self._is_spaced = [bool(at and line.pieces[at - 1][-1:].isspace()) for at in starts]
        self._is_fixed = [bool(at and line.is_comment(at - 1)) for at in starts]
        self._has_one_space_before_comment = line.comment == line.end + 1 and line.pieces[line.end] == " "
        self._is_spaced[-1] &= not self._has_one_space_before_comment
        self._in_markup = cursor.in_markup
        self._found: dict[tuple[str, ...], list[Layout]] = {}

    def layouts(self, words: list[str]) -> list[Layout]:
        """The usual one first, and the line as typed among them. Readings of the same shapes are spaced alike."""
        if (shapes := tuple(map(shaper(self._line.language), words))) not in self._found:
            self._found[shapes] = self._layouts([*words, *self._tail])
        return self._found[shapes]

    def _layouts(self, sequence: list[str]) -> list[Layout]:
        language = self._line.language
        hashes = gaps.contexts(self._above, sequence, language)
        own = self._line.own
        if sequence[own - 1 : own] == [" {"]:  # Mostly a block's, and the next line is not its closer.
            hashes[own - 1] = gaps.contexts(self._above, sequence[:own], language)[-1]
        widths = self._spacing.log_probabilities(self._tables, hashes, language)
        odds = np.clip(np.logaddexp(widths[:, 1], widths[:, 2]) - widths[:, 0], -_MOST_ODDS, _MOST_ODDS).tolist()
        if self._has_one_space_before_comment:  # Some styles have two.
            odds[-1] = float(np.clip(widths[-1, 2] - widths[-1, 1], -_MOST_ODDS, _MOST_ODDS))
        is_seen = np.ptp(widths, axis=1) > 0  # Two signs that no count has met may be one operator, as R's `**` is.
        groups: dict[tuple[object, ...], list[int]] = defaultdict(list)
        usualness, typed = 0.0, 0
        tight = markup.tight(sequence, self._in_markup) if language.has_markup else set()
        for at, owner in enumerate(_owners(sequence)):
            if not at or self._is_fixed[at] or at in tight or (is_word(sequence[at - 1]) and is_word(sequence[at])):
                continue
            if self._is_spaced[at]:
                usualness, typed = usualness + _chance(odds[at]), typed + 1
            elif is_seen[at] and not self._joins(sequence[at - 1], sequence[at]):
                groups[(*owner, abs(odds[at]) > _SETTLED_ODDS / 2 and odds[at] < 0)].append(at)
        decisions = [(sum(odds[at] for at in group) / len(group), group) for group in groups.values()]
        usualness += sum(_chance(abs(each)) for each, _ in decisions)

        before_comment = "  " if widths[-1, 2] > widths[-1, 1] and not self._has_one_space_before_comment else " "

        def layout(flipped: list[int]) -> Layout:
            spaced = [at for n, (each, group) in enumerate(decisions) if (each > 0) != (n in flipped) for at in group]
            loss = sum(abs(decisions[n][0]) for n in flipped)
            space = {at: before_comment if sequence[at] == A_COMMENT else " " for at in spaced}
            added = {piece: space[at] for at, piece in enumerate(self._pieces) if at in space and piece is not None}
            in_ending = [space.get(at, "") for at, piece in enumerate(self._pieces) if piece is None]
            return Layout(added, in_ending, usualness - loss, loss, typed)

        unsure = sorted((abs(each), n) for n, (each, _) in enumerate(decisions) if abs(each) < _SETTLED_ODDS)
        flips = [
            [],
            *([n] for _, n in unsure[:_OTHER_LAYOUTS]),
            [n for n, (each, group) in enumerate(decisions) if each > 0 and any(self._pieces[at] for at in group)],
        ]
        return list(map(layout, map(list, dict.fromkeys(map(tuple, flips)))))

    @staticmethod
    def _joins(left: str, right: str) -> bool:
        return left[1:] in tuple(_FORM_AN_OPERATOR) and right[1:2] == left[1:]


def _chance(odds: float) -> float:
    return -math.log1p(math.exp(-odds))
