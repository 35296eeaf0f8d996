"""A Prefect server of our own: `python -m stenocode.service.prefect_server HOST PORT embedded|full`.

It prints its port at once, and ends when its standard input closes, so a killed parent leaves no orphan.
"""

import asyncio
import gc
import os
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from stenocode import processes, storage
from stenocode.service import prefect_history

_SETTLE_SECONDS = 0.3  # For the last events to pass from the server's queue to its database.


def _migrate(folder: Path) -> None:
    from prefect.server.database import provide_database_interface

    async def migrate() -> None:
        database = provide_database_interface()
        await database.create_db()
        await (await database.engine()).dispose()

    stamp, path = folder / "migrated-by", folder / "prefect.db"
    with storage.opening_database(path):
        if not (path.stat().st_size and stamp.exists() and stamp.read_text() == version("prefect")):
            asyncio.run(migrate())
            storage.write_text(stamp, version("prefect"))


def _same_origin_only(app: Any) -> Any:
    """A browser names the page that sends a request, for WebSockets too. Only our own pages may."""
    from starlette.responses import PlainTextResponse

    async def guarded(scope: Any, receive: Any, send: Any) -> None:
        headers = dict(scope.get("headers", ()))
        if b"origin" not in headers or urlsplit(headers[b"origin"]).netloc == headers.get(b"host"):
            await app(scope, receive, send)
        elif scope["type"] == "http":
            await PlainTextResponse("Requests from other sites are refused.", 403)(scope, receive, send)
        else:
            await send({"type": "websocket.close"})

    return guarded


def main(host: str, port: str, kind: str) -> None:
    os.umask(0o077)  # All that this process writes is in the home.
    listener = processes.listen(host, int(port))
    print(listener.getsockname()[1], flush=True)
    processes.end_with_parent(_SETTLE_SECONDS)
    gc.disable()  # The imports make millions of objects that all stay.
    import uvicorn
    from prefect.server.api.server import create_app

    _migrate(folder := Path(os.environ["PREFECT_HOME"]))
    prefect_history.keep_bounded(folder / "prefect.db")
    app = _same_origin_only(create_app(ephemeral=kind == "embedded", final=True))
    gc.freeze()
    gc.enable()
    uvicorn.Server(uvicorn.Config(app, log_level="error", lifespan="on", timeout_graceful_shutdown=2)).run([listener])


if __name__ == "__main__":
    main(*sys.argv[1:])
