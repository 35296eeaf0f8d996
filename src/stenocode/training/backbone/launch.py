"""Running a job in processes of its own, so that running out of memory cannot take the flow down with it."""

import json
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

from stenocode import layout, progress, settings
from stenocode.errors import StenoError
from stenocode.training.backbone.job import SUMMARY, cores

Log: TypeAlias = Callable[[dict[str, float], int], None]
"""Takes metrics, and the number of tokens trained on so far."""

_MAKE_ROOM = "close other programs and run the same command to resume, or choose a smaller --backbone"
OUT_OF_MEMORY = f"Training ran out of memory; {_MAKE_ROOM}."


def environment(processes: int) -> dict[str, str]:
    """The user's variables over ours."""
    ours = {
        # glibc otherwise maps and unmaps every large tensor, and page faults take a third of the time.
        "MALLOC_MMAP_THRESHOLD_": str(2**30),
        "MALLOC_TRIM_THRESHOLD_": str(2**32),
        # By default a waiting thread spins for milliseconds, and one other busy program slows training tenfold.
        "GOMP_SPINCOUNT": "15000",
        "TORCHINDUCTOR_CACHE_DIR": str(layout.make_folder(settings.home() / "cache" / "compiled")),
    }
    if processes > 1:
        ours["OMP_NUM_THREADS"] = str(max(1, cores() // processes))
        if sys.platform == "linux":
            ours["GLOO_SOCKET_IFNAME"] = "lo"
    return ours | dict(os.environ)


def run(folder: Path, description: str, log: Log, prefix: str = "", processes: int = 1) -> None:
    """Train until the folder's job is finished. The metrics' names start with `prefix`."""
    if (folder / SUMMARY).exists():
        return
    torchrun = [
        "-m",
        "torch.distributed.run",
        "--standalone",
        "--local-addr=127.0.0.1",
        f"--nproc-per-node={processes}",
    ]
    command = [
        sys.executable,
        "-P",
        *(torchrun if processes > 1 else []),
        "-m",
        "stenocode.training.backbone.worker",
        ".",
    ]
    errors, error, shown = folder / "errors.log", None, 0.0
    with (
        errors.open("w") as sink,
        progress.bar(description, 1) as advance,
        # It runs in its own folder, so that nothing in the user's working directory can be imported.
        subprocess.Popen(
            command, cwd=folder, env=environment(processes), stdout=subprocess.PIPE, stderr=sink, text=True
        ) as process,
    ):
        try:
            for line in process.stdout or ():
                point = json.loads(line) if line.startswith('{"') else {}
                error = point.get("error", error)
                if "done" in point:
                    advance(point["done"] - shown)
                    if not sys.stderr.isatty() and int(point["done"] * 10) > int(shown * 10):
                        progress.say(f"  {point['done']:.0%}: {point['tokens']:,} tokens, loss {point['loss']:.3f}")
                    shown, tokens = point.pop("done"), point.pop("tokens")
                    log({prefix + name: value for name, value in point.items()}, tokens)
        except BaseException:
            process.terminate()
            raise
    if error:
        raise StenoError(error)
    if process.returncode == -9 or (process.returncode and "SIGKILL" in errors.read_text(errors="replace")):
        raise StenoError(f"Training was killed, most likely for lack of memory; {_MAKE_ROOM}.")
    if process.returncode:
        raise StenoError(f"Training failed; see {errors}, and run the same command to resume.")
