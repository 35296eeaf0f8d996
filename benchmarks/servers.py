"""Real servers on loopback, and GitHub's part in a push, for the benchmarks and tests of unattended runs."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import requests

from stenocode.service.webhook import signature

T = TypeVar("T")
STENO = [sys.executable, "-m", "stenocode"]
SECRET = "a secret for loopback"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def until(found: Callable[[], T | None], seconds: float = 300, every: float = 0.25) -> T:
    deadline = time.monotonic() + seconds
    while not (result := found()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Nothing came of {seconds} s of waiting.")
        time.sleep(every)
    return result


def answers(url: str) -> bool:
    with suppress(requests.RequestException):
        return requests.get(url, timeout=5).ok
    return False


@contextmanager
def running(
    command: Sequence[Any], log: Path, environment: Mapping[str, str] | None = None, **options: Any
) -> Iterator["subprocess.Popen[bytes]"]:
    """A process in a group of its own, which is ended with the block."""
    with log.open("ab") as sink:
        process = subprocess.Popen(
            list(map(str, command)),
            env={**os.environ, **(environment or {})},
            stdin=subprocess.DEVNULL,
            stdout=sink,
            stderr=sink,
            cwd=log.parent,
            start_new_session=True,
            **options,
        )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError, subprocess.TimeoutExpired):
            os.killpg(process.pid, signal.SIGTERM)
            process.wait(30)
        kill(process.pid)
        process.wait()


def kill(group: int) -> None:
    with suppress(ProcessLookupError):
        os.killpg(group, signal.SIGKILL)


def mlflow_server(folder: Path, port: int) -> Any:
    folder.mkdir(exist_ok=True)
    command = [sys.executable, "-m", "mlflow", "server", "--port", port, "--workers", 1]
    command += ["--backend-store-uri", f"sqlite:///{folder}/mlflow.db", "--artifacts-destination", folder / "artifacts"]
    return running(command, folder / "log", {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"})


def git(folder: Path, *arguments: object) -> None:
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "init.defaultBranch=main"]
    subprocess.run(["git", "-C", folder, *identity, *map(str, arguments)], check=True, capture_output=True)


def commit(folder: Path, name: str) -> None:
    """Commit all that is in the folder, with a new file that defines `name`."""
    (folder / f"{name}.py").write_text(f"def {name}(amount):\n    return {name}(amount - 1) if amount else 0\n")
    for arguments in (["init"], ["add", "."], ["commit", "-m", name]):
        git(folder, *arguments)


def push_payload(url: str, **changes: Any) -> bytes:
    repository = {"clone_url": url, "default_branch": "main"}
    return json.dumps({"ref": "refs/heads/main", "deleted": False, "repository": repository} | changes).encode()


def deliver(port: int, body: bytes, secret: str = SECRET, **headers: str) -> requests.Response:
    usual = {"X-GitHub-Event": "push", "X-GitHub-Delivery": str(uuid.uuid4())}
    usual["X-Hub-Signature-256"] = signature(secret, body)
    given = {name.replace("_", "-"): value for name, value in headers.items()}
    return requests.post(f"http://127.0.0.1:{port}/webhook", body, headers=usual | given, timeout=30)


@contextmanager
def serving(folder: Path, sources: Sequence[str], quiet_seconds: float = 3) -> Iterator[int]:
    """`steno serve` with no schedules. Yields the webhook's port."""
    port = free_port()
    off = "".join(f'[{table}]\nschedule = ""\n' for table in ("personalize", "telemetry", "gates"))
    server = f"[server]\nprefect_port = 0\nwebhook_port = {port}\nquiet_seconds = {quiet_seconds}\n"
    (folder / "steno.toml").write_text(f"repositories = {json.dumps(list(sources))}\n{off}{server}")
    command = [*STENO, "serve", "--config", folder / "steno.toml"]
    with running(command, folder / "serve.log", {"STENO_WEBHOOK_SECRET": SECRET}):
        until(lambda: answers(f"http://127.0.0.1:{port}/health"), 60)
        yield port
