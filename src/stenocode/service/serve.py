"""`steno serve`: the webhook receiver in this process, and the Prefect server and the runner as its children."""

import os
import secrets
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit

import uvicorn

from stenocode import config, orchestration, processes, progress, proxies, settings, storage
from stenocode.errors import StenoError
from stenocode.repos import credentials
from stenocode.service import prefect_api
from stenocode.service.bursts import Bursts
from stenocode.service.webhook import Receiver

_RESTART_SECONDS = 5
_MOST_CONNECTIONS = 32
_SHORTEST_SECRET = 12


def _secret(variable: str, host: str, file: str, prefix: str = "") -> tuple[str, str]:
    """The secret, and where the user finds it. One is made up only for a port that other machines cannot reach."""
    given = settings.variable(variable)
    if not proxies.is_loopback(host) and len(given or "") < _SHORTEST_SECRET:
        raise StenoError(
            f"Listening on {host} needs credentials; set {variable} to {_SHORTEST_SECRET} or more characters, "
            "or listen on 127.0.0.1."
        )
    if given:
        return given, variable
    path = settings.home() / "serve" / file
    if not (path.exists() and path.read_text(encoding="utf-8").strip()):
        storage.write_text(path, f"{prefix}{secrets.token_urlsafe(24)}\n")
    return path.read_text(encoding="utf-8").strip(), str(path)


def _listen(host: str, port: int) -> socket.socket:
    try:
        return processes.listen(host, port)
    except OSError as error:
        raise StenoError(
            f"The webhook receiver cannot listen on {host}:{port}; stop what does, or set webhook_port in the config."
        ) from error


@contextmanager
def _kept_running(title: str, start: Callable[[], "subprocess.Popen[bytes]"]) -> Iterator[None]:
    child, leaving = start(), threading.Event()

    def watch() -> None:
        nonlocal child
        while not leaving.wait(_RESTART_SECONDS):
            if child.poll() is not None:
                progress.say(f"{title} has stopped, and is started again.")
                processes.stop(child)
                try:
                    child = start()
                except (StenoError, OSError) as error:
                    progress.say(str(error))

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        leaving.set()
        watcher.join()
        processes.stop(child)


def _start_prefect(server: config.Server, stack: ExitStack) -> str:
    login, place = _secret("PREFECT_SERVER_API_AUTH_STRING", server.prefect_host, "prefect-login", "steno:")
    if ":" not in login:
        raise StenoError(f"{place} holds no user:password; give it that form.")

    def start() -> "subprocess.Popen[bytes]":
        port = urlsplit(os.environ["PREFECT_API_URL"]).port if orchestration.is_local() else server.prefect_port
        return orchestration.start(server.prefect_host, port or 0, login, "full")

    stack.enter_context(_kept_running("The Prefect server", start))
    orchestration.advertise(True)
    stack.callback(orchestration.advertise, False)
    return f" (sign in with the line in {place})"


def _start_runner() -> "subprocess.Popen[bytes]":
    environment = {"STENO_CONFIG": str(config.path())} if config.path().exists() else {}
    return processes.start(["stenocode.service.deployments"], orchestration.folder(), environment, sys.stderr.fileno())


def serve(webhook_only: bool = False, webhook_host: str | None = None) -> None:
    """Run until SIGINT or SIGTERM."""
    chosen = config.load()
    server = chosen.server.model_copy(update={"webhook_host": webhook_host} if webhook_host else {})
    secret, secret_place = _secret("STENO_WEBHOOK_SECRET", server.webhook_host, "webhook-secret")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with ExitStack() as stack:
        if not stack.enter_context(storage.locked_if_free("serve", patience_seconds=1)):
            raise StenoError(f"`steno serve` already runs for {settings.home()}; stop that one first.")
        listener = stack.enter_context(_listen(server.webhook_host, server.webhook_port))
        orchestration.advertise(False)
        if orchestration.find():
            login = ""
            orchestration.wait()
        elif webhook_only:
            raise StenoError("--webhook-only needs a Prefect server to tell; set PREFECT_API_URL.")
        else:
            login = _start_prefect(server, stack)
        if not webhook_only:
            stack.enter_context(_kept_running("The runner", _start_runner))
        receiver = Receiver(secret, chosen.repositories, Bursts(prefect_api.announce, server.quiet_seconds).add)
        progress.say(f"Config: {config.path()} ({len(chosen.repositories)} repositories)")
        progress.say(f"Prefect: {credentials.split(os.environ['PREFECT_API_URL'])[0].removesuffix('/api')}{login}")
        address = f"http://{server.webhook_host}:{listener.getsockname()[1]}/webhook"
        progress.say(f"Webhook: {address} (its secret is in {secret_place})")
        options = uvicorn.Config(
            receiver.app, log_level="error", limit_concurrency=_MOST_CONNECTIONS, timeout_graceful_shutdown=2
        )
        uvicorn.Server(options).run([listener])
