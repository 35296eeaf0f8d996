"""Byte-level BPE for the small models: trained on the corpus, or cut down from a teacher's."""

import json
from collections.abc import Iterable

import numpy as np
from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers, trainers

from stenocode.engine.backbone.tokenizer import FILE, load
from stenocode.errors import StenoError

__all__ = ["FILE", "load", "shrink", "train"]

START = "<|start|>"
# No piece runs past a line's end, so a line has the same tokens wherever it stands.
_PIECES = r" ?[\p{L}\p{N}_]+| ?[^\s\p{L}\p{N}_]+\n?|[^\S\n]+(?!\S)|\s"


def train(texts: Iterable[str], size: int) -> Tokenizer:
    """A tokenizer of at most `size` tokens, whose token 0 is the start token."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(Regex(_PIECES), "isolated"),
            pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
        ]
    )
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=size,
        min_frequency=2,
        special_tokens=[START],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(texts, trainer)
    tokenizer.encode_special_tokens = True
    return tokenizer


def shrink(teacher: Tokenizer, start: int, counts: np.ndarray, size: int) -> tuple[Tokenizer, list[list[int]]]:
    """Keep the teacher's most used tokens, and spell each of its tokens in those. `start` becomes token 0."""
    spec = json.loads(teacher.to_str())
    model = spec["model"]
    if model["type"] != "BPE" or "ByteLevel" not in json.dumps(spec["pre_tokenizer"]):
        raise StenoError("The teacher's tokenizer is not a byte-level BPE; choose another --teacher.")
    parts = {left + right: (left, right) for left, right in reversed(model["merges"])}
    kept = {token: index for index, token in enumerate([START, *sorted(pre_tokenizers.ByteLevel.alphabet())])}

    def needs(token: str) -> list[str]:
        return [] if token in kept else [*needs(parts[token][0]), *needs(parts[token][1]), token]

    for index in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]:
        token = teacher.id_to_token(int(index)) or ""
        if token in parts and len(kept) + len(new := needs(token)) <= size:
            for part in new:
                kept.setdefault(part, len(kept))
    merges = [(a, b) for a, b in model["merges"] if a in kept and b in kept and a + b in kept]
    student = Tokenizer(models.BPE(kept, merges))
    student.normalizer, student.pre_tokenizer = teacher.normalizer, teacher.pre_tokenizer
    student.decoder = decoders.ByteLevel()
    student.add_special_tokens([START])
    pieces = [
        [piece.id for piece in student.model.tokenize(teacher.id_to_token(index))] if count else []
        for index, count in enumerate(counts)
    ]
    pieces[start] = [0]
    return student, pieces
