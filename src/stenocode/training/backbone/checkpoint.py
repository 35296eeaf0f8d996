"""Reading a Llama-family model in Hugging Face's folder format, without torch."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, deserialize

from stenocode.engine.arrays import Floats
from stenocode.errors import StenoError
from stenocode.training.backbone import architecture
from stenocode.training.backbone.job import weight_files

_OF_A_LAYER = (
    *("input_layernorm", "post_attention_layernorm"),
    *(f"self_attn.{name}_proj" for name in "qkvo"),
    *(f"mlp.{name}_proj" for name in ("gate", "up", "down")),
)


def read_tensors(path: Path) -> dict[str, Floats]:
    try:
        stored = deserialize(path.read_bytes())
    except SafetensorError as error:
        raise StenoError(f"{path} is damaged ({error}); download or train the model again.") from error
    tensors = {}
    for name, tensor in stored:
        if tensor["dtype"] == "BF16":  # NumPy lacks it; it is the upper half of a float32.
            flat = (np.frombuffer(tensor["data"], np.uint16).astype(np.uint32) << 16).view(np.float32)
        elif tensor["dtype"] in ("F16", "F32"):
            flat = np.frombuffer(tensor["data"], f"float{tensor['dtype'][1:]}").astype(np.float32)
        else:
            raise StenoError(f"{path} holds {tensor['dtype']} weights; choose the model's unquantized release.")
        tensors[name] = flat.reshape(tensor["shape"])
    return tensors


@dataclass(frozen=True)
class Checkpoint:
    config: dict[str, Any]
    weights: dict[str, Floats]

    @staticmethod
    def read(folder: Path, served: bool = False) -> "Checkpoint":
        shards = weight_files(folder)
        if not (shards and (folder / "config.json").is_file() and (folder / "tokenizer.json").is_file()):
            raise StenoError(f"{folder} lacks config.json, tokenizer.json or model.safetensors; name a model's folder.")
        config = architecture.read(folder, folder, served)
        weights = {name: array for shard in shards for name, array in read_tensors(shard).items()}
        needed = [f"model.layers.{n}.{part}" for n in range(config["num_hidden_layers"]) for part in _OF_A_LAYER]
        needed += ["model.embed_tokens", "model.norm", *(() if config.get("tie_word_embeddings") else ["lm_head"])]
        if lacking := [name for name in needed if f"{name}.weight" not in weights]:
            raise StenoError(f"The model in {folder} lacks the weight {lacking[0]}; download or train it again.")
        return Checkpoint(config, weights)

    @property
    def heads(self) -> int:
        return int(self.config["num_attention_heads"])

    @property
    def key_heads(self) -> int:
        return int(self.config.get("num_key_value_heads") or self.heads)

    @property
    def head_size(self) -> int:
        return architecture.head_size(self.config)

    def rotary_frequencies(self) -> NDArray[np.float64]:
        rope = architecture.rotary(self.config)
        plain: NDArray[np.float64] = float(rope["rope_theta"]) ** -(np.arange(0, self.head_size, 2) / self.head_size)
        match rope["rope_type"]:
            case "linear":
                return plain / float(rope["factor"])
            case "llama3":
                turns = rope["original_max_position_embeddings"] * plain / (2 * np.pi)
                kept = np.interp(turns, [rope["low_freq_factor"], rope["high_freq_factor"]], [0, 1])
                return np.asarray(plain * (kept + (1 - kept) / rope["factor"]))
            case _:  # Dynamic scaling starts far beyond our context.
                return plain
