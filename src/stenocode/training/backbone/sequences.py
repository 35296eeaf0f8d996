"""From files to the rows of tokens that the loop reads."""

import random
import re
import zlib
from collections.abc import Iterator
from string import ascii_letters

import numpy as np
import polars as pl
from tokenizers import Tokenizer

from stenocode import languages, progress
from stenocode.engine.backbone.substitution import Substitution
from stenocode.engine.backbone_text import as_read
from stenocode.errors import TooLittleData
from stenocode.languages.tokens import COMMENT, NEWLINE, STRING, WORD, lines_of
from stenocode.training.backbone.job import LENGTH

_PIECE_CHARACTERS = 8000
_FEWEST_ROWS = 8
_OPENING = re.compile("[A-Za-z]{0,2}(?:\"\"\"|'''|[\"'`])|/")


def choose(files: pl.DataFrame, characters: int, seed: int) -> pl.DataFrame:
    """About that much text, with the languages in equal parts and a repository's share growing as its size's root."""
    names = files.select(pl.concat_str("repository", "path")).to_series()
    size, group = pl.col("text").str.len_bytes().cast(pl.Int64), ["repository", "language"]
    root = size.sum().over(group).sqrt()
    return (
        files.select("repository", "path", "language", "text")
        .with_columns(shuffled=pl.Series([zlib.crc32(name.encode(), seed) for name in names], dtype=pl.Int64))
        .filter(size > 0)
        .sort("shuffled", "repository", "path")
        .with_columns(root=root, so_far=size.cum_sum().over(group), part=root / pl.len().over(group))
        .sort(pl.col("so_far") / pl.col("root") * pl.col("part").sum().over("language"), maintain_order=True)
        .filter(size.cum_sum() - size < characters)
        .select("repository", "path", "language", "text")
    )


def _pieces(text: str, language: str) -> Iterator[str]:
    """Cut a long file between lines, never inside a string or a comment."""
    start = position = 0
    if len(text) > _PIECE_CHARACTERS:
        for kind, token in languages.named(language).lex(text):
            position += len(token)
            if kind == NEWLINE and position - start >= _PIECE_CHARACTERS:
                yield text[start:position]
                start = position
    yield text[start:]


def _stand_in(string: str, names: list[str], rng: random.Random) -> str:
    """Its quotes, around some of the code's own names."""
    opening = match[0] if (match := _OPENING.match(string)) else ""
    return opening + " ".join(rng.choices(names, k=rng.randint(1, 3))) + opening.lstrip(ascii_letters)


def _code_only(text: str, language: str) -> str:
    """Weights are registered, and can learn a secret by heart. So they meet no comment, and no string as written."""
    tokens, rng = languages.named(language).lex(text), random.Random(len(text))
    names = [token for kind, token in tokens if kind == WORD] or ["text"]
    harmless = [
        (kind, _stand_in(token, names, rng) if kind == STRING else "" if kind == COMMENT else token)
        for kind, token in tokens
    ]
    return as_read(lines_of([*harmless, (NEWLINE, "\n")]))


def texts(files: pl.DataFrame, substitution: Substitution | None, seed: int) -> pl.DataFrame:
    """The text that the model is trained on, in shuffled pieces."""
    rows = []
    for repository, path, language, text in progress.track(files.rows(), "Preparing the training text"):
        for piece in _pieces(text, language):
            code = _code_only(piece, language)
            masked = substitution.open(code, language).context if substitution else code
            if masked.strip():
                rows.append((repository, path, language, masked))
    frame = pl.DataFrame(rows, schema=dict.fromkeys(files.columns, pl.String), orient="row")
    return frame.sample(fraction=1, shuffle=True, seed=seed)


def rows(pieces: pl.Series, tokenizer: Tokenizer, start: int) -> np.ndarray:
    """Rows of LENGTH + 1 tokens. Like the engine's input, each is the start token and then text from a line's start."""
    parts = [np.empty(0, np.int32)]
    for offset in progress.track(range(0, len(pieces), 512), "Tokenizing"):
        encoded = tokenizer.encode_batch_fast(pieces[offset : offset + 512].to_list(), add_special_tokens=False)
        parts += [np.array([start, *encoding.ids], np.int32) for encoding in encoded]
    stream = np.concatenate(parts)
    decoded = tokenizer.decode_batch([[index] for index in range(tokenizer.get_vocab_size())])
    ends_line = np.array(["\n" in text for text in decoded])
    ends_line[start] = True
    found, position = [], 1
    while position + LENGTH <= len(stream):
        found.append(np.concatenate([stream[:1], stream[position : position + LENGTH]]))
        ends = np.flatnonzero(ends_line[found[-1][LENGTH // 2 :]])
        position += LENGTH // 2 + ends[-1] if len(ends) else LENGTH
    if len(found) < _FEWEST_ROWS:
        raise TooLittleData(
            f"{len(stream):,} tokens of code are too few to train on; "
            f"add sources to reach {(_FEWEST_ROWS + 1) * LENGTH:,}, or use a pretrained backbone with --budget 0."
        )
    return np.stack(found)
