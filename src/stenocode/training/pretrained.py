"""Finding a pretrained Llama-format model, by folder or by hub name."""

import logging
from pathlib import Path

from stenocode import progress, settings
from stenocode.errors import StenoError

_FILES = ("config.json", "tokenizer.json", "model*.safetensors")  # No pickles and no code.


def _lacking(folder: Path) -> str | None:
    return next((pattern for pattern in _FILES if not any(folder.glob(pattern))), None)


def _download(name: str) -> Path:
    settings.set_defaults({"HF_HUB_DISABLE_PROGRESS_BARS": "1"})
    import huggingface_hub

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    patterns = [*_FILES, "substitution.json"]
    try:
        cached = Path(huggingface_hub.snapshot_download(name, allow_patterns=patterns, local_files_only=True))
        if not _lacking(cached):
            return cached
    except (OSError, ValueError):
        pass
    try:
        with progress.bar(f"Downloading {name}"):
            return Path(huggingface_hub.snapshot_download(name, allow_patterns=patterns))
    except Exception as error:  # The hub's client lets its HTTP library's errors through.
        raise StenoError(
            f"The model {name} is no folder and could not be downloaded ({type(error).__name__}); "
            "check the name and the network, or use --backbone scratch, which needs no download."
        ) from error


def locate(name: str) -> Path:
    """The model's folder. One that was downloaded before needs no network."""
    local = Path(name).expanduser()
    folder = local.resolve() if local.is_dir() else _download(name)
    if lacking := _lacking(folder):
        raise StenoError(f"The model {name} has no {lacking}; choose a Llama-format model with safetensors weights.")
    return folder
