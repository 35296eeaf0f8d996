"""Opening a backbone's tokenizer, for serving and training alike."""

from pathlib import Path

from tokenizers import Tokenizer, models

FILE = "tokenizer.json"


def load(folder: Path) -> Tokenizer:
    """Without the settings that its last training run may have left in the file."""
    tokenizer = Tokenizer.from_file(str(folder / FILE))
    tokenizer.encode_special_tokens = True  # "<|endoftext|>" in a user's code is text.
    tokenizer.no_truncation()
    tokenizer.no_padding()
    if isinstance(tokenizer.model, models.BPE):
        tokenizer.model.dropout = None  # It would split words at random.
    return tokenizer
