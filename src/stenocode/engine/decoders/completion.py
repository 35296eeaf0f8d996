"""Completing the word at the cursor."""

import math
from collections.abc import Mapping

import numpy as np

from stenocode.engine import shortening
from stenocode.engine.arrays import Floats
from stenocode.engine.backbone.prompt import Backbone, Prompt, word_end
from stenocode.engine.channel import FREE, SLIP, begun, flat
from stenocode.engine.counts.mixture import (
    CELL_NAMES,
    FILE,
    FREQUENCIES,
    NEAR,
    Evidence,
    Mixer,
    followers,
    gather,
    identify,
)
from stenocode.engine.counts.symbols import END_OF_LINE, VIEWS, contexts, encode, is_word, sources, symbols
from stenocode.engine.counts.tables import ABSENT
from stenocode.engine.decoders.word_search import WordSearch
from stenocode.engine.knowledge import NOTHING, Knowledge, Scored
from stenocode.engine.ranking.features import Columns, Features
from stenocode.engine.ranking.ranker import Ranker
from stenocode.engine.reader import Cursor, ages
from stenocode.engine.readings import Finder
from stenocode.languages.tokens import COMMENT, STRING, WORD

DRAFTED = 32
SURE = 0.93
_PER_CELL = 20
_LEAST_WEIGHT = 0.001
_KNOWN_BUDGET = 22  # Pieces of drafted words that the backbone scores.
_PASSES = 3  # After the first; _PASSES_UNSTOPPED without early stopping.
_PASSES_UNSTOPPED = 6
_UNCOUNTED_PRIOR = -7.5  # One word's share of the chance of a word that no count knows.
_LEAST_SHARE = -12.0
_HOPELESS = -6.0  # Below the best rough score, a word is not worth the backbone's time.
_BACKBONE_WEIGHT = 0.6
_FINISHED = -3.0  # Against the best longer word, in log odds. Taking a finished word for a prefix does the more harm.
_LEAST_SHORTHAND, _SHORTHAND_PRIOR, _FAIR_SHORTHAND = 2, -1.0, -6.0
_MADE_UP, _TELLING, _RIVAL = 0.25, 3, 0.4
_SHARES = tuple(f"share:{cell}" for cell in CELL_NAMES)


def split_line(cursor: Cursor) -> tuple[str, str]:
    """The line before the word being typed, and that word so far."""
    texts = [text for _, text in cursor.line]
    return ("".join(texts[:-1]), texts[-1]) if texts and cursor.line[-1][0] == WORD else ("".join(texts), "")


def in_code(cursor: Cursor) -> bool:
    """False in a comment or string, and right after one, where no word can start."""
    return not cursor.line or cursor.line[-1][0] not in (COMMENT, STRING)


def is_finished(cursor: Cursor, knowledge: Knowledge, mixer: Mixer, rivals: list[str]) -> bool:
    """Whether the typed word can stand as it is: a keyword, a name in the open code, or nearly as likely as these."""
    word = split_line(cursor)[1]
    if word in cursor.language.keywords or word in symbols(cursor.line[:-1]):
        return True
    known = identify(knowledge.scopes(cursor), [word, *rivals]) != ABSENT
    if known[NEAR, 0] or known[FILE, 0]:
        return True
    if not known[:, 0].any():  # A new name is as good as one that the backbone has made up from it.
        return bool(rivals) and not known.any()
    scores = Completion(cursor, knowledge, mixer).scores([word, *rivals])[1]
    return bool(scores[0] >= scores.max() + _FINISHED)


class Completion:
    def __init__(
        self,
        cursor: Cursor,
        knowledge: Knowledge,
        mixer: Mixer,
        back_up: bool = True,
        early_stopping: bool = True,
        for_format_1: bool = False,
    ) -> None:
        self._cursor, self._knowledge, self._mixer = cursor, knowledge, mixer
        self._back_up, self._early_stopping = back_up, early_stopping
        self._tables = knowledge.scopes(cursor)
        self._stem, self._prefix = split_line(cursor)
        self._may_be_short = len(flat(self._prefix)) >= _LEAST_SHORTHAND and not for_format_1
        self._for_format_1, self._real = for_format_1, list[str]()
        self.favoured: Mapping[str, float] = {}
        self._line = symbols(cursor.line[:-1] if self._prefix else cursor.line)
        self._above = [END_OF_LINE, *cursor.above, *self._line]
        codes = encode([*self._above, "word"], cursor.language)
        self._where = sources(codes)[-1:]
        self._hashes = contexts(codes, self._where)
        self._mass = -12.0  # The log probability of all that the counts propose.
        self._ages = ages(self._above)
        bracket = self._where[0, 5]
        self._in_brackets = set(self._above[bracket:]) if bracket else set()

    def _propose(self) -> list[str]:
        spans = [table.words_from(self._prefix) for table in self._tables]
        least = 0 if self._prefix else _LEAST_WEIGHT
        found = followers(self._tables, self._mixer, self._hashes, spans, _PER_CELL, least)
        found += [
            *filter(is_word, self._ages),
            *self._cursor.mentions,
            *sorted(self._cursor.language.keywords if self._prefix else ()),
        ]
        found = list(filter(self._fits, found))
        if self._may_be_short:
            on_line, finder = filter(is_word, self._line), Finder(self._cursor, self._knowledge, FREE)
            short = finder.in_context(self._prefix, self._hashes, on_line).items()
            found += [word for word, (_, way) in short if way != SLIP and len(word) > len(self._prefix)]
        return list(dict.fromkeys(found))

    def _chance_of_keys(self, word: str) -> float:
        return 0 if word.startswith(self._prefix) else _SHORTHAND_PRIOR + begun(self._prefix, word)

    def _fits(self, word: str) -> bool:
        return len(word) > max(len(self._prefix), 1) and word.startswith(self._prefix)

    def draft(self) -> Scored:
        """The best words by the counts alone."""
        self._words = self._propose()
        if not self._words:
            return NOTHING
        scores = self.scores(self._words)[1]
        self._mass = float(np.logaddexp.reduce(scores))
        scores += [3.0 * (word in self._line) for word in self._words]  # The counts end above the current line.
        self._words = [self._words[index] for index in np.argsort(-scores, kind="stable")[:DRAFTED].tolist()]
        self._drafted = self._features(self._words)
        return Scored(self._words, self._drafted)

    def refine(self, backbone: Backbone, ranker: Ranker) -> Scored:
        """Let the backbone score the draft and add words of its own. `ranker` is the one for drafts."""
        language, words = self._cursor.language, self._words
        prompt = Prompt(backbone, self._cursor, self._stem)
        search, tree = WordSearch(prompt, language, self._stem, self._prefix, self._back_up), prompt.tree
        paths = prompt.paths([self._stem + word for word in words])
        drafts = np.log(ranker.probabilities(self._drafted) + 1e-9) if words else np.zeros(0)
        hopes = 0.5 * drafts + _BACKBONE_WEIGHT * np.array(list(map(tree.glimpse, paths)))
        order = [index for index in np.argsort(-hopes).tolist() if hopes[index] >= hopes.max() + _HOPELESS]
        own = search.paths()
        grown = tree.grow([*own, *(paths[index] for index in order)], _KNOWN_BUDGET + len(own))[len(own) :]
        leaves = {words[index]: leaf for index, leaf in zip(order, grown, strict=True) if leaf}
        search.advance()
        for _ in range((_PASSES if self._early_stopping else _PASSES_UNSTOPPED) - 1):
            if not search.promising(list(leaves.values()), self._early_stopping):
                break
            tree.grow(search.paths(), _KNOWN_BUDGET)
            search.advance()
        leaves = {word: leaf for word, leaf in search.finished.items() if self._fits(word)} | leaves
        if not leaves:
            return NOTHING

        added = [word for word in leaves if word not in words]
        features = self._drafted if words else self._features(added)
        if words and added:
            features = features.extended(self._features(added))
        drafts = np.log(ranker.probabilities(features) + 1e-9)
        rows = [(words + added).index(word) for word in leaves]
        ends = np.array([word_end(leaf, language) for leaf in leaves.values()])
        fits = ends + [leaf.log_probability + self._chance_of_keys(word) for word, leaf in leaves.items()]
        shares = np.maximum(fits - np.logaddexp.reduce(fits), _LEAST_SHARE)
        mixed = np.logaddexp(drafts[rows], shares)  # Either can be right about a word that the other cannot know.
        columns: Columns = {
            "rough": 1 + 0.6 * mixed + 0.25 * (drafts[rows] + shares),
            "draft": drafts[rows],
            "fit_share": shares,
            "mixed": mixed,
            "fit": np.maximum(fits, 2 * _LEAST_SHARE),
            "ending": ends,
            "pieces": [leaf.depth for leaf in leaves.values()],
            "own": [word in search.finished for word in leaves],
            features.names: features.values[rows],
        }
        judged = Features.of(len(leaves), columns)
        if self._prefix and not self._for_format_1:
            self._doubt_inventions(list(leaves), judged)
        return Scored(list(leaves), judged)

    def _doubt_inventions(self, words: list[str], known: Features) -> None:
        """The backbone cannot know a repository's names. A made-up one does more harm than a real one that is wrong."""
        is_made_up = (known["uncounted"] > 0) & (known["mentioned"] + known["standard_name"] + known["on_line"] == 0)
        is_own = known["frequency:near"] + known["frequency:file"] + known["frequency:repository"] > 0
        if (fits := is_own & (known["channel"] > _FAIR_SHORTHAND)).any():
            self.favoured = {word: _MADE_UP for word, each in zip(words, is_made_up, strict=True) if each}
            self._real = [word for word, each in zip(words, fits, strict=True) if each]

    def real_first(self, chances: dict[str, float]) -> dict[str, float]:
        """Once enough is typed to tell names apart, no made-up word comes before a likely one of the user's own.

        A word that is far likelier stays first, since no count knows the names of a library that is new here.
        """
        real = max(map(chances.__getitem__, self._real), default=0)
        made_up = max((chance for word, chance in chances.items() if word in self.favoured), default=0)
        if len(self._prefix) < _TELLING or not _RIVAL * made_up <= real <= made_up or not made_up:
            return chances
        return {
            word: chance * (0.99 * real / made_up if word in self.favoured else 1) for word, chance in chances.items()
        }

    def scores(self, words: list[str]) -> tuple[Evidence, Floats]:
        evidence = gather(self._tables, self._hashes, identify(self._tables, words)[:, None])
        return evidence, self._mixer.log_probabilities(evidence)[0] + _UNCOUNTED_PRIOR * evidence.new[0] + np.array(
            list(map(self._chance_of_keys, words)), np.float32
        )

    def _features(self, words: list[str]) -> Features:
        evidence, scores = self.scores(words)
        keywords, last = self._cursor.language.keywords, self._above[-1]
        earlier = {symbol.lower() for symbol in self._line}  # As in `Foo foo`.
        mentions, since = self._cursor.mentions, [self._ages.get(word, 0) for word in words]
        followed_by = [self._above[1 - age] if age > 1 else "" for age in since]
        used, where = np.unique(self._where, return_inverse=True)
        above = [self._above[at] for at in used]
        columns: Columns = {
            "counts_rough": scores - self._mass + 1,
            "counts": scores,
            "uncounted": evidence.new[0],
            "channel": list(map(self._chance_of_keys, words)),
            "in_sight": [word in self._cursor.in_sight for word in words],
            "standard_name": [word in self._cursor.language.standard_names for word in words],
            "recency": [bool(age) / math.log2(age + 2) for age in since],
            "on_line": [0 < age <= len(self._line) for age in since],
            "in_same_brackets": [word in self._in_brackets for word in words],
            "was_called": [symbol == " (" for symbol in followed_by],
            "was_assigned": [symbol in (" =", " <-") for symbol in followed_by],
            "on_topic": list(map(self._cursor.on_topic, words)),
            "mentioned": [
                0 if age or word not in mentions else 1 / math.log2(mentions[word] + 2)
                for word, age in zip(words, since, strict=True)
            ],
            "parts": [len(shortening.parts(word)) or 1 for word in words],
            "echoes_line": [word.lower() in earlier for word in words],
            "length": [math.log(len(word)) for word in words],
            "keyword": [word in keywords for word in words],
            "capital": [word[0].isupper() for word in words],
            _SHARES: np.sqrt(evidence.shares[0].T),
            FREQUENCIES: np.log1p(evidence.counts[0, :: len(VIEWS)].T),
            **self._knowledge.syntax(above, [[word] for word in words], where.reshape(1, -1)),
            "prefix": min(len(self._prefix), 5),
            "counted_mass": self._mass,
            "personal": bool(self._tables[2].vocabulary),
            "in_brackets": bool(self._in_brackets),
            "starts_line": last == END_OF_LINE,
            "is_member": last in (" .", " $", " ::"),
            "is_argument": last in (" (", " ,"),
            "after_word": is_word(last),
        }
        return Features.of(len(words), columns)
