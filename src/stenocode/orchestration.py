"""Choosing or starting a Prefect server. Prefect reads its settings on import, so commands call `prepare` first."""

import atexit
import base64
import os
import secrets
import subprocess
import traceback
from pathlib import Path
from typing import Any

from stenocode import layout, processes, proxies, settings, storage
from stenocode.errors import StenoError

_LOCAL = "STENO_LOCAL_PREFECT"  # The address that we put into PREFECT_API_URL, to tell it from the user's.
_START_SECONDS, _ANSWER_SECONDS = 300, 20
_FULL = ("No space left on device", "disk is full", "Disk quota exceeded")
_UNREACHABLE = ("httpx.", "httpx2.", "PrefectHTTPStatusError", "Failed to reach API")
_QUIET = dict.fromkeys(("PREFECT_LOGGING_LEVEL", "PREFECT_LOGGING_INTERNAL_LEVEL"), "CRITICAL")
# With Prefect's five retries, each of a failing run's last calls waits a minute for a server that has gone.
FOR_COMMANDS = _QUIET | {"PREFECT_CLIENT_MAX_RETRIES": "2"}


def folder() -> Path:
    return settings.home() / "prefect"


def _served_file() -> Path:
    return settings.home() / "serve" / "prefect.json"


def is_local() -> bool:
    return _LOCAL in os.environ and os.environ[_LOCAL] == os.environ.get("PREFECT_API_URL")


def is_serving() -> bool:
    """Whether `steno serve` runs in this home."""
    with storage.locked_if_free("serve") as free:
        return not free


def _use(url: str, login: str) -> None:
    os.environ.update({"PREFECT_API_URL": url, _LOCAL: url, "PREFECT_API_AUTH_STRING": login})
    proxies.prepare_for_prefect(url)


def find() -> bool:
    """Point this process at the configured server, or at that of `steno serve`. False if there is neither."""
    layout.make_folder(folder())
    settings.set_defaults({"PREFECT_HOME": str(folder()), "PREFECT_CLIENT_SERVER_VERSION_CHECK_ENABLED": "false"})
    if not settings.variable("PREFECT_API_URL") and _served_file().exists() and is_serving():
        _use(**storage.read_json(_served_file()))
    if url := settings.variable("PREFECT_API_URL"):
        proxies.prepare_for_prefect(url)
    return url is not None


def advertise(serving: bool) -> None:
    """Let other commands of this home use the server that this process started."""
    _served_file().unlink(missing_ok=True)
    if serving:
        storage.write_json(_served_file(), {"url": os.environ[_LOCAL], "login": os.environ["PREFECT_API_AUTH_STRING"]})


def start(host: str, port: int, login: str, kind: str) -> "subprocess.Popen[bytes]":
    """Start a server and point this process at it. Requests wait in its socket until it is ready."""
    environment = {
        "PREFECT_HOME": str(folder()),
        "PREFECT_SERVER_API_AUTH_STRING": login,
        "PREFECT_SERVER_DATABASE_CONNECTION_URL": storage.sqlite_url(folder() / "prefect.db", "sqlite+aiosqlite"),
        "PREFECT_SERVER_DATABASE_MIGRATE_ON_START": "false",
        "PREFECT_SERVER_DATABASE_TIMEOUT": "60",
        "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
        "PREFECT_SERVER_UI_API_URL": "/api",
        "PREFECT_SERVER_UI_ENABLED": str(kind != "embedded"),
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(folder() / "ui"),
    }
    with open(folder() / f"{kind}.log", "wb", opener=layout.opener) as log:
        arguments = ["stenocode.service.prefect_server", host, str(port), kind]
        server = processes.start(arguments, folder(), environment, subprocess.PIPE, log)
    if not (server.stdout and (bound := server.stdout.readline().decode().strip())):
        processes.stop(server)
        raise StenoError(f"Prefect cannot listen on {host}:{port}; stop what does, or set prefect_port in the config.")
    reached = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    _use(f"http://{f'[{reached}]' if ':' in reached else reached}:{bound}/api", login)
    return server


def prepare() -> None:
    """With no server to use, start one for this process alone. It gets ready while the caller imports its flow."""
    settings.set_defaults(FOR_COMMANDS)
    if not find():
        atexit.register(processes.stop, start("127.0.0.1", 0, f"steno:{secrets.token_urlsafe(24)}", "embedded"))


def trouble() -> str:
    if is_local():
        return f"The local Prefect server failed (see the log in {folder()}); check for a full disk, and run again."
    return "The Prefect server does not answer or refuses; check PREFECT_API_URL and PREFECT_API_AUTH_STRING."


def explain(error: Exception) -> str | None:
    """One sentence for a fault of the surroundings, however a library has wrapped it. None for a fault of ours."""
    if isinstance(error, StenoError):
        return str(error)
    chain = "".join(line for line in traceback.format_exception(error) if not line.startswith("  "))
    if any(sign in chain for sign in _FULL):
        return f"The disk is full; make room for {settings.home()}, as with `steno models prune`, and run again."
    if any(sign in chain for sign in _UNREACHABLE):
        return trouble()
    return None


def post(path: str, body: Any, seconds: float = 20) -> Any:
    """A call to the REST API, outside a flow."""
    import requests  # Every command imports this module, and few call the server.

    headers = {}
    if login := settings.variable("PREFECT_API_AUTH_STRING"):
        headers["Authorization"] = f"Basic {base64.b64encode(login.encode()).decode()}"
    elif key := settings.variable("PREFECT_API_KEY"):
        headers["Authorization"] = f"Bearer {key}"
    try:
        url = f"{os.environ['PREFECT_API_URL'].rstrip('/')}/{path}"
        response = requests.post(url, json=body, headers=headers, timeout=seconds)
        response.raise_for_status()
        return response.json() if response.content else None
    except requests.RequestException as error:
        raise StenoError(trouble()) from error


def wait() -> None:
    """Return once the server answers and takes our credentials."""
    if settings.variable("PREFECT_API_URL"):
        post("flows/count", {}, _START_SECONDS if is_local() else _ANSWER_SECONDS)
