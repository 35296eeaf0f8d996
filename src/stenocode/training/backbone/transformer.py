"""A Llama-style transformer for training. Its parameters have the names that Llama-format folders use."""

from collections.abc import Iterable
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from stenocode import storage
from stenocode.training.backbone.checkpoint import Checkpoint
from stenocode.training.backbone.job import is_blank

_QUERY_BLOCK = 128


class Linear(nn.Module):
    """A projection that can carry a low-rank adapter."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(outputs, inputs))
        self.bias: nn.Parameter | None = None
        self.lora_A: nn.Parameter | None = None
        self.lora_B: nn.Parameter | None = None

    def adapt(self, rank: int) -> None:
        outputs, inputs = self.weight.shape
        self.lora_A = nn.Parameter(torch.randn(rank, inputs) * inputs**-0.5)
        self.lora_B = nn.Parameter(torch.zeros(outputs, rank))

    def forward(self, x: Tensor) -> Tensor:
        y = functional.linear(x, self.weight, self.bias)
        if self.lora_A is None or self.lora_B is None:
            return y
        return y + functional.linear(functional.linear(x, self.lora_A), self.lora_B)


def _rotate(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    first, second = x.chunk(2, dim=-1)
    return torch.cat([first * cos - second * sin, second * cos + first * sin], dim=-1).to(x.dtype)


def _attend_in_blocks(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    """Causal attention as plain products. Compiled for a CPU, this beats torch's fused kernel."""
    parts = []
    for start in range(0, q.shape[2], _QUERY_BLOCK):
        end = min(start + _QUERY_BLOCK, q.shape[2])
        scores = (q[:, :, start:end] @ k[:, :, :end].transpose(2, 3)).float() * q.shape[3] ** -0.5
        hidden = torch.arange(end)[None, :] > torch.arange(start, end)[:, None]
        parts.append(scores.masked_fill(hidden, -torch.inf).softmax(-1).to(v.dtype) @ v[:, :, :end])
    return torch.cat(parts, dim=2)


class Block(nn.Module):
    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__()
        config, self.head, self.group = (
            checkpoint.config,
            checkpoint.head_size,
            checkpoint.heads // checkpoint.key_heads,
        )
        width, inner = config["hidden_size"], config["intermediate_size"]
        queries, keys = self.head * checkpoint.heads, self.head * checkpoint.key_heads
        self.input_layernorm = nn.RMSNorm(width, config["rms_norm_eps"])
        self.post_attention_layernorm = nn.RMSNorm(width, config["rms_norm_eps"])
        attention = {"q": (width, queries), "k": (width, keys), "v": (width, keys), "o": (queries, width)}
        mlp = {"gate": (width, inner), "up": (width, inner), "down": (inner, width)}
        self.self_attn = nn.ModuleDict({f"{name}_proj": Linear(*shape) for name, shape in attention.items()})
        self.mlp = nn.ModuleDict({f"{name}_proj": Linear(*shape) for name, shape in mlp.items()})

    def forward(self, x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
        h = self.input_layernorm(x)
        q, k, v = (self.self_attn[f"{name}_proj"](h).unflatten(2, (-1, self.head)).transpose(1, 2) for name in "qkv")
        q, k = _rotate(q, cos, sin), _rotate(k, cos, sin)  # [rows, heads, tokens, head]
        if self.group > 1:
            k, v = k.repeat_interleave(self.group, dim=1), v.repeat_interleave(self.group, dim=1)
        if x.is_cpu and torch.compiler.is_compiling():
            mixed = _attend_in_blocks(q, k, v)
        else:
            mixed = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.self_attn["o_proj"](mixed.transpose(1, 2).flatten(2))
        h = self.post_attention_layernorm(x)
        result: Tensor = x + self.mlp["down_proj"](functional.silu(self.mlp["gate_proj"](h)) * self.mlp["up_proj"](h))
        return result


class Transformer(nn.Module):
    frequencies: Tensor

    def __init__(self, checkpoint: Checkpoint) -> None:
        """With no weights in the checkpoint the model is new, and seeded by torch's generator."""
        super().__init__()
        config = checkpoint.config
        width, vocabulary = config["hidden_size"], config["vocab_size"]
        self.register_buffer("frequencies", torch.tensor(checkpoint.rotary_frequencies()).float(), persistent=False)
        self.embed_tokens = Linear(width, vocabulary)
        self.layers = nn.ModuleList(Block(checkpoint) for _ in range(config["num_hidden_layers"]))
        self.norm = nn.RMSNorm(width, config["rms_norm_eps"])
        self.lm_head = None if config.get("tie_word_embeddings") else Linear(width, vocabulary)
        if checkpoint.weights:
            self._take({name.removeprefix("model."): torch.from_numpy(a) for name, a in checkpoint.weights.items()})
            return
        for name, parameter in self.named_parameters():
            if name.endswith(("o_proj.weight", "down_proj.weight", "lm_head.weight")):
                parameter.data.zero_()  # Each block starts as the identity, which needs no long warm-up.
            elif parameter.ndim == 2:
                parameter.data.normal_(std=0.5 if "embed" in name else parameter.shape[1] ** -0.5)

    def _take(self, weights: dict[str, Tensor]) -> None:
        for name, module in self.named_modules():
            if isinstance(module, Linear) and f"{name}.bias" in weights:
                module.bias = nn.Parameter(weights[f"{name}.bias"])
        self.load_state_dict(weights, strict=False, assign=True)  # Reading has checked that none is missing.

    @classmethod
    def load(cls, folder: Path) -> "Transformer":
        blank = is_blank(folder)
        return cls(Checkpoint(storage.read_json(folder / "config.json"), {}) if blank else Checkpoint.read(folder))

    def adapt(self, rank: int) -> None:
        """Freeze the weights, and give each block's projections an adapter."""
        self.requires_grad_(False)
        for module in list(self.layers.modules()):
            if isinstance(module, Linear):
                module.adapt(rank)

    def freeze_as(self, dtype: torch.dtype) -> None:
        """Hold the frozen matrices in the type that they are multiplied in, which saves a cast at every step."""
        for parameter in self.parameters():
            if parameter.ndim == 2 and not parameter.requires_grad:
                parameter.data = parameter.data.to(dtype)

    @property
    def output_weight(self) -> Tensor:
        return (self.lm_head or self.embed_tokens).weight

    def forward(self, tokens: Tensor) -> Tensor:
        """[rows, tokens] to final hidden states. The loss applies the output layer, a slice at a time."""
        angles = torch.arange(tokens.shape[1], device=tokens.device)[:, None] * self.frequencies
        x, cos, sin = functional.embedding(tokens, self.embed_tokens.weight).float(), angles.cos(), angles.sin()
        x.requires_grad_(torch.is_grad_enabled())  # Else a frozen model's first block would compile on its own.
        for layer in self.layers:
            x = layer(x, cos, sin)
        hidden: Tensor = self.norm(x)
        return hidden


def stored_names(parameters: Iterable[tuple[str, Tensor]]) -> dict[str, Tensor]:
    """Parameters under the names that a Llama-format file gives them."""
    return {name if name.startswith("lm_head") else f"model.{name}": value.detach().cpu() for name, value in parameters}
