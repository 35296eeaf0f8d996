"""Finding the words that a typed word may stand for."""

import math
from collections.abc import Iterable
from functools import cache, cached_property, lru_cache
from itertools import islice
from weakref import WeakKeyDictionary

import numpy as np

from stenocode.engine import channel, shortening, user_habits
from stenocode.engine.channel import Fit, Mode
from stenocode.engine.counts.mixture import CORPUS, FILE
from stenocode.engine.counts.symbols import VIEW_NAMES, Codes, is_word
from stenocode.engine.counts.tables import ABSENT, Table
from stenocode.engine.knowledge import Knowledge
from stenocode.engine.reader import Cursor
from stenocode.languages import Language

Found = dict[str, Fit]

_LONGEST_TYPED = 80
# Per scope: how many of the commonest matches are looked at, and how many of them are kept.
_LIMITS = ((80, 32), (60, 20), (80, 24), (24, 8))
_FOLLOWERS = 16
_TELLING_VIEWS = [VIEW_NAMES.index(view) for view in ("1", "1+2", "callee+bracket+1", "word+1")]
_SLIPPED_WORDS = 6
_REMEMBERED = 2_000
_OUTSIDE_THE_SET = math.log(0.03)
_remembered: WeakKeyDictionary[Table, dict[tuple[str, Mode], Found]] = WeakKeyDictionary()


def _lines(words: Iterable[str]) -> str:
    return "\n".join(["", *words])


@cache
def _standard(language: Language) -> tuple[str, str]:
    return _lines(sorted(language.keywords)), _lines(sorted(language.standard_names))


def among(typed: str, lines: str, mode: Mode, most: int | None = None) -> Found:
    """`lines` has a line break before each word."""
    keys, matches = channel.flat(typed), islice(shortening.matcher(typed).finditer(lines), most)
    return {match[1]: channel.fit(typed, keys, match[1], mode) for match in matches if match[1] != typed}


def _best(found: Found, count: int, rarity: float) -> Found:
    """The words come commonest first."""
    scored = sorted((rarity * math.log(rank) - fit[0], word) for rank, (word, fit) in enumerate(found.items(), 1))
    return {word: found[word] for _, word in scored[:count]}


@lru_cache(1 << 10)
def _in_language(typed: str, language: Language, mode: Mode) -> Found:
    keywords, standard = _standard(language)
    return among(typed, keywords, mode) | _best(among(typed, standard, mode), 8, 0)


def _in_table(typed: str, table: Table, mode: Mode, looked_at: int, kept: int) -> Found:
    remembered = _remembered.setdefault(table, {})
    if (typed, mode) not in remembered:
        if len(remembered) >= _REMEMBERED:
            remembered.clear()
        found = among(typed, table.listed(typed[0]), mode, looked_at)
        if len(found) >= looked_at - 1:  # A rare word that fits well may lie past them.
            closest = [*table.with_shorthand(typed, kept), *table.starting_with(typed, kept)]
            found |= among(typed, _lines(closest), mode)
        remembered[typed, mode] = _best(found, kept, 0.6)
    return remembered[typed, mode]


def _followers(typed: str, tables: list[Table], contexts: Codes, mode: Mode) -> Found:
    """The words that were seen after these contexts, which a short typed word would not find among all."""
    words: list[str] = []
    for table in tables[FILE:]:
        for context in dict.fromkeys(contexts[:, _TELLING_VIEWS].ravel().tolist()) if table.vocabulary else ():
            ids, counts = table.followers(np.uint64(context), (0, ABSENT))
            fitting = table.initials[ids] == ord(channel.flat(typed)[0])
            best = ids[fitting][np.argsort(~counts[fitting], kind="stable")[: 4 * _FOLLOWERS]]
            matches = shortening.matcher(typed).findall(_lines(map(table.vocabulary.__getitem__, best.tolist())))
            words += matches[:_FOLLOWERS]
    return _best(among(typed, _lines(dict.fromkeys(words)), mode), 2 * _FOLLOWERS, 0.3)


def _slipped(typed: str, lists: list[str], mode: Mode) -> Found:
    """Words that start with what may have been meant."""
    found, meant = {}, list(dict.fromkeys(channel.slips(channel.flat(typed))))
    for lines in lists:
        flat, words = channel.flat(lines), None
        for keys in meant:
            at = flat.find(f"\n{keys}\n")
            if (at := flat.find(f"\n{keys}") if at < 0 and len(keys) > channel.LEAST_SLIPPED else at) >= 0:
                words = words or lines.split("\n")
                word = words[flat.count("\n", 0, at + 1)]
                found[word] = channel.fit(keys, keys, word, mode)[0] + channel.SLIP_CHANCE, channel.SLIP
    return _best(found, _SLIPPED_WORDS, 0)


class Finder:
    def __init__(self, cursor: Cursor, knowledge: Knowledge, mode: Mode) -> None:
        self._cursor, self._knowledge, self._mode = cursor, knowledge, mode
        self._tables = knowledge.scopes(cursor)
        self._found: dict[str, Found] = {}
        self.habits = knowledge.habits if mode.shortens_any_word else user_habits.NONE

    @cached_property
    def _at_hand(self) -> str:
        return _lines(filter(is_word, {**self._cursor.mentions, **self._cursor.in_sight}))

    def anywhere(self, typed: str) -> Found:
        """Whatever the context. The first is the word as typed."""
        if typed not in self._found:
            others = self._by_any_letters(typed) if self._mode.shortens_any_word else self._by_letter(typed)
            self._found[typed] = {typed: channel.kept(typed)} | others | self._as_repaired(typed)
        return self._found[typed]

    def in_context(self, typed: str, contexts: Codes, on_line: Iterable[str]) -> Found:
        """`on_line` are the words that the likeliest readings have before it."""
        found = self.anywhere(typed)
        if not self.can_be_short(typed):
            return found
        found = found | among(typed, _lines(on_line), self._mode)
        return found | _followers(typed, self._tables, contexts, self._mode) if len(typed) <= 3 else found

    def can_be_short(self, typed: str) -> bool:
        return self._mode.shortens_any_word and len(typed) <= _LONGEST_TYPED and bool(channel.flat(typed))

    def is_local(self, word: str) -> bool:
        """Whether the language, the open files or the repository have it."""
        return word in self._cursor.language.keywords or any(t.id(word) != ABSENT for t in self._tables[:CORPUS])

    def _as_repaired(self, typed: str) -> Found:
        """Not the names of another project."""
        meant, standard = self.habits.words.get(typed, ()), self._cursor.language.standard_names
        return among(typed, _lines(word for word in meant if self.is_local(word) or word in standard), self._mode)

    def _by_letter(self, typed: str) -> Found:
        keywords = sorted(word for word in self._cursor.language.keywords if word[0] == typed)
        found = dict.fromkeys(keywords, (_OUTSIDE_THE_SET, channel.SCATTERED))
        return found | dict.fromkeys(self._knowledge.by_letter.get(typed, ()), (0.0, channel.PREFIX))

    def _by_any_letters(self, typed: str) -> Found:
        if not self.can_be_short(typed):
            return {}
        mode, language = self._mode, self._cursor.language
        found = _in_language(typed, language, mode) | _best(among(typed, self._at_hand, mode), 20, 0)
        for table, limits in zip(self._tables, _LIMITS, strict=True):
            found |= _in_table(typed, table, mode, *limits) if table.vocabulary else {}
        if mode.is_free and len(typed) >= channel.LEAST_SLIPPED and not self.is_local(typed):
            initials = dict.fromkeys(channel.flat(typed)[:2])
            lists = [table.listed(initial) for table in self._tables[:CORPUS] for initial in initials]
            found = _slipped(typed, [f"{lines}\n" for lines in (*lists, *_standard(language))], mode) | found
            found.pop(typed, None)
        return found
