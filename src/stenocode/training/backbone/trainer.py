"""One optimizer step, on whatever this machine does best."""

import math
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, distributed

from stenocode import storage
from stenocode.training.backbone import distillation
from stenocode.training.backbone.job import PIECES, Job, is_blank
from stenocode.training.backbone.optimizer import Optimizers
from stenocode.training.backbone.transformer import Transformer

_LOGITS = 2**23  # The most logits that exist at one time on a CPU.
_ACTIVATIONS = 6 * 2**20  # Layers x width x tokens in one pass on a CPU, which bounds its memory.
_GPU_FACTOR = 16


def best_dtype(device: torch.device) -> torch.dtype:
    """bf16 only where the hardware multiplies it. Emulated, it is slower than fp32."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float32
    native = torch.backends.mkldnn.is_available() and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


class Trainer:
    def __init__(self, job: Job, device: torch.device, rows: int, length: int, compiled: bool) -> None:
        """`rows` is how many rows this process should take in a step; `self.rows` is how many it will."""
        torch.manual_seed(job.seed)
        self.device, self.dtype, self.compiled, self._alpha = device, best_dtype(device), compiled, job.alpha
        self.model = Transformer.load(Path(job.model))
        if job.rank:
            self.model.adapt(job.rank)
        self.model.to(device).freeze_as(self.dtype)
        self.optimizers = Optimizers(self.model, job.rate, is_blank(Path(job.model)), self.dtype)
        pieces = Path(job.dataset) / PIECES
        self._spelling = distillation.Spelling(storage.read_json(pieces)) if pieces.exists() else None
        self._teacher = None
        if job.teacher and job.alpha:
            self._teacher = distillation.Teacher(Path(job.teacher), self._spelling, device, self.dtype)
        room = _GPU_FACTOR if device.type == "cuda" else 1
        vocabulary, width = self.model.output_weight.shape
        passes = math.ceil(rows / max(1, room * _ACTIVATIONS // (len(self.model.layers) * width * length)))
        self._pass_rows = rows // passes
        self.rows = self._pass_rows * passes
        self._slices = 2 ** max(0, math.ceil(math.log2(self._pass_rows * length * vocabulary / (room * _LOGITS))))
        self._loss: Callable[..., Tensor] = distillation.loss
        if compiled:
            # The blocks share one compiled graph, which takes a fraction of the whole model's time to build.
            for block in self.model.layers:
                block.compile(dynamic=False)
            self._loss = torch.compile(distillation.loss, dynamic=False)

    def _autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.dtype == torch.bfloat16)

    def _losses(self, rows: np.ndarray, share: float | None) -> Tensor:
        """The summed loss. With `share`, also add that multiple of its gradient."""
        tokens = torch.tensor(self._spelling.rows(rows) if self._spelling else rows, device=self.device).long()
        weight, total = self.model.output_weight, torch.zeros((), device=self.device)
        with self._autocast():
            hidden = self.model(tokens[:, :-1]).flatten(0, 1)
            taught = self._teacher.probabilities(rows, len(weight)) if self._teacher and share else None
        # The output layer runs a slice at a time, each with its own backward pass, so its logits are freed at once.
        states = [part.detach().requires_grad_() for part in hidden.chunk(self._slices)]
        for index, targets in enumerate(tokens[:, 1:].flatten().chunk(self._slices)):
            soft = None if taught is None else taught.chunk(self._slices)[index]
            with self._autocast():
                loss = self._loss(states[index], weight, targets, soft, self._alpha)
            if share:
                (loss * share).backward()
            total += loss.detach()
        if share:
            hidden.backward(torch.cat([state.grad for state in states if state.grad is not None]))
        return total

    def _gradient(self, rows: np.ndarray) -> Tensor:
        share = 1 / rows[:, 1:].size
        parts = np.split(rows, len(rows) // self._pass_rows)
        return torch.stack([self._losses(part, share) for part in parts]).sum() * share

    def step(self, rows: np.ndarray, scale: float) -> float:
        """Learn from the rows at `scale` times the learning rate, and return the mean loss over all processes."""
        try:
            loss = self._gradient(rows)
        except torch._dynamo.exc.BackendCompilerFailed:  # No C++ compiler or no Triton; trying is the only sure test.
            torch.compiler.set_stance("force_eager")
            self.compiled = False
            self.model.zero_grad()
            loss = self._gradient(rows)
        if distributed.is_initialized():
            parts = [loss, *(value.grad for value in self.optimizers.trained.values() if value.grad is not None)]
            flat = torch.cat([part.flatten() for part in parts]) / distributed.get_world_size()
            distributed.all_reduce(flat)
            for part, mean in zip(parts, flat.split([part.numel() for part in parts]), strict=True):
                part.copy_(mean.view_as(part))
        self.optimizers.step(scale)
        return float(loss)

    def validate(self, rows: np.ndarray) -> float:
        """Cross-entropy per token, with no teacher."""
        with torch.no_grad(), torch.compiler.set_stance("force_eager"):
            parts = np.array_split(rows, math.ceil(len(rows) / self._pass_rows))
            return sum(float(self._losses(part, None)) for part in parts) / rows[:, 1:].size
