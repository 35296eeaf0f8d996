"""Choosing between the line as it was typed and its mended forms, each decoded by itself."""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from stenocode.engine.backbone.prompt import Backbone, Prompt, line_end
from stenocode.engine.candidates import Candidate, Doubt
from stenocode.engine.counts.symbols import is_word
from stenocode.engine.expansion.decoder import Expansion
from stenocode.engine.expansion.doubts import DOUBTFUL
from stenocode.engine.ranking.ranker import softmax

_DECODED = 2
_HOPELESS = -7.0  # By the counts, against the best.
_UNPARSED = -6.0
_COUNTS_WEIGHT, _BACKBONE_WEIGHT = 0.4, 0.5
_MENDED_TRUST, _LEAST_NAMED = 0.9, 0.001
_NEW_NAME, _A_WORD = -3.0, -5.0


class _Rival(NamedTuple):
    decoder: Expansion
    odds: float
    candidates: list[Candidate]


def with_mended(
    typed: Expansion,
    candidates: list[Candidate],
    decoder_of: Callable[[str], Expansion],
    decode: Callable[[Expansion], list[Candidate]],
    backbone: Backbone | None,
) -> list[Candidate]:
    """`candidates` are those of the line as `typed`."""
    drafts: list[tuple[float, Expansion, float]] = []
    for text, odds in typed.variants(candidates[0]):
        if (decoder := decoder_of(text)).parses:
            drafts.append((decoder.counted(decoder.draft().texts[0]) + odds, decoder, odds))
    if not drafts:
        return candidates
    rivals = [_Rival(typed, 0 if typed.parses else _UNPARSED, candidates)]
    bar = max(typed.counted(candidates[0].text) + rivals[0].odds, *(score for score, _, _ in drafts)) + _HOPELESS
    drafts.sort(key=lambda draft: -draft[0])
    for _, decoder, odds in (draft for draft in drafts[:_DECODED] if draft[0] > bar):
        readings = _closed(decode(decoder), decoder, typed)
        rivals.append(_Rival(decoder, odds + _caution(decoder, readings[0].text, typed, backbone), readings))
    if len(rivals) == 1:
        return candidates
    shares = softmax(_scores(rivals, backbone)) * [1, *[_MENDED_TRUST] * (len(rivals) - 1)]
    found: dict[str, Candidate] = {}
    for rival, share in zip(rivals, shares.tolist(), strict=True):
        for each in rival.candidates if rival.decoder.parses else ():
            earlier = found.get(each.text, replace(each, probability=0))
            found[each.text] = replace(earlier, probability=earlier.probability + share * each.probability)
    first, *others = sorted(found.values(), key=lambda each: -each.probability)
    leaders = {rival.candidates[0].text: share for rival, share in zip(rivals, shares.tolist(), strict=True)}
    leaders.pop(first.text, None)
    second = max(leaders, key=leaders.__getitem__, default=first.text)
    if leaders.get(second, 0) >= DOUBTFUL:
        first = _doubting(first, second)
    elif typed.parses and candidates[0].text in leaders and shares[0] >= _LEAST_NAMED:
        first = _doubting(first, candidates[0].text)
    return [first, *others]


def _closed(readings: list[Candidate], mended: Expansion, typed: Expansion) -> list[Candidate]:
    """Nobody leaves out a bracket that is to stay open."""
    if mended.line.symbols[: mended.line.own].count(" (") == typed.line.symbols[: typed.line.own].count(" ("):
        return readings
    return [each for each in readings if each.text.count("(") <= each.text.count(")")] or readings


def _caution(mended: Expansion, text: str, typed: Expansion, backbone: Backbone | None) -> float:
    """In log odds. `defrost` and `doubled` are new names more often than keywords with a new name."""
    if not typed.parses:
        return 0
    split = set(filter(is_word, typed.line.symbols)) - set(mended.line.symbols)
    is_a_word = backbone and any(len(each) == 1 for each in backbone.encode([f" {word}" for word in sorted(split)]))
    return _NEW_NAME * mended.has_new_callee(text, typed) + _A_WORD * bool(is_a_word)


def _scores(rivals: list[_Rival], backbone: Backbone | None) -> np.ndarray:
    texts = [each.candidates[0].text for each in rivals]
    counted, keys = np.array(
        [[each.decoder.counted(t), each.decoder.keys(t)] for each, t in zip(rivals, texts, strict=True)]
    ).T
    odds = np.array([each.odds for each in rivals])
    if backbone is not None:
        prompt = Prompt(backbone, rivals[0].decoder.cursor, "")
        if len(leaves := list(filter(None, prompt.tree.grow(prompt.paths(texts), 150)))) == len(texts):
            fits = np.array([leaf.log_probability + line_end(leaf) for leaf in leaves])
            return np.asarray(_COUNTS_WEIGHT * counted + _BACKBONE_WEIGHT * (fits + keys) + odds)
    return np.asarray(counted + odds)


def _doubting(candidate: Candidate, rival: str) -> Candidate:
    """The stretch in which they differ, in place of the doubts within it."""
    text = candidate.text
    start = len(os.path.commonprefix([text, rival]))
    while start and (text[start - 1].isalnum() or text[start - 1] == "_"):
        start -= 1
    tail = len(os.path.commonprefix([text[start:][::-1], rival[start:][::-1]]))
    while tail and (text[-tail].isalnum() or text[-tail] == "_"):
        tail -= 1
    end = len(text) - tail
    doubts = [each for each in candidate.doubts if each.end <= start or each.start >= end]
    doubts.append(Doubt(start, end, text[start:end], (rival[start : len(rival) - tail],)))
    return replace(candidate, doubts=tuple(sorted(doubts, key=lambda each: each.start)))
