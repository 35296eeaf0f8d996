"""Break the flows, and check that the champions load, the stores are whole and the next run finishes.

python -m benchmarks.faults [--kills N] [--flows FLOW...] [--only FAULT...]

It takes the current base model, which must have been trained here (`--backbone scratch-tiny` is quickest), into a
temporary home. `disk` mounts a small tmpfs, and so needs root on Linux.
"""

import argparse
import os
import random
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from benchmarks import servers
from stenocode import orchestration, processes
from stenocode.bundles import local_models
from tests import projects

_KILLED = -9
_LOGIN = "steno:faults"


class Bench:
    def __init__(self, work: Path, base: Path, flows: list[str], seed: int) -> None:
        self.work, self.base, self.flows, self.luck, self.numbers = work, base, flows, random.Random(seed), count(1)
        self.port, self.number = servers.free_port(), 0
        os.environ.update(STENO_HOME=str(work / "prefect"), WEIGHTS=str(base / "weights"))
        os.environ.update(orchestration.FOR_COMMANDS)
        orchestration.find()
        self.start_prefect()
        from benchmarks import trials  # Prefect reads its address on import.

        self.trials = trials

    def start_prefect(self) -> None:
        home = os.environ["STENO_HOME"]
        os.environ["STENO_HOME"] = str(self.work / "prefect")
        self.prefect = orchestration.start("127.0.0.1", self.port, _LOGIN, "embedded")
        os.environ["STENO_HOME"] = home

    def call(self, function: Any, *arguments: Any) -> None:
        self.trials.wait(self.trials.start(function, self.work, *arguments))

    def new_home(self, home: Path) -> None:
        os.environ["STENO_HOME"] = str(home)
        self.call(self.trials.adopt, self.base)

    def begin(self, flow: str, fresh: bool = True) -> Any:
        if fresh:
            self.number = next(self.numbers)
            self.trials.change(flow, self.work, self.number)
        return self.trials.start(self.trials.run, self.work, flow, self.work)

    def finish(self, flow: str, fresh: bool = False) -> float:
        """Run the flow to its end, check the result, and return the seconds that the run took."""
        process, start = self.begin(flow, fresh), time.monotonic()
        self.trials.wait(process)
        seconds = time.monotonic() - start
        self.call(self.trials.check_done, flow, self.work, self.number)
        return seconds

    def kills(self, wanted: int) -> Iterator[str]:
        for flow in self.flows:
            self.new_home(self.work / f"kills-{flow}")
            for _ in range(2):  # The second has a champion to compare with, as the killed ones have.
                seconds = self.finish(flow, fresh=True)
            landed = 0
            while landed < wanted:
                # One random point in each equal slice of the run, so that no stage is missed by chance.
                process, point = self.begin(flow), (landed + self.luck.random()) / wanted
                process.join(point * seconds)
                if process.is_alive():
                    process.kill()
                    servers.kill(process.pid)
                self.trials.wait(process, (0, _KILLED))
                if process.exitcode == 0:  # It was quicker this time, and the kill does not count.
                    seconds *= 0.9
                    continue
                landed += 1
                self.call(self.trials.check_whole, flow not in ("corpus", "telemetry"))
                self.finish(flow)
            yield f"{flow}: {landed} kills in a run of {seconds:.1f} s, and each next run finished"

    def together(self) -> Iterator[str]:
        for flow in self.flows:
            self.new_home(self.work / f"together-{flow}")
            for process in [self.begin(flow), self.begin(flow, fresh=False)]:
                self.trials.wait(process)
            self.call(self.trials.check_done, flow, self.work, self.number)
            yield f"{flow}: two runs at once both finished"

    def disk(self) -> Iterator[str]:
        (disk := self.work / "disk").mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=96m", "tmpfs", disk], check=True)
        try:
            self.new_home(disk / "home")
            for flow in self.flows:
                statuses = []
                for room in (0, 100_000, 1_500_000):
                    self.number = next(self.numbers)
                    self.trials.change(flow, self.work, self.number)
                    with suppress(OSError):
                        (disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).free - room))
                    self.trials.wait(process := self.begin(flow, fresh=False), (0, 1))
                    (disk / "filler").unlink()
                    self.call(self.trials.check_whole)
                    statuses.append(process.exitcode)
                self.finish(flow)
                yield f"{flow}: {sum(statuses)} of 3 runs stopped with a message, and the next finished"
        finally:
            subprocess.run(["umount", "--lazy", disk], check=True)

    def stops(self) -> Iterator[str]:
        port, flow = servers.free_port(), "personalize"
        os.environ["MLFLOW_TRACKING_URI"] = url = f"http://127.0.0.1:{port}"
        with servers.mlflow_server(self.work / "mlflow", port) as mlflow:
            servers.until(lambda: servers.answers(f"{url}/health"))
            self.new_home(self.work / "stops")
            seconds = self.finish(flow, fresh=True)
            process = self.begin(flow)
            process.join(seconds * self.luck.uniform(0.2, 0.6))
            self.prefect.kill()
            self.trials.wait(process, (0, 1))
            self.call(self.trials.check_whole)
            self.start_prefect()
            self.finish(flow)
            yield f"Prefect killed mid-run: status {process.exitcode}, and the next run finished"
            uploads = self.work / "mlflow" / "artifacts"
            before, process = len(list(uploads.glob("*/models/*"))), self.begin(flow)
            servers.until(lambda: len(list(uploads.glob("*/models/*"))) > before, every=0.02)
            servers.kill(mlflow.pid)
            self.trials.wait(process, (1,))
            self.call(self.trials.check_whole, False)
        with servers.mlflow_server(self.work / "mlflow", port):
            servers.until(lambda: servers.answers(f"{url}/health"))
            self.finish(flow)
        del os.environ["MLFLOW_TRACKING_URI"]
        yield "MLflow killed mid-upload: status 1, and the next run finished"

    def queue(self) -> Iterator[str]:
        self.new_home(self.work / "queue")
        made = [str(projects.write_made_up(self.work / f"r{index}", ["py"], 2, index)) for index in range(49)]
        self.call(self.trials.queue, [str(self.work / "missing"), *made])
        self.call(self.trials.check_whole)
        yield "50 repositories with one missing: the other 49 got a champion"


def main() -> None:
    faults, flows = (
        ("kills", "together", "disk", "stops", "queue"),
        ("corpus", "telemetry", "personalize", "gates", "train"),
    )
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20, help="for each flow")
    parser.add_argument("--flows", nargs="+", choices=flows, default=flows)
    parser.add_argument("--only", nargs="+", choices=faults, default=faults)
    parser.add_argument("--seed", type=int, default=0)
    arguments, base = parser.parse_args(), local_models.find()
    for name in ("MLFLOW_TRACKING_URI", "PREFECT_API_URL", "STENO_CONFIG"):
        os.environ.pop(name, None)
    with tempfile.TemporaryDirectory() as work:
        bench = Bench(Path(work).resolve(), base, arguments.flows, arguments.seed)
        try:
            for fault in arguments.only:
                for line in bench.kills(arguments.kills) if fault == "kills" else getattr(bench, fault)():
                    print(f"{fault}: {line}", flush=True)
        finally:
            processes.stop(bench.prefect)


if __name__ == "__main__":
    main()
