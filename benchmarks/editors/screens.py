"""Real editors, each behind a small program that takes a call as a line of JSON and answers with one."""

import json
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from benchmarks.code_server import EXTENSION, code_server

_HERE = Path(__file__).parent
_SERVER = [sys.executable, "-P", "-m", "stenocode", "lsp"]


class Screen:
    patience_seconds = 5.0  # For the line to change after a key.

    def __init__(self, process: "subprocess.Popen[str]") -> None:
        self._process = process

    def call(self, *call: object) -> Any:
        assert self._process.stdin and self._process.stdout
        print(json.dumps(call), file=self._process.stdin, flush=True)
        if not (answer := self._process.stdout.readline()):
            raise SystemExit(f"The editor stopped at {call[0]!r}.")
        return json.loads(answer)

    def wait(self, seconds: float, since: float | None = None) -> None:
        time.sleep(max(seconds - (time.monotonic() - since if since else 0), 0))

    def open(self, path: Path) -> None:
        self.call("open", str(path))

    def close(self) -> None:
        """Saves the file."""
        self.call("close")

    def put(self, text: str, row: int, column: int) -> None:
        """Paste what differs from this text, and put the cursor there."""
        self.call("put", text, row, column)

    def press(self, key: str) -> None:
        """A character, or: enter, expand, cycle, accept or accept_line."""
        self.call("press", key)

    def offer(self) -> dict[str, str]:
        """The `suggestion` and the `preview` that are on the screen."""
        return dict(self.call("offer"))

    def line(self, row: int) -> str:
        return str(self.call("line", row))

    def text(self) -> str:
        return str(self.call("text"))


@contextmanager
def _running(command: Sequence[object]) -> Iterator[Screen]:
    with subprocess.Popen(list(map(str, command)), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        yield Screen(process)


@contextmanager
def neovim(repo: Path) -> Iterator[Screen]:
    with _running(["nvim", "--clean", "-l", _HERE / "neovim.lua", EXTENSION.parent / "neovim", *_SERVER]) as screen:
        yield screen


@contextmanager
def vscode(repo: Path) -> Iterator[Screen]:
    folder = repo.with_name(f"{repo.name}-code")
    shutil.copytree(_HERE / "probe", folder / "extensions" / "stenocode.probe-0.1.0")
    with (
        code_server(folder, f"exec {shlex.join(_SERVER)}") as address,
        _running(["node", _HERE / "vscode.js", address, repo]) as screen,
    ):
        yield screen


STARTS = {"neovim": neovim, "vscode": vscode}
