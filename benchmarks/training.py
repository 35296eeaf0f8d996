"""Training throughput: our step beside a plain eager bf16 one, on the same model, rows and cores.

    python -m benchmarks.training [--size scratch] [--rounds 8]

Each side is a process of its own with its own environment. They take turns, so that other load hits both alike.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from stenocode import storage
from stenocode.training.backbone import launch
from stenocode.training.backbone.job import LENGTH, Job, read_config
from stenocode.training.backbone.recipe import SIZES

ROWS = 9  # What a 15-minute run takes in a step on two cores.
STEPS = 3


def plain_step(folder: Path) -> Callable[[np.ndarray], object]:
    """The loop that most people would write: the reference model under autocast, with AdamW."""
    import torch
    import transformers

    model = transformers.LlamaForCausalLM(transformers.LlamaConfig(**read_config(folder), use_cache=False))
    optimizer = torch.optim.AdamW(model.parameters())

    def step(rows: np.ndarray) -> None:
        tokens = torch.tensor(rows[:, :-1])
        with torch.autocast("cpu", torch.bfloat16):
            loss = model(tokens, labels=tokens).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()

    return step


def our_step(folder: Path) -> Callable[[np.ndarray], object]:
    import torch

    from stenocode.training.backbone.trainer import Trainer

    job = Job(model=str(folder), dataset=str(folder), seconds=0, rate=0.01)
    trainer = Trainer(job, torch.device("cpu"), ROWS, LENGTH, compiled=True)
    return lambda rows: trainer.step(rows, 0.1)


def serve(side: str, folder: Path) -> None:
    """For each line read, take some steps and print the tokens per second."""
    step = (our_step if side == "stenocode" else plain_step)(folder)
    generator, vocabulary = np.random.default_rng(0), read_config(folder)["vocab_size"]
    for _ in sys.stdin:
        started = time.perf_counter()
        for _ in range(STEPS):
            step(generator.integers(vocabulary, size=(ROWS, LENGTH + 1)))
        print(STEPS * ROWS * LENGTH / (time.perf_counter() - started), flush=True)


def measure(size: str, rounds: int) -> dict[str, object]:
    rates: dict[str, list[float]] = {"plain": [], "stenocode": []}
    with tempfile.TemporaryDirectory() as folder:
        storage.write_json(Path(folder) / "config.json", SIZES[size].config(SIZES[size].vocabulary))
        sides = {
            side: subprocess.Popen(
                [sys.executable, "-m", "benchmarks.training", "--serve", side, folder],
                env=launch.environment(1) if side == "stenocode" else os.environ,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
            )
            for side in rates
        }
        for _ in range(rounds + 1):
            for side, process in sides.items():
                assert process.stdin and process.stdout
                print(file=process.stdin, flush=True)
                rates[side].append(float(process.stdout.readline()))
        for process in sides.values():
            process.communicate()
    ratios = [ours / plain for plain, ours in zip(*rates.values(), strict=True)][1:]  # The first round compiles.
    return {
        "tokens_per_second": {side: [round(rate) for rate in found[1:]] for side, found in rates.items()},
        "first_round_seconds": {side: round(STEPS * ROWS * LENGTH / found[0], 1) for side, found in rates.items()},
        "median_ratio": round(statistics.median(ratios), 2),
        "ratio_range": [round(min(ratios), 2), round(max(ratios), 2)],
        "load_average": os.getloadavg()[0],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", choices=SIZES, default="scratch")
    parser.add_argument("--rounds", type=int, default=8)
    parser.add_argument("--serve", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.serve:
        serve(arguments.serve[0], Path(arguments.serve[1]))
    else:
        print(json.dumps(measure(arguments.size, arguments.rounds)))


if __name__ == "__main__":
    main()
