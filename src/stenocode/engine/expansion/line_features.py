"""What the rankers are told about whole readings of a line."""

import numpy as np

from stenocode.engine import brackets, channel
from stenocode.engine.arrays import Floats
from stenocode.engine.channel import Mode
from stenocode.engine.counts.mixture import CELL_NAMES, Mixer
from stenocode.engine.expansion.endings import next_indent
from stenocode.engine.expansion.spaces import style
from stenocode.engine.expansion.typed_line import TypedLine
from stenocode.engine.expansion.word_beam import Choice, WordBeam
from stenocode.engine.knowledge import Knowledge
from stenocode.engine.ranking.features import Columns
from stenocode.engine.reader import Cursor

_HABIT = 0.4  # People shorten most words of a line or few.
_ENDING_PRIOR, _AFTER_CLOSER_PRIOR, _RARE_PRIOR = -1.0, -1.0, -2.0
_ADDED = {"adds_colon": ":", "adds_semicolon": ";", "adds_brace": "{", "adds_call": "()"}
_BREAKS = "(", "[", "{", ","  # After these a statement often goes on below.
_NEXT_LINE_WEIGHT = 0.3
_ENDING_CELLS = [
    at for at, cell in enumerate(CELL_NAMES) if cell.split(":")[1] in ("1+2", "callee+bracket+1", "head+1+shape2")
]
_ENDING_SHARES = tuple(f"ending_share:{CELL_NAMES[at]}" for at in _ENDING_CELLS)
_OF_WORDS = (
    *"uncounted keyword in_sight recency on_line capital_left_out letters_saved".split(),
    *(f"frequency:{scope}" for scope in ("near", "file", "repository")),
)
_CHANGED = (
    "changed_declared",
    "changed_known",
    "word_chance",
    "word_worst",
    "shortened",
    "channel",
    "spelled",
    *channel.WAYS[1:],
)


class LineFeatures:
    def __init__(self, cursor: Cursor, knowledge: Knowledge, mixer: Mixer, line: TypedLine, beam: WordBeam) -> None:
        self._cursor, self._knowledge, self._mixer, self._line, self._beam = cursor, knowledge, mixer, line, beam
        # [position, ending]: those of each ending, and that of the next line's first symbol after it.
        self._own, self._next = np.zeros((2, len(line.symbols), len(line.endings)), np.float32)
        for index, (ending, branch) in enumerate(zip(line.endings, line.ending_branches, strict=True)):
            stop = branch.start + len(ending.symbols) + 1
            self._own[branch.start : stop, index], self._next[stop : branch.stop, index] = (not line.goes_on,) * 2
        self._first = min([*beam.positions[:1], line.typed])

    def rough(self, by_choice: Columns, by_ending: Columns, by_both: Columns) -> Floats:
        """[choice, ending]"""
        words = by_choice["prior"] + by_choice["style"]
        return np.asarray(
            by_both["counts"] + _NEXT_LINE_WEIGHT * by_both["next_line"] + words[:, None] + by_ending["ending_prior"]
        )

    def of_counts(self, choices: list[Choice], words: list[list[str]]) -> Columns:
        """[choice, ending]"""
        line, count, first = self._line, len(choices), self._first
        codes, ids = np.tile(line.codes, (count, 1)), np.repeat(line.ids[:, None], count, axis=1)
        for slot, picked in zip(self._beam.slots, np.array(choices).T, strict=True):
            codes[:, len(line.above) + slot.position], ids[:, :, slot.position] = (
                slot.codes[picked],
                slot.ids[:, picked],
            )
        positions = np.arange(first, len(line.symbols))
        evidence = line.evidence(codes, positions, ids[:, :, first:].reshape(len(ids), -1, 1))
        steps = self._mixer.log_probabilities(evidence).reshape(count, -1)
        own, following = self._own[first:], self._next[first:]
        whole = own + (positions < line.typed)[:, None]
        syntax, unheard_of = self._knowledge.syntax_steps(line.above, words, line.where[first:])
        starts = [branch.start - first for branch in line.ending_branches]
        return {
            "counts": steps @ whole,
            "counts_worst": (steps[..., None] * whole).min(axis=1),
            "ending_counts": steps @ own,
            "next_line": steps @ following,
            "syntax": syntax @ whole,
            "syntax_worst": (syntax[..., None] * whole).min(axis=1),
            "ending_syntax": syntax @ own,
            "next_line_syntax": syntax @ following,
            "unheard_of": unheard_of[..., :3].sum(axis=2) @ whole,
            _ENDING_SHARES: np.sqrt(evidence.shares.reshape(count, len(positions), -1)[:, starts][..., _ENDING_CELLS]),
        }

    def of_choices(self, choices: list[Choice], words: list[list[str]]) -> Columns:
        slots, count = self._beam.slots, len(choices)
        priors, in_full, worst = np.zeros((3, count))
        traits, changed = np.zeros((count, len(_OF_WORDS))), np.zeros((count, len(_CHANGED)))
        for slot, picked in zip(slots, np.array(choices).T, strict=True):
            known, names, is_changed = slot.features, slot.features.names, picked > 0
            is_spelled, chances = picked >= len(known), np.log(slot.chances[picked] + 1e-4)
            traits += known.values[picked * ~is_spelled][:, list(map(names.index, _OF_WORDS))] * ~is_spelled[:, None]
            is_known = known["frequency:near"][0] + known["frequency:file"][0] + known["keyword"][0] > 0
            is_declared = known["declared"][0] or known["assigned"][0]
            fits = np.array(list(slot.found.values()))[picked]
            ways = fits[:, 1:] == np.arange(1, len(channel.WAYS))
            zeros = np.zeros(count)
            parts = (
                is_changed * is_declared,
                is_changed * is_known,
                chances,
                zeros,
                is_changed,
                fits[:, 0],
                is_spelled,
                ways,
            )
            changed += np.column_stack(parts)
            priors, worst = priors + slot.priors[picked], np.minimum(worst, chances)
            in_full += ~is_changed * (is_known and known["typed_length"][0] > 3)
        changed[:, _CHANGED.index("word_worst")] = worst
        typed = np.array([slot.words[0] for slot in slots])
        chosen = np.array([[each[slot.position] for slot in slots] for each in words], str).reshape(count, -1)
        shortened = changed[:, _CHANGED.index("shortened")]
        return {
            "prior": priors,
            "style": np.array([style(*each, _HABIT) for each in zip(shortened, in_full, strict=True)]),
            "in_full": in_full,
            "keyword_first": np.array([each[0] in self._line.language.keywords for each in words]),
            "repeats": np.array([len(each) - len(set(map(channel.flat, each))) for each in chosen.tolist()]),
            "split_readings": ((typed[:, None] == typed) & (chosen[:, None] != chosen[:, :, None])).sum(axis=(1, 2)),
            _OF_WORDS: traits,
            _CHANGED: changed,
        }

    def of_endings(self) -> Columns:
        endings, last = self._line.endings, self._last()
        closers, outer = np.array([[len(each.closers), each.outer] for each in endings]).T
        is_added = np.arange(len(endings)) > 0
        adds = np.array([[sign in (each.sign, each.call) for sign in _ADDED.values()] for each in endings])
        rare = _RARE_PRIOR * (adds[:, 2:].sum(axis=1) + (outer > 0))
        return {
            "ending_prior": is_added * (_ENDING_PRIOR + _AFTER_CLOSER_PRIOR * (last in (")", "]", "}"))) + rare,
            "closers": closers,
            "outer_closers": outer,
            "adds_quote": np.array([bool(each.quote) for each in endings]),
            tuple(_ADDED): adds,
            "breaks_off": np.array(
                [each.left_open > 0 and (bool(each.closers) or last not in _BREAKS) for each in endings]
            ),
            ("left_open", "owed", "surplus"): np.array([[each.left_open, each.owed, each.surplus] for each in endings]),
        }

    def _last(self) -> str:
        return self._line.symbols[self._line.own - 1].strip() if self._line.own else ""

    def of_line(self, mode: Mode) -> Columns:
        line, cursor, last = self._line, self._cursor, self._last()
        return {
            "ends_with_opener": last in brackets.CLOSER_OF,
            "ends_with_brace": last == "{",
            "ends_with_closer": last in brackets.CLOSER_OF.values(),
            "ends_with_comma": last == ",",
            "ends_with_word": last[:1].isidentifier(),
            "inside_call": cursor.opened[-1:] in ("(", "["),
            "next_indent": next_indent(cursor),
            "has_below": bool(cursor.below),
            "line_length": len("".join(line.pieces).strip()),
            "unknown_words": sum(slot.none for slot in self._beam.slots),
            "slots": len(self._beam.slots),
            "other_words": len(line.words) - len(self._beam.slots),
            "any_word": mode.shortens_any_word,
            "free": mode.is_free,
            "goes_on": mode.goes_on,
            "personal": bool(line.tables[2].vocabulary),
        }
