"""Reading a Llama-family model in Hugging Face's folder format, without torch."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, deserialize

from stenocode import storage
from stenocode.errors import StenoError

Floats = NDArray[np.float32]
_FAMILY = ("llama", "mistral", "qwen2")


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
    def read(folder: Path) -> "Checkpoint":
        shards = sorted(folder.glob("model*.safetensors"))
        if not (shards and (folder / "config.json").is_file() and (folder / "tokenizer.json").is_file()):
            raise StenoError(f"{folder} lacks config.json, tokenizer.json or model.safetensors; name a model's folder.")
        config = storage.read_json(folder / "config.json")
        if config.get("model_type") not in _FAMILY or config.get("hidden_act", "silu") != "silu":
            raise StenoError(
                f"The backbone is of type {config.get('model_type')!r}; choose one of {', '.join(_FAMILY)}."
            )
        return Checkpoint(config, {name: array for shard in shards for name, array in read_tensors(shard).items()})

    @property
    def heads(self) -> int:
        return int(self.config["num_attention_heads"])

    @property
    def key_heads(self) -> int:
        return int(self.config.get("num_key_value_heads") or self.heads)

    @property
    def head_size(self) -> int:
        return int(self.config.get("head_dim") or self.config["hidden_size"] // self.heads)

    def rotary_frequencies(self) -> NDArray[np.float64]:
        rope = self.config.get("rope_parameters") or self.config.get("rope_scaling") or {}
        theta = rope.get("rope_theta") or self.config.get("rope_theta", 10_000)
        plain: NDArray[np.float64] = float(theta) ** -(np.arange(0, self.head_size, 2) / self.head_size)
        match rope.get("rope_type", rope.get("type", "default")):
            case "default" | "dynamic":  # Dynamic scaling starts far beyond our context.
                return plain
            case "linear":
                return plain / float(rope["factor"])
            case "llama3":
                turns = rope["original_max_position_embeddings"] * plain / (2 * np.pi)
                kept = np.interp(turns, [rope["low_freq_factor"], rope["high_freq_factor"]], [0, 1])
                return np.asarray(plain * (kept + (1 - kept) / rope["factor"]))
            case other:
                raise StenoError(
                    f"The backbone uses {other!r} position scaling, which is not supported; choose another."
                )
