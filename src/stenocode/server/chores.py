"""What the server has other processes do, so that nobody has to run a command: count, pull, and fetch a backbone."""

import asyncio
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from stenocode import layout, processes, settings
from stenocode.repos import git_folders

# From the end of one run to the next, if the editor is in use. A long count waits longer.
_PULL_SECONDS, _STARTER_SECONDS, _COUNT_SECONDS, _COUNTING_SHARE = 15 * 60, 10 * 60, 5 * 60, 0.01
_WATCH_SECONDS = 0.25
_MOST_TREES = 8
Key = tuple[str, Path | None]


@dataclass
class _Chore:
    process: "subprocess.Popen[bytes]"
    started: float
    ended: float | None = None
    step: str | None = None
    failure: str | None = None


def _history_stamp(directory: Path) -> list[int]:
    """Git writes these after it has changed the files: in a pull, a switch, a reset or a commit."""
    found = []
    for name in ("HEAD", "logs/HEAD", "ORIG_HEAD"):
        with suppress(OSError):
            found.append((directory / name).stat().st_mtime_ns)
    return found


class Chores:
    def __init__(self, changed: Callable[[], None]) -> None:
        """`changed` is called after each step of a chore, which may have changed the local models."""
        self._changed, self._is_stopped = changed, False
        self._chores: dict[Key, _Chore] = {}
        self._watchers: dict[Path, asyncio.Task[None]] = {}
        self._outdated: set[Path] = set()

    def attend(self, folder: Path | None, tree: Path | None) -> None:
        """Start what is due for a document that is in use."""
        if settings.variable("MLFLOW_TRACKING_URI") and self._is_due(("pull", folder), _PULL_SECONDS):
            self._start(("pull", folder), "stenocode", "models", "pull", *(["--repo", str(folder)] if folder else []))
        if tree:
            self._count(tree)
            self._watch(tree)

    def fetch_backbone(self) -> None:
        """Once the rest is done: a pull may bring one, and the counts are needed sooner."""
        is_idle = all(each.ended is not None for each in self._chores.values())
        if is_idle and self._is_due(("starter", None), _STARTER_SECONDS):
            self._start(("starter", None), "stenocode.release.starter")

    def recount(self, tree: Path) -> None:
        self._outdated.add(tree)
        self._count(tree)

    def step(self) -> str | None:
        """What is under way."""
        return next((each.step for each in self._chores.values() if each.step and each.ended is None), None)

    def failure(self, tree: Path | None, has_backbone: bool) -> str | None:
        keys: list[Key] = [("count", tree), *[("starter", None)] * (not has_backbone)]
        return next((each.failure for key in keys if (each := self._chores.get(key)) and each.failure), None)

    def stop(self) -> None:
        self._is_stopped = True
        for each in self._chores.values():
            each.process.terminate()

    def _is_due(self, key: Key, seconds: float) -> bool:
        if (last := self._chores.get(key)) is None:
            return True
        if last.ended is None and key[0] == "pull" and time.monotonic() - last.started > seconds:
            last.process.terminate()
        return last.ended is not None and time.monotonic() - last.ended >= seconds

    def _count(self, tree: Path) -> None:
        last = self._chores.get(("count", tree))
        pause = max(_COUNT_SECONDS, (last.ended - last.started) / _COUNTING_SHARE) if last and last.ended else 0
        if self._is_due(("count", tree), 0 if tree in self._outdated else pause):
            self._outdated.discard(tree)
            self._start(("count", tree), "stenocode.release.working_tree", str(tree))
        elif last and tree in self._outdated:  # It is counting files that are no longer there.
            last.process.terminate()

    def _watch(self, tree: Path) -> None:
        async def watch() -> None:
            if directory := git_folders.git_directory(tree):
                known = _history_stamp(directory)
                while True:
                    await asyncio.sleep(_WATCH_SECONDS)
                    if known != (known := _history_stamp(directory)):
                        self.recount(tree)

        self._watchers[tree] = self._watchers.pop(tree) if tree in self._watchers else asyncio.ensure_future(watch())
        if len(self._watchers) > _MOST_TREES:
            self._watchers.pop(oldest := next(iter(self._watchers))).cancel()
            self._outdated.add(oldest)

    def _start(self, key: Key, *module: str) -> None:
        if self._is_stopped:
            return
        loop = asyncio.get_running_loop()
        try:
            home = layout.make_folder(settings.home())
            process = processes.start(module, home, {}, subprocess.PIPE, subprocess.DEVNULL)
        except OSError:  # As in a home that cannot be made. The open files still serve.
            return
        chore = self._chores[key] = _Chore(process, time.monotonic())

        def listen() -> None:
            with suppress(RuntimeError), process:  # The loop may have closed.
                for line in process.stdout or ():
                    if key[0] != "pull":
                        loop.call_soon_threadsafe(self._heard, chore, line.decode(errors="replace").strip())
                process.wait()
                loop.call_soon_threadsafe(self._ended, key, chore)

        threading.Thread(target=listen, daemon=True).start()

    def _heard(self, chore: _Chore, line: str) -> None:
        if line.startswith(processes.FAILED):
            chore.failure = line.removeprefix(processes.FAILED)
        else:
            chore.step = line
            self._changed()

    def _ended(self, key: Key, chore: _Chore) -> None:
        chore.ended = time.monotonic()
        if key[0] == "count" and key[1] and key[1] in self._outdated:
            self._count(key[1])
        elif chore.process.returncode and not chore.failure:
            chore.failure = f"A background job ({key[0]}) failed; run `steno personalize` in the project to see why."
        self._changed()
