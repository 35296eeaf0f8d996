"""Completing the word at the cursor."""

import math

import numpy as np

from stenocode.engine import names
from stenocode.engine.backbone import Backbone, Prompt, word_end
from stenocode.engine.knowledge import NOTHING, Knowledge, Scored
from stenocode.engine.network import Floats
from stenocode.engine.ranker import Ranker
from stenocode.engine.reader import Cursor, ages
from stenocode.engine.scopes import Evidence, Mixer, followers, gather, identify
from stenocode.engine.symbols import END_OF_LINE, VIEWS, contexts, encode, is_word, sources, symbols
from stenocode.engine.words import WordSearch
from stenocode.languages.tokens import COMMENT, STRING, WORD

DRAFTED = 32
_PER_CELL = 20
_LEAST_WEIGHT = 0.001
_KNOWN_BUDGET = 22  # Pieces of drafted words that the backbone scores.
_PASSES = 3  # After the first; _PASSES_UNSTOPPED without early stopping.
_PASSES_UNSTOPPED = 6
_UNCOUNTED_PRIOR = -7.5  # One word's share of the chance of a word that no count knows.
_LEAST_SHARE = -12.0
_HOPELESS = -6.0  # Below the best rough score, a word is not worth the backbone's time.
_BACKBONE_WEIGHT = 0.6


def split_line(cursor: Cursor) -> tuple[str, str]:
    """The line before the word being typed, and that word so far."""
    texts = [text for _, text in cursor.line]
    return ("".join(texts[:-1]), texts[-1]) if texts and cursor.line[-1][0] == WORD else ("".join(texts), "")


def in_code(cursor: Cursor) -> bool:
    """False in a comment or string, and right after one, where no word can start."""
    return not cursor.line or cursor.line[-1][0] not in (COMMENT, STRING)


class Completion:
    def __init__(
        self, cursor: Cursor, knowledge: Knowledge, mixer: Mixer, back_up: bool = True, early_stopping: bool = True
    ) -> None:
        self._cursor, self._knowledge, self._mixer = cursor, knowledge, mixer
        self._back_up, self._early_stopping = back_up, early_stopping
        self._tables = knowledge.scopes(cursor)
        self._stem, self._prefix = split_line(cursor)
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
        return list(filter(self._fits, dict.fromkeys(found)))

    def _fits(self, word: str) -> bool:
        return len(word) > max(len(self._prefix), 1) and word.startswith(self._prefix)

    def draft(self) -> Scored:
        """The best words by the counts alone."""
        self._words = self._propose()
        if not self._words:
            return NOTHING
        scores = self._scores(self._words)[1]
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
        features = np.vstack(([self._drafted] if words else []) + ([self._features(added)] if added else []))
        drafts = np.log(ranker.probabilities(features) + 1e-9)
        rows = [(words + added).index(word) for word in leaves]
        ends = np.array([word_end(leaf, language) for leaf in leaves.values()])
        fits = ends + [leaf.log_probability for leaf in leaves.values()]
        shares = np.maximum(fits - np.logaddexp.reduce(fits), _LEAST_SHARE)
        mixed = np.logaddexp(drafts[rows], shares)  # Either can be right about a word that the other cannot know.
        rough = 1 + 0.6 * mixed + 0.25 * (drafts[rows] + shares)
        pieces = [len(leaf.slots) for leaf in leaves.values()]
        own_word = [word in search.finished for word in leaves]
        columns = [
            rough,
            drafts[rows],
            shares,
            mixed,
            np.maximum(fits, 2 * _LEAST_SHARE),
            ends,
            pieces,
            own_word,
            features[rows],
        ]
        return Scored(list(leaves), np.column_stack(columns).astype(np.float32))

    def _scores(self, words: list[str]) -> tuple[Evidence, Floats]:
        evidence = gather(self._tables, self._hashes, identify(self._tables, words)[:, None])
        return evidence, self._mixer.log_probabilities(evidence)[0] + _UNCOUNTED_PRIOR * evidence.new[0]

    def _features(self, words: list[str]) -> Floats:
        evidence, scores = self._scores(words)
        keywords, last = self._cursor.language.keywords, self._above[-1]
        earlier = {symbol.lower() for symbol in self._line}  # As in `Foo foo`.
        traits = []
        for word in words:
            age, parts = self._ages.get(word, 0), names.parts(word) or (word,)
            traits.append(
                [
                    bool(age) / math.log2(age + 2),
                    0 < age <= len(self._line),
                    word in self._in_brackets,
                    age > 1 and self._above[1 - age] == " (",
                    age > 1 and self._above[1 - age] in (" =", " <-"),
                    self._cursor.on_topic(word),
                    0 if age or word not in self._cursor.mentions else 1 / math.log2(self._cursor.mentions[word] + 2),
                    len(parts),
                    word.lower() in earlier,
                    math.log(len(word)),
                    word in keywords,
                    word[0].isupper(),
                ]
            )
        used, where = np.unique(self._where, return_inverse=True)
        whole = [min(len(self._prefix), 5), self._mass, bool(self._tables[2].vocabulary), bool(self._in_brackets)]
        whole += [last == END_OF_LINE, last in (" .", " $", " ::"), last in (" (", " ,"), is_word(last)]
        columns = [
            scores - self._mass + 1,
            *(scores, evidence.new[0], traits, np.sqrt(evidence.shares[0].T)),
            np.log1p(evidence.counts[0, :: len(VIEWS)].T),
            self._knowledge.syntax([self._above[at] for at in used], [[word] for word in words], where.reshape(1, -1)),
            np.tile(whole, (len(words), 1)),
        ]
        return np.column_stack(columns).astype(np.float32)
