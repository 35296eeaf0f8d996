"""The language server: which message goes where, and its life from start to exit."""

import gc
import logging
import time
from collections.abc import Callable
from typing import Any

from lsprotocol import types

from stenocode.gates.gatekeeper import Gatekeeper
from stenocode.server import memory, requests
from stenocode.server.edit_outcomes import Ledger
from stenocode.server.options import Options
from stenocode.server.screen import EditorScreen
from stenocode.server.session import Session
from stenocode.server.sync import Sync, path_of
from stenocode.server.transport import Transport


class Application:
    def __init__(self) -> None:
        self.server = Transport()
        self.session: Session | None = None
        self._screen = EditorScreen(self.server)
        self._simulated_time: float | None = None
        self._on(types.INITIALIZE, self._initialize)
        self._on(types.SHUTDOWN, lambda _: self.finish())

    def finish(self) -> None:
        if session := self.session:
            self.session = None
            session.close()

    def _on(self, method: str, handler: Callable[[Any], Any], options: object = None) -> None:
        """pygls's decorator sets attributes on the handler, which bound methods do not allow."""
        self.server.protocol.fm.features[method] = handler
        if options is not None:
            self.server.protocol.fm.feature_options[method] = options

    def _clock(self) -> float:
        return time.time() if self._simulated_time is None else self._simulated_time

    def _initialize(self, params: types.InitializeParams) -> None:
        given, simulation = params.initialization_options, {}
        if isinstance(given, dict) and "simulatedUser" in given:
            simulation = {"simulated_user": str(given.pop("simulatedUser")), "gates": given.pop("gates", "champion")}
            self._on("stenocode/clock", lambda params: setattr(self, "_simulated_time", float(params["time"])))
        options = self._options(Options(), given)
        uris = [folder.uri for folder in params.workspace_folders or ()] or [params.root_uri or ""]
        ledger = Ledger(
            Gatekeeper(self._clock, record=options.telemetry, adapts=options.learning, **simulation), self._clock
        )
        self.session = Session(self._screen, [path for uri in uris if (path := path_of(uri))], options, ledger)
        self._route(self.session)
        gc.freeze()  # The protocol's classes are most of the heap. Collections that skip them cause no pauses.

    def _options(self, options: Options, given: object) -> Options:
        options, complaints = options.updated(given)
        for complaint in complaints:
            self._screen.warn(f"Stenocode: {complaint}")
        return options

    def _configure(self, params: types.DidChangeConfigurationParams) -> None:
        if not (session := self.session) or not isinstance(params.settings, dict):
            return
        options = session.workspace.options = self._options(session.options, params.settings.get("stenocode"))
        session.ledger.keeper.record, session.ledger.keeper.adapts = options.telemetry, options.learning
        for view in () if options.highlight and options.mode == "letters" else session.workspace.views.values():
            view.highlights.marks.clear()
            session.show(view)
        session.workspace.look_again()

    def _route(self, session: Session) -> None:
        encoding = self.server.workspace.position_encoding
        sync = Sync(session, str(getattr(encoding, "value", encoding)))
        asked = requests.Requests(self.server, session, self._screen)
        on = self._on
        on(types.TEXT_DOCUMENT_DID_OPEN, sync.opened)
        on(types.TEXT_DOCUMENT_DID_CHANGE, sync.changed)
        on(types.TEXT_DOCUMENT_DID_SAVE, sync.saved, types.SaveOptions(include_text=True))
        on(types.TEXT_DOCUMENT_DID_CLOSE, sync.closed)
        on(types.NOTEBOOK_DOCUMENT_DID_OPEN, sync.notebook_opened)
        on(types.NOTEBOOK_DOCUMENT_DID_CHANGE, sync.notebook_changed)
        on(types.NOTEBOOK_DOCUMENT_DID_SAVE, sync.notebook_saved)
        on(types.NOTEBOOK_DOCUMENT_DID_CLOSE, sync.notebook_closed)
        on(types.WORKSPACE_DID_CHANGE_CONFIGURATION, self._configure)
        on(types.TEXT_DOCUMENT_COMPLETION, asked.completion, types.CompletionOptions(trigger_characters=[".", "$"]))
        on(types.TEXT_DOCUMENT_INLINE_COMPLETION, asked.inline, types.InlineCompletionOptions())
        on(
            types.TEXT_DOCUMENT_CODE_ACTION,
            asked.code_actions,
            types.CodeActionOptions(code_action_kinds=requests.ACTION_KINDS),
        )
        on(types.WORKSPACE_EXECUTE_COMMAND, asked.command)
        self.server.protocol.fm.commands.update(dict.fromkeys(requests.COMMANDS, asked.command))
        on("stenocode/expand", asked.expand)
        on("stenocode/offer", asked.offer)
        on("stenocode/cursor", asked.rested)
        on("stenocode/beside", asked.beside)
        on("stenocode/letters", asked.letters)
        on("stenocode/tutorial", asked.tutorial)
        on("stenocode/cycle", asked.cycle)
        on("stenocode/dismissed", lambda _: session.ledger.dismissed())


def main() -> None:
    logging.basicConfig(level=logging.ERROR, format="steno lsp: %(message)s")
    memory.share_between_threads()
    application = Application()
    try:
        application.server.serve()
    finally:
        application.finish()
