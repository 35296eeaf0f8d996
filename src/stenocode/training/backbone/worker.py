"""The training process: `python -m stenocode.training.backbone.worker FOLDER`, alone or under torchrun.

It prints one JSON object per line: a point of the curve, or an error for the user.
"""

import json
import sys
from collections.abc import Mapping
from pathlib import Path

import torch

# Imported once a process group exists, this keeps the group's threads alive, and they may abort the exiting process.
import torch._dynamo
from torch import distributed

from stenocode import settings
from stenocode.errors import StenoError
from stenocode.training.backbone import loop
from stenocode.training.backbone.launch import OUT_OF_MEMORY


def _print(message: Mapping[str, object]) -> None:
    print(json.dumps(message), flush=True)  # Once the flow is gone this fails, so no orphan trains on.


def main(folder: Path) -> int:
    device = torch.device("cpu")
    if torch.cuda.is_available():
        device = torch.device("cuda", int(settings.variable("LOCAL_RANK") or 0) % torch.cuda.device_count())
        torch.cuda.set_device(device)
    if distributed.is_torchelastic_launched():
        distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        loop.train(folder, device, _print)
    except StenoError as error:
        _print({"error": str(error)})
        return 1
    except (MemoryError, RuntimeError) as error:
        # torch's CPU allocator raises a plain RuntimeError.
        if not isinstance(error, MemoryError | torch.OutOfMemoryError) and "allocate memory" not in str(error):
            raise
        _print({"error": OUT_OF_MEMORY})
        return 1
    if distributed.is_initialized():
        distributed.destroy_process_group()
    return 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
