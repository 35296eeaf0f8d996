"""The optimizers: Muon for a new model's matrices, since it learns more from each token, and AdamW for the rest."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from stenocode.training.backbone.transformer import Transformer

_NEWTON_SCHULZ = 3.4445, -4.7750, 2.0315  # From Jordan and others, "Muon", 2024.
_MOMENTUM = 0.95


def _orthogonal(x: Tensor) -> Tensor:
    """Bring the singular values of each matrix in [matrices, short side, long side] near 1."""
    a, b, c = _NEWTON_SCHULZ
    x = x / (x.norm(dim=(1, 2), keepdim=True) + 1e-7)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x


class Muon(torch.optim.Optimizer):
    """Unlike torch's, this one batches matrices of a shape, and needs no bf16, which many CPUs only emulate."""

    def __init__(self, matrices: Iterable[Tensor], rate: float, dtype: torch.dtype) -> None:
        by_shape: dict[torch.Size, list[Tensor]] = {}
        for matrix in matrices:
            by_shape.setdefault(matrix.shape, []).append(matrix)
        super().__init__([{"params": group} for group in by_shape.values()], {"lr": rate, "weight_decay": 0.05})
        self.dtype = dtype

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            outputs, inputs = group["params"][0].shape
            updates = []
            for matrix in group["params"]:
                if not self.state[matrix]:
                    self.state[matrix]["momentum"] = torch.zeros_like(matrix)
                momentum = self.state[matrix]["momentum"].lerp_(matrix.grad, 1 - _MOMENTUM)
                updates.append(matrix.grad.lerp_(momentum, _MOMENTUM).to(self.dtype))
            stacked = torch.stack(updates)
            stacked = _orthogonal(stacked.mT).mT if outputs > inputs else _orthogonal(stacked)
            for matrix, update in zip(group["params"], stacked, strict=True):
                matrix.mul_(1 - group["lr"] * group["weight_decay"])
                matrix.add_(update, alpha=-group["lr"] * max(1, outputs / inputs) ** 0.5)


class Optimizers:
    def __init__(self, model: Transformer, rate: float, is_new: bool, dtype: torch.dtype) -> None:
        self.trained = {name: value for name, value in model.named_parameters() if value.requires_grad}
        self._all: list[torch.optim.Optimizer] = []
        groups: list[dict[str, Any]] = [{"params": list(self.trained.values()), "lr": rate}]
        if is_new:
            self._all.append(Muon((value for value in model.layers.parameters() if value.ndim == 2), rate, dtype))
            groups = [
                {"params": [model.embed_tokens.weight], "lr": rate * 4},
                {"params": [model.output_weight], "lr": rate * 100 / model.output_weight.shape[1]},
                {"params": [value for value in model.parameters() if value.ndim == 1], "lr": rate / 2},
            ]
        self._all.append(torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=0, fused=True))
        self._rates = [(group, group["lr"]) for optimizer in self._all for group in optimizer.param_groups]

    def step(self, scale: float) -> None:
        for group, rate in self._rates:
            group["lr"] = rate * scale
        torch.nn.utils.clip_grad_norm_(self.trained.values(), 1.0, foreach=True)
        for optimizer in self._all:
            optimizer.step()
            optimizer.zero_grad()

    def tensors(self) -> dict[str, Tensor]:
        """The trained weights and the optimizers' state, flat, so that a checkpoint needs no pickle."""
        flat = {name: value.detach() for name, value in self.trained.items()}
        for number, optimizer in enumerate(self._all):
            for index, state in optimizer.state_dict()["state"].items():
                flat |= {f"{number}/{index}/{key}": value for key, value in state.items()}
        return flat

    def restore(self, flat: dict[str, Tensor]) -> None:
        states: list[dict[int, dict[str, Tensor]]] = [{} for _ in self._all]
        for name, value in flat.items():
            if name in self.trained:
                self.trained[name].data.copy_(value)
            else:
                number, index, key = name.split("/")
                states[int(number)].setdefault(int(index), {})[key] = value
        rates = [rate for _, rate in self._rates]
        for optimizer, state in zip(self._all, states, strict=True):
            optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
        groups = [group for optimizer in self._all for group in optimizer.param_groups]  # Loading made new ones.
        self._rates = list(zip(groups, rates, strict=True))
