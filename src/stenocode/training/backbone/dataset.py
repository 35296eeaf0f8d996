"""The dataset of one training run: the preprocessed text as Parquet, and its tokens."""

from pathlib import Path

import numpy as np
import polars as pl

from stenocode import progress, storage
from stenocode.engine.backbone import substitution
from stenocode.engine.backbone.substitution import Substitution
from stenocode.training.backbone import architecture, sequences, tokenizer
from stenocode.training.backbone.job import PIECES, ROWS, read_config
from stenocode.training.backbone.recipe import Size

TEXTS = "texts.parquet"
_FITTING_CHARACTERS = 20 * 10**6  # Enough to learn a vocabulary from.


def _substitution(files: pl.DataFrame, preprocessing: str, source: Path | None) -> Substitution | None:
    if source:  # A model reads text only in the form that it was trained on.
        return Substitution.load(source / substitution.FILE) if (source / substitution.FILE).exists() else None
    if preprocessing == "variables":
        sample = sequences.choose(files, _FITTING_CHARACTERS, 0)
        return Substitution.fit(sample.select("repository", "language", "text").iter_rows())
    return Substitution() if preprocessing == "literals" else None


def write(
    folder: Path,
    files: pl.DataFrame,
    source: Path | None,
    size: Size | None = None,
    preprocessing: str = "none",
    seed: int = 0,
) -> Path:
    """`source` is the model that goes on training or, with `size`, the teacher.

    With `size`, the folder also describes a new model that reads these tokens: a Llama-format folder with no weights.
    """
    if folder.exists():
        return folder
    with storage.atomic(folder) as partial:
        partial.mkdir()
        masks = _substitution(files, preprocessing, source)
        texts = sequences.texts(files, masks, seed)
        texts.write_parquet(partial / TEXTS)
        if source:
            config, vocabulary = read_config(source), tokenizer.load(source)
            start, count = architecture.start_token(config), config["vocab_size"]
        else:
            assert size
            sample = texts.filter(pl.col("text").str.len_bytes().cast(pl.Int64).cum_sum() <= _FITTING_CHARACTERS)
            with progress.bar("Learning the vocabulary"):
                vocabulary = tokenizer.train(sample["text"], size.vocabulary)
            start, count = 0, vocabulary.get_vocab_size()
        rows = sequences.rows(texts["text"], vocabulary, start)
        np.save(partial / ROWS, rows)
        if size:
            if count > size.vocabulary:
                vocabulary, pieces = tokenizer.shrink(vocabulary, start, np.bincount(rows.ravel()), size.vocabulary)
                storage.write_json(partial / PIECES, pieces)
                start, count = 0, vocabulary.get_vocab_size()
            vocabulary.save(str(partial / tokenizer.FILE))
            storage.write_json(partial / "config.json", size.config(count, start))
            if masks:
                masks.save(partial / substitution.FILE)
    return folder
