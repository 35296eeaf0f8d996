"""Which models can be a backbone, judged by config.json alone, so that one is refused before it is downloaded."""

from pathlib import Path
from typing import Any

import psutil

from stenocode import storage
from stenocode.engine.backbone.network import MAX_CONTEXT
from stenocode.errors import StenoError
from stenocode.training.backbone.job import flops_per_token

_FAMILY = ("llama", "mistral", "qwen2")
_SIZES = ("hidden_size", "intermediate_size", "num_attention_heads", "num_hidden_layers", "vocab_size")
_POSITIONS = ("default", "dynamic", "linear", "llama3")
_HEAD_STEP = 16  # ONNX Runtime's attention operator applies rotary positions to no other sizes.


def head_size(config: dict[str, Any]) -> int:
    return int(config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"])


def start_token(config: dict[str, Any]) -> int:
    """What each input begins with, in training and in serving."""
    return int(next((config[key] for key in ("bos_token_id", "eos_token_id") if isinstance(config.get(key), int)), 0))


def rotary(config: dict[str, Any]) -> dict[str, Any]:
    """The settings of the positions, which transformers has spelled in several ways."""
    given = config.get("rope_parameters") or config.get("rope_scaling") or {}
    outer = {name: config[name] for name in ("rope_theta", "partial_rotary_factor") if config.get(name)}
    return {"rope_theta": 10_000, "partial_rotary_factor": 1, "rope_type": given.get("type", "default")} | outer | given


def _fault(config: dict[str, Any], served: bool) -> str | None:
    if config.get("model_type") not in _FAMILY:
        return f"is of type {config.get('model_type')!r}; choose one of type {', '.join(_FAMILY)}"
    if not any(kind.endswith("ForCausalLM") for kind in config.get("architectures") or ["ForCausalLM"]):
        return f"is a {config['architectures'][0]}, which does not predict text; choose a causal language model"
    if config.get("quantization_config") or config.get("quantization"):
        return "is quantized; choose its unquantized release"
    if odd := [name for name in _SIZES if not (isinstance(config.get(name), int) and config[name] > 0)]:
        return f"has no valid {odd[0]} in its config.json; mend that file"
    if config.get("hidden_act", "silu") not in ("silu", "swish"):
        return f"uses the activation {config['hidden_act']!r}; choose one that uses silu"
    if config["num_attention_heads"] % (config.get("num_key_value_heads") or 1):
        return "has attention heads that do not divide among its num_key_value_heads; mend its config.json"
    if (kind := rotary(config)["rope_type"]) not in _POSITIONS:
        return f"uses {kind!r} position scaling; choose one that uses {', '.join(_POSITIONS)}"
    if rotary(config)["partial_rotary_factor"] != 1:
        return "has a partial_rotary_factor; choose one without"
    windowed = config["model_type"] == "mistral" or config.get("use_sliding_window")
    if windowed and (window := config.get("sliding_window") or MAX_CONTEXT) < MAX_CONTEXT:
        return f"has a sliding window of {window} tokens; choose one that sees {MAX_CONTEXT:,} or more"
    if not (size := head_size(config)) or size % (step := _HEAD_STEP if served else 2):
        return f"has a head size of {size}; choose one whose head size is a multiple of {step if size else _HEAD_STEP}"
    if (needed := 4 * flops_per_token(config) / 6) > (memory := psutil.virtual_memory().total):  # 6 for each weight.
        return f"needs about {needed / 1e9:,.0f} GB of memory, and there are {memory / 1e9:,.0f}; choose a smaller one"
    return None


def read(folder: Path, name: object, served: bool = True) -> dict[str, Any]:
    """The folder's config, if it can be used. A teacher is only trained from, and need not be `served`."""
    try:
        config = {"rms_norm_eps": 1e-6} | storage.read_json(folder / "config.json")
        fault = _fault(config, served)
    except (ValueError, TypeError, AttributeError) as error:
        raise StenoError(f"The config.json of {name} is damaged ({error}); mend it, or download it again.") from error
    if fault:
        raise StenoError(f"The model {name} {fault}.")
    return dict(config)
