"""The training loop: to a budget, with checkpoints, for one process or several."""

import json
import math
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import distributed

from stenocode import storage
from stenocode.errors import StenoError
from stenocode.training.backbone.job import (
    ADAPTER,
    CHECKPOINT,
    ROWS,
    SUMMARY,
    WEIGHTS,
    Job,
    flops_per_token,
    read_config,
    tokens_per_second,
)
from stenocode.training.backbone.trainer import Trainer
from stenocode.training.backbone.transformer import stored_names

_WORTH_COMPILING_SECONDS = 90  # Compiling takes about 25 s, and then saves a third of the time.
_WARM_UP_STEPS = 10
_DECAY_SHARE = 0.7
_POINTS = 100
_CHECKPOINT_SECONDS = 60
_DIVERGED = "Training diverged ({}), so nothing was registered; try again with a lower --learning-rate."


@dataclass
class State:
    step: int = 0
    rows: int = 0
    seconds: float = 0
    first_validation_loss: float | None = None
    curve: list[dict[str, float]] = field(default_factory=list)


def rows_per_step(tokens: float) -> int:
    """A short run gains from many small steps, and a long one from less noise."""
    return int(np.clip(round(tokens**0.5 / 400), 2, 256))


def _rows_at(rows: np.ndarray, start: int, count: int, seed: int) -> np.ndarray:
    """Rows by their place in an endless order, which is all that resuming needs to know."""
    epochs, places = np.divmod(np.arange(start, start + count), len(rows))
    # The rows are stored shuffled, so a stride that shares no factor with their number reorders them well enough.
    strides = [next(s for s in range(1 + e * (7919 + seed), 2**31) if math.gcd(s, len(rows)) == 1) for e in epochs]
    return np.array(rows[places * np.array(strides) % len(rows)])


def _resume(folder: Path, trainer: Trainer) -> State:
    if not (folder / CHECKPOINT).exists():
        return State()
    with safe_open(folder / CHECKPOINT, "pt") as stored:
        trainer.optimizers.restore({name: stored.get_tensor(name) for name in stored.keys()})  # noqa: SIM118
        return State(**json.loads(stored.metadata()["state"]))


def _save(path: Path, tensors: dict[str, torch.Tensor], metadata: dict[str, str]) -> None:
    with storage.atomic(path) as partial:
        save_file(tensors, partial, metadata)


def _agreed(seconds: float, device: torch.device) -> float:
    """One clock for all processes, so that they use one learning rate and stop at one step."""
    if not distributed.is_initialized():
        return seconds
    shared = torch.tensor(seconds, dtype=torch.float64, device=device)
    distributed.broadcast(shared, 0)
    return float(shared)


def train(folder: Path, device: torch.device, report: Callable[[dict[str, float]], None]) -> None:
    """Run the folder's job, or the rest of it, and leave the weights there. `report` gets each point of the curve."""
    started, job = time.monotonic(), Job.load(folder)
    rank, world = (distributed.get_rank(), distributed.get_world_size()) if distributed.is_initialized() else (0, 1)
    rows = np.load(Path(job.dataset) / ROWS, mmap_mode="r")
    rows, held_out = np.split(rows, [len(rows) - min(64, max(1, len(rows) // 40))])
    length = rows.shape[1] - 1
    most_tokens = min(job.tokens or math.inf, job.epochs * len(rows) * length)
    flops = flops_per_token(read_config(job.model))
    flops += (
        flops_per_token(read_config(job.teacher)) / 3 if job.teacher and job.alpha else 0
    )  # It has no backward pass.
    rate = tokens_per_second(flops, device.type == "cuda")
    expected = min(most_tokens, rate * job.seconds)
    compiled = expected / rate >= _WORTH_COMPILING_SECONDS
    trainer = Trainer(job, device, max(1, (job.rows or rows_per_step(expected)) // world), length, compiled)
    held_out = held_out[: max(2, int(expected / length / 30))]  # Validation stays a small part of the budget.
    state = _resume(folder, trainer)
    if state.first_validation_loss is None:
        state.first_validation_loss = trainer.validate(held_out)
    started -= state.seconds
    saved_at, losses = state.seconds, []
    for point in state.curve if rank == 0 else ():
        report(point)
    done = state.curve[-1]["done"] if state.curve else 0.0
    while done < 1:
        batch = _rows_at(rows, state.rows + rank * trainer.rows, trainer.rows, job.seed)
        losses.append(trainer.step(batch, min((state.step + 1) / _WARM_UP_STEPS, (1 - done) / _DECAY_SHARE, 1)))
        if not math.isfinite(losses[-1]):
            (folder / CHECKPOINT).unlink(missing_ok=True)
            raise StenoError(_DIVERGED.format(f"the loss is {losses[-1]} at step {state.step}"))
        state.step, state.rows = state.step + 1, state.rows + trainer.rows * world
        state.seconds = _agreed(time.monotonic() - started, device)
        before, done = done, min(1, max(state.seconds / job.seconds, state.rows * length / most_tokens))
        if rank or (int(done * _POINTS) == int(before * _POINTS) and state.seconds - saved_at < _CHECKPOINT_SECONDS):
            continue
        point = {"done": done, "tokens": state.rows * length, "seconds": state.seconds, "loss": float(np.mean(losses))}
        if int(done * 4) > int(before * 4):
            point["validation_loss"] = trainer.validate(held_out)
        state.curve.append(point)
        losses.clear()
        if done < 1 and (state.seconds - saved_at >= _CHECKPOINT_SECONDS or int(done * 10) > int(before * 10)):
            _save(folder / CHECKPOINT, trainer.optimizers.tensors(), {"state": json.dumps(asdict(state))})
            saved_at = state.seconds
        report(point)
    if rank == 0:
        _finish(folder, job, trainer, state, world)


def _finish(folder: Path, job: Job, trainer: Trainer, state: State, processes: int) -> None:
    first, last = state.first_validation_loss or 0, state.curve[-1]
    if not last["validation_loss"] < first + 1:  # Also true of NaN.
        (folder / CHECKPOINT).unlink(missing_ok=True)
        raise StenoError(_DIVERGED.format(f"the held-out loss rose from {first:.2f} to {last['validation_loss']:.2f}"))
    _save(
        folder / (ADAPTER if job.rank else WEIGHTS), stored_names(trainer.optimizers.trained.items()), {"format": "pt"}
    )
    setup = {"device": trainer.device.type, "dtype": str(trainer.dtype), "compiled": trainer.compiled}
    storage.write_json(folder / SUMMARY, {"format": 1, "processes": processes} | setup | last | asdict(state))
    (folder / CHECKPOINT).unlink(missing_ok=True)
