"""One run of the training loop, as the folder that the flow and the training processes share."""

import os
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from stenocode import storage

LENGTH = 640  # Tokens in a row: about the longest window that the engine sends.
ROWS = "rows.npy"  # Token ids, [rows, LENGTH + 1].
PIECES = "pieces.json"  # For a teacher with another vocabulary: each of its tokens as the student's tokens.
CHECKPOINT = "checkpoint.safetensors"
WEIGHTS = "model.safetensors"
ADAPTER = "adapter.safetensors"
SUMMARY = "training.json"  # Written last, so it marks a finished run.

# What a core and a GPU sustain, roughly. It only sizes the dataset and the batch; the clock ends the run.
_CORE_FLOPS, _GPU_FLOPS = 2.5e11, 1e14


@dataclass(frozen=True, kw_only=True)
class Job:
    """Training ends at the first of `seconds`, `tokens` and `epochs`."""

    model: str
    """A Llama-format folder. With no weights in it, training starts from scratch."""
    dataset: str
    seconds: float
    tokens: int | None = None
    epochs: float = 8
    rows: int | None = None
    """Rows in a step. By default they follow the run's length."""
    rate: float
    """Muon's learning rate from scratch, and AdamW's otherwise."""
    rank: int = 0
    """The rank of the adapters, or 0 to train all weights."""
    teacher: str | None = None
    alpha: float = 0.5
    """The teacher's share of the loss."""
    seed: int = 0

    def save(self, folder: Path) -> None:
        storage.write_json(folder / "job.json", asdict(self))

    @classmethod
    def load(cls, folder: Path) -> "Job":
        return cls(**storage.read_json(folder / "job.json"))


def weight_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("model*.safetensors"))


def is_blank(folder: Path) -> bool:
    return not weight_files(folder)


def read_config(folder: Path | str) -> dict[str, Any]:
    return dict(storage.read_json(Path(folder) / "config.json"))


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def flops_per_token(config: dict[str, Any]) -> float:
    """The work of one token's forward and backward pass."""
    width = config["hidden_size"]
    block = 4 * width + 3 * config["intermediate_size"]
    return float(6 * width * (config["num_hidden_layers"] * block + config["vocab_size"]))


def tokens_per_second(flops: float, gpu: bool | None = None) -> float:
    """A guess for tokens of that cost. Before torch is imported, a GPU is guessed from its driver."""
    gpu = bool(shutil.which("nvidia-smi")) if gpu is None else gpu
    return (_GPU_FLOPS if gpu else _CORE_FLOPS * cores()) / flops
