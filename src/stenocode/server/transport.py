"""pygls, with the changes that a server which runs all day needs."""

import json
import logging
import os
import signal
import sys
from contextlib import suppress
from typing import Any

from lsprotocol import converters, types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol

import stenocode

_log = logging.getLogger(__name__)
# pygls keeps a future for ever for each message that one of its own handlers takes, and its documents go wrong at
# form feeds. So it keeps only those that come once.
_LEFT_TO_PYGLS = (types.INITIALIZE, types.INITIALIZED, types.SHUTDOWN, types.EXIT)


class _Protocol(LanguageServerProtocol):
    def structure_message(self, data: dict[str, Any]) -> Any:
        """Answer a malformed request. pygls only logs it, and the editor would wait for ever."""
        if "jsonrpc" in data and "method" in data and self.get_message_type(str(data["method"])) is None:
            data.setdefault("params", None)
        try:
            return super().structure_message(data)
        except JsonRpcException:
            if "id" in data and "method" in data:
                error = JsonRpcInvalidParams(f"The parameters of {json.dumps(data['method'])} are not valid.")
                self._send_response(data["id"], error=error.to_response_error())
            raise


class Transport(LanguageServer):
    def __init__(self) -> None:
        cells = types.NotebookDocumentFilterWithNotebook(notebook="*")
        super().__init__(
            "stenocode",
            stenocode.__version__,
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
        with suppress(BrokenPipeError):
            self.start_io(stdout=channel)

    def shutdown(self) -> None:
        """pygls would wait here for the thread that reads standard input, which may never return."""
