"""Choosing between the line as it was typed and its mended forms, each decoded by itself."""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from stenocode.engine.backbone.prompt import Backbone, Prompt, line_end
from stenocode.engine.candidates import Candidate, Doubt
from stenocode.engine.expansion.decoder import Expansion
from stenocode.engine.expansion.doubts import DOUBTFUL
from stenocode.engine.ranking.ranker import softmax

_DECODED = 2
_HOPELESS = -7.0  # By the counts, against the best.
_UNPARSED = -6.0
_COUNTS_WEIGHT, _BACKBONE_WEIGHT = 0.4, 0.5
_MENDED_TRUST = 0.9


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
    rivals += [_Rival(decoder, odds, decode(decoder)) for score, decoder, odds in drafts[:_DECODED] if score > bar]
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
    return [_doubting(first, second) if leaders.get(second, 0) >= DOUBTFUL else first, *others]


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
