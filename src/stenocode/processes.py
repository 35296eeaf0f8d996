"""Child processes that end with their parent, even one that is killed: each watches a pipe that the parent holds."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import IO

from stenocode import settings
from stenocode.errors import StenoError

_GRACE_SECONDS = 15


def start(
    module: Sequence[str],
    folder: Path,
    environment: Mapping[str, str],
    output: int,
    errors: IO[bytes] | int | None = None,
) -> "subprocess.Popen[bytes]":
    """Run a module in `folder`, away from the `.env` and `prefect.toml` of the user's repository."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", *module],
        cwd=folder,
        env={**os.environ, "STENO_HOME": str(settings.home()), **environment},
        stdin=subprocess.PIPE,
        stdout=output,
        stderr=errors,
        start_new_session=True,  # Ctrl-C is for the parent, which still needs its children to wind up.
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # The same on Windows.
    )


def stop(child: "subprocess.Popen[bytes]") -> None:
    for pipe in filter(None, (child.stdin, child.stdout)):
        pipe.close()
    try:
        child.wait(_GRACE_SECONDS + 5)
    except subprocess.TimeoutExpired:
        child.kill()
        child.wait()


def end_with_parent(delay_seconds: float = 0) -> None:
    """In the child: get SIGTERM when the parent closes the pipe or dies, and exit if that is not heeded."""
    # The pipe moves out of the reach of this process's own children. On Windows one that inherits a pipe hangs at its
    # start for as long as a read is waiting on it.
    pipe = os.dup(0)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)

    def watch() -> None:
        while os.read(pipe, 1):
            pass
        time.sleep(delay_seconds)
        if os.name == "nt":  # There `os.kill` would run no handler.
            signal.raise_signal(signal.SIGTERM)
        else:
            os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(_GRACE_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


FAILED = "! "


def run_chore(work: Callable[[Callable[[str], None]], None]) -> None:
    """In a child of the language server, which reads a line for each step, and one that starts with FAILED."""
    end_with_parent()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # So that what is half written is deleted.

    def tell(message: str) -> None:
        os.write(1, f"{' '.join(message.split())}\n".encode(errors="replace"))

    try:
        work(tell)
    except (StenoError, OSError) as error:
        tell(f"{FAILED}{error}")
        sys.exit(1)


def listen(host: str, port: int) -> socket.socket:
    return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
