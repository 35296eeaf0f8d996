"""What the word ranker is told about the readings of one typed word."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from stenocode.engine import brackets, channel, shortening
from stenocode.engine.arrays import Floats
from stenocode.engine.channel import Mode
from stenocode.engine.counts.mixture import CELL_NAMES, FREQUENCIES, Evidence
from stenocode.engine.counts.symbols import END_OF_LINE, VIEWS, is_word
from stenocode.engine.counts.tables import ABSENT, Table
from stenocode.engine.expansion.typed_line import TypedLine
from stenocode.engine.ranking.features import Columns, Features
from stenocode.engine.reader import Cursor, ages
from stenocode.engine.readings import Finder, Found

_KNOWN_PART_PRIOR = -4.0  # For a part of a new name that is a word somewhere,
_LETTER_PRIOR = -2.0  # and per letter of one that is not.
_SHARES = tuple(f"share:{cell}" for cell in CELL_NAMES if not cell.endswith(":any"))
_NOT_ANY = [at for at, cell in enumerate(CELL_NAMES) if not cell.endswith(":any")]
_MEMBER_SIGNS = " .", " ?.", " $", " ::", " @", " #"


def spelling(typed: str, tables: list[Table]) -> float:
    """Rough log odds that a new name is spelled so: `fresh_db` is a likely one, and `frdb` is not."""
    return sum(
        _KNOWN_PART_PRIOR
        if len(part) > 2 and any(table.id(form) != ABSENT for table in tables for form in (part, part.lower()))
        else max(_LETTER_PRIOR * len(part), -14)
        for part in shortening.parts(typed) or (typed,)
    )


@dataclass(frozen=True)
class Contest:
    """The readings of one typed word, and how the search has scored them. The first is the word as typed."""

    position: int
    found: Found
    rough: Floats
    before: Floats  # The log probability of each word after the readings so far,
    after: Floats  # and of the symbols that follow it.
    evidence: Evidence  # After the best reading so far.
    earlier: list[str]  # The symbols of that reading.


class WordFeatures:
    def __init__(self, cursor: Cursor, line: TypedLine, finder: Finder, mode: Mode) -> None:
        self._cursor, self._line = cursor, line
        self._ages, self._below = ages(cursor.above), set(cursor.below)
        self._typed = Counter(line.symbols[at] for at in line.words)
        self._unknown = {word for word in self._typed if not finder.is_local(word)}
        self._in_full = {word for word in self._typed.keys() - self._unknown if len(word) > 4}
        self._whole_line: Columns = {
            "any_word": mode.shortens_any_word,
            "free": mode.is_free,
            "goes_on": mode.goes_on,
            "personal": bool(line.tables[2].vocabulary),
            "has_corpus": bool(line.tables[3].vocabulary),
            "file_size": math.log1p(len(line.tables[1].vocabulary) + len(line.tables[0].vocabulary)),
        }

    def of(self, contest: Contest) -> Features:
        words = list(contest.found)
        return Features.of(len(words), self._of_words(contest, words) | self._of_place(contest, words[0]))

    def _of_words(self, contest: Contest, words: list[str]) -> Columns:
        cursor, typed, evidence = self._cursor, words[0], contest.evidence
        chances, ways = np.array(list(contest.found.values())).T
        since, mentions = [self._ages.get(word, 0) for word in words], cursor.mentions
        flats, earlier = list(map(channel.flat, words)), contest.earlier[: contest.position]
        echoes = {channel.flat(word) for word in (*earlier, *(self._typed.keys() - {typed}))}
        return {
            "rough": contest.rough,
            "before": contest.before,
            "after": contest.after,
            "channel": chances,
            channel.WAYS: ways[:, None] == np.arange(len(channel.WAYS)),
            "standard": [shortening.shorthand(word) == typed for word in words],
            "length": list(map(len, flats)),
            "letters_saved": [len(each) - len(flats[0]) for each in flats],
            "parts": [len(shortening.parts(word)) for word in words],
            "keeps_last": [each[-1:] == flats[0][-1:] for each in flats],
            "capital_left_out": [word[0].isupper() and typed[0].islower() for word in words],
            "capitals_left_out": [typed.islower() and not word.islower() for word in words],
            "sigil_left_out": [word[0] in shortening.SIGILS and word[0] != typed[0] for word in words],
            "keyword": [word in cursor.language.keywords for word in words],
            "standard_name": [word in cursor.language.standard_names for word in words],
            "uncounted": evidence.new[0],
            "recency": [bool(age) / math.log2(age + 2) for age in since],
            "was_assigned": [age > 1 and self._is_assignment(cursor.above[1 - age]) for age in since],
            "mentioned": [
                1 / math.log2(mentions[word] + 2) if word in mentions and not age and word != typed else 0
                for word, age in zip(words, since, strict=True)
            ],
            "in_sight": [1 / math.log2(cursor.in_sight[word] + 2) if word in cursor.in_sight else 0 for word in words],
            "just_below": [word in self._below for word in words],
            "on_line": [word in earlier for word in words],
            "typed_on_line": [self._typed[word] - (word == typed) for word in words],
            "echoes_line": [each in echoes for each in flats],
            "on_topic": list(map(cursor.on_topic, words)),
            FREQUENCIES: np.log1p(evidence.counts[0, :: len(VIEWS)].T),
            _SHARES: np.sqrt(evidence.shares[0, _NOT_ANY].T),
        }

    def _is_assignment(self, symbol: str) -> bool:
        return symbol[1:] in self._cursor.language.assignments

    def _of_place(self, contest: Contest, typed: str) -> Columns:
        line, language, position = self._line, self._cursor.language, contest.position
        branch = line.branch_of(position)
        before = contest.earlier[branch.start : position]
        previous = before[-1] if before else END_OF_LINE
        following = line.symbols[position + 1] if position + 1 in branch else "word" if line.goes_on else END_OF_LINE
        bracket, keys = brackets.openers(brackets.unmatched(before))[-1:], channel.flat(typed)
        return {
            "typed_length": len(keys),
            "typed_parts": len(shortening.parts(typed)),
            "typed_capitals": not typed.islower(),
            "typed_vowels": sum(key in channel.VOWELS for key in keys[1:]) / max(len(keys) - 1, 1),
            "spelling": max(spelling(typed, line.tables), -24),
            "declared": previous in language.declarers,
            "in_declaration": not language.declarers.isdisjoint(before),
            "assigned": self._is_assignment(following),
            "after_word": is_word(previous) and previous not in language.keywords or previous in (" >", " ]"),
            "before_word": is_word(following),
            "is_member": previous in _MEMBER_SIGNS,
            "is_owner": following in _MEMBER_SIGNS,
            "is_called": following == " (",
            "is_key": following == " :",
            "starts_line": not position,
            "ends_line": following == END_OF_LINE,
            "in_brackets": bool(bracket),
            "in_field": branch.start > 0,
            "others_unknown": len(self._unknown - {typed}),
            "others_in_full": len(self._in_full - {typed}),
            "others_with_capitals": sum(not word.islower() for word in self._typed.keys() - {typed}),
            "others_shortened": sum(a != b for a, b in zip(contest.earlier[:position], line.symbols, strict=False)),
            **self._whole_line,
        }
