"""Made-up code to train on, and a tiny pretrained model made by the reference implementation."""

from functools import cache
from pathlib import Path

import polars as pl

from stenocode.training.backbone import tokenizer
from tests import varied_code


@cache
def files() -> pl.DataFrame:
    rows = [("made-up", f"unit{index}.py", "python", varied_code.module(f"p{index % 9}", index)) for index in range(90)]
    return pl.DataFrame(rows, schema=["repository", "path", "language", "text"], orient="row")


def reference_model(folder: Path, family: str = "llama", **changes):
    """Save a random model with grouped queries and tied embeddings, like SmolLM2, and return it."""
    import torch
    import transformers

    vocabulary = tokenizer.train(files()["text"], 1500)
    shape = {
        "hidden_size": 48,
        "head_dim": 16,
        "intermediate_size": 96,
        "num_attention_heads": 6,
        "num_key_value_heads": 2,
    }
    shape |= {"num_hidden_layers": 2, "vocab_size": 1500, "tie_word_embeddings": True, "bos_token_id": 0}
    torch.manual_seed(0)
    model = transformers.AutoModelForCausalLM.from_config(transformers.AutoConfig.for_model(family, **shape | changes))
    for parameter in model.parameters():
        parameter.data += torch.randn_like(parameter) * 0.1
    model.save_pretrained(folder)
    vocabulary.save(str(folder / tokenizer.FILE))
    return model.eval()
