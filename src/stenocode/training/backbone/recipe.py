"""What the user asks of training, and the options that say it."""

import argparse
import math
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stenocode.bundles.backbones import DEFAULT_BACKBONE
from stenocode.errors import StenoError
from stenocode.training.backbone.job import LENGTH

SCRATCH_MINUTES = 15.0
PREPROCESSING = ("none", "literals", "variables")


@dataclass(frozen=True)
class Size:
    layers: int
    width: int
    vocabulary: int = 4096

    def config(self, vocabulary: int, start: int = 0) -> dict[str, Any]:
        """The config.json of a Llama-format folder."""
        heads = max(2, self.width // 64)
        return {
            "architectures": ["LlamaForCausalLM"],
            "model_type": "llama",
            "hidden_act": "silu",
            "hidden_size": self.width,
            "intermediate_size": self.width * 11 // 4,  # Gated, this has the weights of GPT-2's 4 x width.
            "num_hidden_layers": self.layers,
            "num_attention_heads": heads,
            "num_key_value_heads": heads,
            "vocab_size": vocabulary,
            "max_position_embeddings": LENGTH,
            "rms_norm_eps": 1e-5,
            "rope_theta": 10_000.0,
            "tie_word_embeddings": False,
            "bos_token_id": start,
            "eos_token_id": start,
        }


SIZES = {
    "scratch-tiny": Size(2, 64, 1024),
    "scratch": Size(4, 256),  # The R paper's model.
    "scratch-medium": Size(6, 512),
    "scratch-large": Size(6, 1024),  # Its teacher.
}


@dataclass(frozen=True)
class Recipe:
    backbone: str = DEFAULT_BACKBONE
    minutes: float = 0
    teacher: str | None = None
    alpha: float = 0.5
    preprocessing: str = "literals"
    tokens: int | None = None
    learning_rate: float | None = None
    processes: int = 1
    seed: int = 0

    def __post_init__(self) -> None:
        faults = {
            "--budget must be a number of minutes, 0 or more": not 0 <= self.minutes < math.inf,
            f"--backbone {self.backbone} starts with no weights; give it a --budget above 0": (
                self.backbone in SIZES and not self.minutes
            ),
            f"--teacher needs a student; choose a --backbone from {', '.join(SIZES)}": (
                self.teacher is not None and self.backbone not in SIZES
            ),
            "--alpha must be from 0 to 1": not 0 <= self.alpha <= 1,
            f"--preprocessing must be one of {', '.join(PREPROCESSING)}": self.preprocessing not in PREPROCESSING,
            "--tokens must be above 0": self.tokens is not None and self.tokens < 1,
            "--learning-rate must be above 0": self.learning_rate is not None and not 0 < self.learning_rate < math.inf,
            "--processes must be from 1 to 64": not 1 <= self.processes <= 64,
        }
        for message, is_fault in faults.items():
            if is_fault:
                raise StenoError(f"{message}.")


def add_options(parser: argparse.ArgumentParser) -> None:
    """Add the options of `steno train` that concern the backbone, --backbone and --budget among them."""
    add = parser.add_argument_group("backbone").add_argument
    sizes = ", ".join(SIZES)
    add("--backbone", default=Recipe.backbone, metavar="NAME", help=f"a hub name, a folder, or one of {sizes}")
    budget = f"time for gradient steps (default: {SCRATCH_MINUTES:g} from scratch, else 0)"
    add("--budget", type=float, metavar="MINUTES", help=budget)
    add("--teacher", metavar="NAME", help="distil from this model; a scratch size takes half the budget to train")
    add("--alpha", type=float, default=Recipe.alpha, help="the teacher's share of the loss (default: %(default)s)")
    replaced = "what a scratch model sees as placeholders (default: %(default)s)"
    add("--preprocessing", choices=PREPROCESSING, default=Recipe.preprocessing, help=replaced)
    add("--tokens", type=int, metavar="N", help="stop after this many tokens, if the budget lasts")
    add("--learning-rate", type=float, metavar="RATE", help="replace the default for this kind of training")
    add("--processes", type=int, default=1, metavar="N", help="train under torchrun, such as one process per GPU")


def absolute(model: str) -> str:
    """A folder's full path, since the lineage must find it again from anywhere. Any other name stays."""
    folder = Path(os.path.expanduser(model))
    return str(folder.resolve()) if model not in SIZES and folder.is_dir() else model


def from_options(arguments: argparse.Namespace) -> Recipe:
    default = SCRATCH_MINUTES if arguments.backbone in SIZES else 0
    names = "alpha", "preprocessing", "tokens", "learning_rate", "processes"
    minutes = default if arguments.budget is None else arguments.budget
    teacher = arguments.teacher and absolute(arguments.teacher)
    return Recipe(absolute(arguments.backbone), minutes, teacher, **{name: getattr(arguments, name) for name in names})
