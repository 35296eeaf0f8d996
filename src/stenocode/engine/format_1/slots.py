"""The words that each typed word may stand for."""

from dataclasses import dataclass
from itertools import islice

import numpy as np

from stenocode.engine import shortening
from stenocode.engine.arrays import Floats
from stenocode.engine.counts.mixture import CORPUS, identify
from stenocode.engine.counts.symbols import Codes, encode
from stenocode.engine.counts.tables import ABSENT, Table
from stenocode.engine.format_1 import relations as related
from stenocode.engine.knowledge import Knowledge
from stenocode.engine.ranking.features import Columns, Features
from stenocode.engine.reader import Cursor

# Per scope: how many words to take by their standard shorthand, and by any other.
_LIMITS = ((40, 12), (40, 8), (100, 10), (16, 4))
_RECASED_PRIOR = -2.5
_FOREIGN_PRIOR = -1.0  # For a word that only the corpus knows. People seldom shorten those.
_KNOWN_PART_PRIOR = -4.0  # For a part of a new name that is a word somewhere,
_LETTER_PRIOR = -2.0  # and per letter of one that is not.
_LONGEST_SHORTHAND = 40
_RELATIONS = np.array(related.RELATIONS)


@dataclass(frozen=True)
class Slot:
    """A typed word with more than one reading. The first is the word as typed."""

    words: list[str]
    codes: Codes  # [word]
    ids: Codes  # [scope, word]
    priors: Floats  # [word]
    traits: Features  # Of each word. The ranker sums them over a line.


def readings(typed: str, mode: str, knowledge: Knowledge, tables: list[Table]) -> dict[str, int]:
    """Each word that `typed` may be, with its relation to `typed`."""
    found = {typed: related.KEPT}
    if mode == "letters":
        return found | dict.fromkeys(knowledge.by_letter.get(typed, ()), related.STANDARD)
    if len(typed) <= _LONGEST_SHORTHAND:
        known = []
        for table, (standard, other) in zip(tables, _LIMITS, strict=True):
            matches = islice(shortening.matcher(typed).finditer(table.listed(typed[0])), other)
            known += [*table.with_shorthand(typed, standard), *(match[1] for match in matches)]
        for word in dict.fromkeys(
            [*known, *sorted(word for word in knowledge.language.keywords if word[0] == typed[0])]
        ):
            if (relation := related.relation(typed, word)) is not None:
                found[word] = relation
    return found


def _prior(relation: int, word: str) -> float:
    """Rough log odds of typing a word in this way. They steer the search, and the ranker corrects them."""
    if relation == related.LEADING:
        return -1.5 - 1.0 * len(shortening.parts(word))
    if relation == related.SCATTERED:
        return -3 - 0.4 * len(word)
    return _RECASED_PRIOR * (relation == related.RECASED)


def _spelling(typed: str, tables: list[Table]) -> float:
    """Rough log odds that a new name is spelled so: `fresh_db` is a likely one, and `frdb` is not."""
    return sum(
        _KNOWN_PART_PRIOR
        if len(part) > 2 and any(table.id(part) != ABSENT for table in tables)
        else _LETTER_PRIOR * len(part)
        for part in map(str.lower, shortening.parts(typed) or (typed,))
    )


def make_slot(found: dict[str, int], mode: str, knowledge: Knowledge, cursor: Cursor, ages: dict[str, int]) -> Slot:
    """`ages` says how many symbols back each word of the window was last used."""
    words, language = list(found), knowledge.language
    tables = knowledge.scopes(cursor)
    typed, ids = words[0], identify(tables, words)
    relations = np.array(list(found.values()))
    keyword = np.array([word in language.keywords for word in words])
    local = (ids[:CORPUS] != ABSENT).any(axis=0) | keyword
    priors = np.array([_prior(relation, word) for word, relation in found.items()], np.float32)
    spelling = _spelling(typed, tables)
    if not local[0] and ids[CORPUS, 0] == ABSENT:
        relations[0], priors[0] = related.NEW, spelling
    elif not local[0] and mode == "shorthand":
        priors[0] = _FOREIGN_PRIOR
    shortened = relations > related.NEW
    if mode == "shorthand":
        priors += 3 * _FOREIGN_PRIOR * (shortened & ~local)
    lengths = np.array([len(word) for word in words])
    age = np.array([ages.get(word, 0) for word in words])
    traits: Columns = {
        "shortened": shortened,
        "in_full": ~shortened & local & (len(typed) > 2),
        related.RELATION_NAMES: relations[:, None] == _RELATIONS,
        "new_length": (relations == related.NEW) * min(len(typed), 6),
        "spelling": (~shortened & ~local) * max(spelling, -16),
        "short_unknown": ~shortened & ~local & (len(typed) <= 2),
        "single_letter": ~shortened & (len(typed) == 1),
        "foreign": shortened & ~local,
        "letters_saved": shortened * np.log(np.maximum(lengths - len(typed), 1)),
        "typed_share": (relations > related.RECASED) * len(typed) / lengths,
        "keyword": keyword,
        "recency": (age > 0) / np.log2(age + 2),
        "mentioned": shortened & (age == 0) & [word in cursor.mentions for word in words],
        "on_topic": shortened * list(map(cursor.on_topic, words)),
    }
    return Slot(words, encode(words, language), ids, priors, Features.of(len(words), traits))
