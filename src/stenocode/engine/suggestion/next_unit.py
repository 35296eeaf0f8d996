"""The next unit of a line: the counts and the repeats draft it, and the backbone corrects them."""

import math
from collections.abc import Mapping

import numpy as np

from stenocode.engine.arrays import Floats
from stenocode.engine.backbone.prompt import Backbone, Prompt
from stenocode.engine.channel import FREE
from stenocode.engine.counts import gaps
from stenocode.engine.counts.mixture import Evidence, followers, gather, identify
from stenocode.engine.counts.symbols import END_OF_LINE, ID_BITS, contexts, encode, is_word, shaper, sources
from stenocode.engine.counts.tables import ABSENT, EMPTY
from stenocode.engine.knowledge import NOTHING, Scored
from stenocode.engine.ranking.features import Columns, Features
from stenocode.engine.ranking.ranker import Ranker
from stenocode.engine.readings import Finder
from stenocode.engine.suggestion import unit_features, units
from stenocode.engine.suggestion.frontier import Frontier
from stenocode.engine.suggestion.setting import Setting
from stenocode.engine.suggestion.units import END, SPACES, Spot

SURE = 0.93
_DRAFTED, _JUDGED, _OWN = 8, 5, 6
_PER_CELL, _LEAST_WEIGHT = 5, 0.01
_AT_HAND = 24
_ABOVE, _ABOVE_GAP = 160, 30  # Symbols.
_UNCOUNTED_PRIOR = -7.5
_COUNTS_WEIGHT, _REPEAT_WEIGHTS = 0.5, np.array([0.3, 0.2, 0.2], np.float32)
_LEAST_SHARE = -12.0
_NO_SUCH_CONTEXT = np.uint64(0x5BD1E995 << ID_BITS)


class NextUnit:
    def __init__(self, setting: Setting, spot: Spot) -> None:
        self._setting, self._spot, self._language = setting, spot, spot.cursor.language
        self._tables, self._mixer = setting.knowledge.scopes(spot.cursor), setting.rankers.mixer
        codes = encode([END_OF_LINE, *spot.cursor.above[-_ABOVE:], *spot.symbols, "word"], self._language)
        self._hashes = contexts(codes, sources(codes)[-1:])
        if spot.inside:  # Of a word in a string, the counts know only how common it is.
            self._hashes[:, 1:] ^= _NO_SUCH_CONTEXT
        self._seen = setting.repeats.seen(spot)
        self._mass = 0.0  # The log probability, by the counts, of all that fits what is typed.
        self._spaced: dict[str, float] = {}
        self._units: list[str] = []

    @property
    def favoured(self) -> Mapping[str, float]:
        habits, typed = self._setting.knowledge.habits, self._spot.token
        meant = habits.words.get(typed, ()) if self._spot.is_loose else ()
        return {lead + word: math.exp(habits.repaired_odds(typed, word)) for word in meant for lead in ("", " ")}

    def draft(self) -> Scored:
        if not (tokens := self._propose()):
            return NOTHING
        evidence, counted, keys = self._counted(tokens)
        if self._spot.token:
            self._mass = float(np.logaddexp.reduce(counted + keys))
        best = np.argsort(-self._mixed(tokens, counted, keys), kind="stable")[:_DRAFTED].tolist()
        tokens = [tokens[at] for at in best]
        self._judge_spaces(tokens)
        pairs = {unit: at for at, token in zip(best, tokens, strict=True) if (unit := self._with_spaces(token))}
        if not pairs:
            return NOTHING
        self._units, kept = list(pairs), list(pairs.values())
        evidence = Evidence(evidence.counts[..., kept], evidence.sizes, evidence.new[:, kept])
        self._drafted = self._features(self._units, evidence, counted[kept], keys[kept])
        return Scored(self._units, self._drafted)

    def refine(self, backbone: Backbone, ranker: Ranker) -> Scored:
        """Let the backbone score the draft and add units of its own. `ranker` is the one for drafts."""
        spot, drafted = self._spot, self._units
        if spot.inside and backbone.substitution:  # It has read no strings and no comments.
            return NOTHING
        chances = ranker.probabilities(self._drafted) + 1e-9 if drafted else np.zeros(0)
        drafts = {drafted[at]: float(chances[at]) for at in np.argsort(-chances)[:_JUDGED].tolist()}
        prompt = Prompt(backbone, spot.cursor, spot.stem, self._setting.passages)
        frontier = Frontier(prompt, spot, self.guess(next(iter(drafts))) if drafts else "")
        if not (found := frontier.search(drafts)):
            return NOTHING
        worth = {unit: fit + spot.chance_of_keys(unit.lstrip(SPACES)) for unit, (fit, _) in found.items()}
        own = sorted(worth, key=lambda unit: -worth[unit])[:_OWN]
        judged, added = list(dict.fromkeys([*drafts, *own])), [unit for unit in own if unit not in drafted]
        features = self._drafted if drafted else None
        if added:
            tokens = [unit.lstrip(SPACES) for unit in added]
            more = self._features(added, *self._counted(tokens))
            features = features.extended(more) if features else more
        assert features
        rows = list(map((drafted + added).index, judged))
        draft = np.log(ranker.probabilities(features) + 1e-9)[rows]
        fits, whole = np.array([worth[unit] for unit in judged]), np.logaddexp.reduce(list(worth.values()))
        shares = np.maximum(fits - whole, _LEAST_SHARE)
        mixed = np.logaddexp(draft, shares)  # Either can be right about what the other cannot know.
        columns: Columns = {
            "rough": 1 + 0.6 * mixed + 0.25 * (draft + shares),
            "draft": draft,
            "fit_share": shares,
            "mixed": mixed,
            "fit": np.maximum(fits - frontier.mass, 2 * _LEAST_SHARE),
            "fit_chance": np.exp(np.minimum(fits - frontier.mass, 0)),
            "typed_fit": max(frontier.mass, 2 * _LEAST_SHARE),
            "scored": [found[unit][1] for unit in judged],
            "own": [unit in added for unit in judged],
            "passages": len(self._setting.passages),
            features.names: features.values[rows],
        }
        return Scored(judged, Features.of(len(judged), columns))

    def guess(self, unit: str) -> str:
        """The unit, with what followed it at the most alike place."""
        token = unit.lstrip(SPACES)
        length, text = self._longest_repeat(token)
        return unit + text.lstrip(SPACES)[len(token) :].partition(END)[0] if length > 1 and token != END else unit

    def _longest_repeat(self, token: str) -> tuple[int, str]:
        return max((seen.lengths.get(token, 0), seen.texts.get(token, "")) for seen in self._seen)

    def _propose(self) -> list[str]:
        spot, cursor = self._spot, self._spot.cursor
        on_line = [each for each in spot.symbols if is_word(each)]
        found = [token for seen in self._seen for token in seen.chances]
        if spot.is_loose:
            found += Finder(cursor, self._setting.knowledge, FREE).in_context(spot.token, self._hashes, on_line)
        elif spot.token and units.letter(self._language).match(spot.token):
            spans = [table.words_from(spot.token) for table in self._tables]
            found += followers(self._tables, self._mixer, self._hashes, spans, _PER_CELL, 0)
            found += [each for each in (*on_line, *self._setting.at_hand) if each.startswith(spot.token)][:_AT_HAND]
        elif not spot.inside:
            spans = [(0, ABSENT)] * len(self._tables)
            counted = followers(self._tables, self._mixer, self._hashes, spans, _PER_CELL, _LEAST_WEIGHT)
            found += [
                self._setting.quote if each == ' "' else each.removeprefix(" ") for each in counted if each != " 9"
            ]
            found += on_line[-4:]
        unit = units.pattern(self._language).fullmatch
        return [
            each
            for each in dict.fromkeys([*found, spot.token])
            if unit(each) and spot.fits(each) and each not in self._setting.hidden
        ]

    def _counted(self, tokens: list[str]) -> tuple[Evidence, Floats, Floats]:
        """With each one's log probability, and that of the typed keys for it."""
        ids = identify(self._tables, [units.symbol(token, self._language) for token in tokens])
        evidence = gather(self._tables, self._hashes, ids[:, None])
        counted = self._mixer.log_probabilities(evidence)[0] + _UNCOUNTED_PRIOR * evidence.new[0]
        return evidence, counted, np.array(list(map(self._spot.chance_of_keys, tokens)), np.float32)

    def _repeated(self, tokens: list[str]) -> Floats:
        """[token, scope]"""
        return np.array([[seen.chances.get(token, 0) for seen in self._seen] for token in tokens], np.float32)

    def _mixed(self, tokens: list[str], counted: Floats, keys: Floats) -> Floats:
        by_counts = np.exp(np.minimum(counted + keys - self._mass, 0)) * _COUNTS_WEIGHT / (1 + 4 * self._spot.inside)
        return np.asarray(np.log(by_counts + self._repeated(tokens) @ _REPEAT_WEIGHTS * np.exp(keys / 2) + 1e-6))

    def _judge_spaces(self, tokens: list[str]) -> None:
        """The chance of a space before each token, where the repeats do not show it. Like shapes are spaced alike."""
        spot, cursor, shape = self._spot, self._spot.cursor, shaper(self._language)
        if spot.spaces is not None or spot.inside or not spot.symbols:
            return
        symbols = {each: units.symbol(each, self._language) for each in tokens if self._repeated_space(each) is None}
        shapes = {shape(symbol): symbol for symbol in symbols.values() if symbol != END_OF_LINE}
        if shapes := dict(list(shapes.items())[:3]):
            above = [*cursor.above[-_ABOVE_GAP:], *spot.symbols]
            hashes = np.vstack([gaps.contexts(above, [each], self._language) for each in shapes.values()])
            tables = [cursor.near_gaps, cursor.rest.gaps, self._setting.knowledge.tables.get("repository-gaps", EMPTY)]
            none = np.exp(self._setting.rankers.spacing.log_probabilities(tables, hashes, self._language)[:, 0])
            chances = dict(zip(shapes, (1 - none).tolist(), strict=True))
            self._spaced = {token: chances[shape(each)] for token, each in symbols.items() if shape(each) in chances}

    def _repeated_space(self, token: str) -> float | None:
        length, text = self._longest_repeat(token)
        return (0.95 if text[0] in SPACES else 0.05) if length else None

    def _chance_of_space(self, token: str) -> float:
        if token == END:
            return 0
        known = self._repeated_space(token)
        usual = 0.6 if units.symbol(token, self._language)[0] != " " and self._spot.stem[-1:] not in ".([" else 0.4
        return self._spaced.get(token, usual) if known is None else known

    def _with_spaces(self, token: str) -> str | None:
        spot = self._spot
        if spot.spaces is not None:
            return spot.spaces + token
        options = [f" {token}", token] if self._chance_of_space(token) > 0.5 else [token, f" {token}"]
        return next(filter(spot.allows, options), None)

    def _features(self, found: list[str], evidence: Evidence, counted: Floats, keys: Floats) -> Features:
        spot, tokens = self._spot, [unit.lstrip(SPACES) for unit in found]
        spaced = np.array(list(map(self._chance_of_space, tokens)), np.float32)
        spacing = np.log(np.where([unit[0] in SPACES for unit in found], spaced, 1 - spaced) + 1e-3)
        spacing *= spot.spaces is None
        columns: Columns = {
            "draft_rough": self._mixed(tokens, counted, keys) + spacing + 1.5,
            "counts": counted,
            "counts_share": np.minimum(counted + keys - self._mass, 0),
            "counted_mass": self._mass,
            "channel": keys,
            "spacing": spacing,
            **unit_features.of_counts(evidence),
            **unit_features.of_repeats(tokens, self._seen, self._repeated(tokens)),
            **unit_features.of_units(found, tokens, spot, self._setting),
            **unit_features.of_spot(spot, self._setting),
        }
        return Features.of(len(found), columns)
