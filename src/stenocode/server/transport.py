"""pygls, with the changes that a server which runs all day needs."""

import asyncio
import json
import logging
import os
import signal
import sys
import threading
from contextlib import suppress
from typing import Any

from lsprotocol import converters, types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams, JsonRpcInvalidRequest, JsonRpcServerNotInitialized
from pygls.io_ import StdoutWriter, run_async
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol

from stenocode import settings

_log = logging.getLogger(__name__)
# pygls keeps a future for ever for each message that one of its own handlers takes, and its documents go wrong at
# form feeds. So it keeps only those that come once.
_LEFT_TO_PYGLS = (types.INITIALIZE, types.INITIALIZED, types.SHUTDOWN, types.EXIT)
_MOST_REMAINS = 1 << 24


class _Protocol(LanguageServerProtocol):
    def handle_message(self, message: Any) -> None:
        """Refuse a request that is out of turn, and drop such a notification, as the protocol says."""
        if (refusal := self._out_of_turn(getattr(message, "method", None))) is None:
            super().handle_message(message)
        elif hasattr(message, "id"):
            self._send_response(message.id, error=refusal.to_response_error())

    def _out_of_turn(self, method: str | None) -> JsonRpcException | None:
        if method in (None, types.EXIT):
            return None
        if self._shutdown:
            return JsonRpcInvalidRequest("The server has been shut down; only exit may follow.")
        if self._workspace is None:
            return None if method == types.INITIALIZE else JsonRpcServerNotInitialized("Send initialize first.")
        return JsonRpcInvalidRequest("The server is already initialized.") if method == types.INITIALIZE else None

    def structure_message(self, data: dict[str, Any]) -> Any:
        """Answer a malformed request. pygls only logs it, and the editor would wait for ever."""
        if "jsonrpc" in data and "method" in data and self.get_message_type(str(data["method"])) is None:
            data.setdefault("params", None)
        try:
            return super().structure_message(data)
        except JsonRpcException:
            if "id" in data and "method" in data:
                error = JsonRpcInvalidParams(f"The parameters of {json.dumps(data['method'])} are not valid.")
                refusal = self._out_of_turn(str(data["method"])) or error
                self._send_response(data["id"], error=refusal.to_response_error())
            raise


class _Input(asyncio.StreamReader):
    """Standard input, on any platform. pygls's own reader goes to a thread and back three times for each message."""

    def __init__(self) -> None:
        super().__init__(limit=_MOST_REMAINS)
        threading.Thread(target=self._pump, args=[asyncio.get_running_loop()], daemon=True).start()

    async def readline(self) -> bytes:
        """After a message with a wrong length, its remains come before the next header: leave them out."""
        try:
            line = await super().readline()
        except ValueError:  # Too long for a header.
            return b"?"
        return line[max(0, line.rfind(b"Content-Length:")) :]

    async def readexactly(self, n: int) -> bytes:
        # The request before this message must start first: its position is in the text as it was then.
        await asyncio.sleep(0)
        return await super().readexactly(n)

    def _pump(self, loop: asyncio.AbstractEventLoop) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            with suppress(OSError):
                while data := os.read(sys.stdin.fileno(), 1 << 16):
                    loop.call_soon_threadsafe(self.feed_data, data)
            loop.call_soon_threadsafe(self.feed_eof)


class Transport(LanguageServer):
    def __init__(self) -> None:
        cells = types.NotebookDocumentFilterWithNotebook(notebook="*")
        super().__init__(
            "stenocode",
            settings.VERSION,
            notebook_document_sync=types.NotebookDocumentSyncOptions(notebook_selector=[cells], save=True),
            protocol_cls=_Protocol,
            converter_factory=converters.get_converter,  # It leaves the parameters of our own methods as dictionaries.
        )
        builtin = self.protocol.fm.builtin_features
        for method in builtin.keys() - _LEFT_TO_PYGLS:
            del builtin[method]

    def report_server_error(self, error: Exception, source: object) -> None:
        _log.error("%s", error)

    def serve(self) -> None:
        """Talk over standard input and output until the editor leaves."""
        channel = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # Whatever a library prints must not reach the editor.
        for name in ("SIGTERM", "SIGHUP", "SIGINT"):
            if hasattr(signal, name):
                signal.signal(getattr(signal, name), lambda *_: sys.exit())
        self.protocol.set_writer(StdoutWriter(channel))

        async def talk() -> None:
            await run_async(threading.Event(), _Input(), self.protocol, _log)

        with suppress(BrokenPipeError, asyncio.IncompleteReadError):
            asyncio.run(talk())
