"""What the server sends to the editor, in the editor's own units."""

from itertools import count

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from stenocode.server.buffers import Buffer, Edit, Point
from stenocode.server.guessed_lines import Mark
from stenocode.server.workspace import Status, View

STATUS = "$/stenocode/status"  # Editors that do not know a method that starts with "$/" ignore it.
SAVED = "$/stenocode/saved"


def position(buffer: Buffer, point: Point) -> types.Position:
    return types.Position(line=point.row, character=buffer.units(buffer.lines[point.row][: point.column]))


def span(buffer: Buffer, start: Point, length: int) -> types.Range:
    return types.Range(start=position(buffer, start), end=position(buffer, Point(start.row, start.column + length)))


def text_edit(buffer: Buffer, edit: Edit) -> types.TextEdit:
    end = edit.end or Point(edit.start.row, len(buffer.lines[edit.start.row]))
    replaced = types.Range(start=position(buffer, edit.start), end=position(buffer, end))
    return types.TextEdit(range=replaced, new_text=edit.text.replace("\n", buffer.line_end))


def cursor(buffer: Buffer, edit: Edit) -> types.Position | None:
    """It is in the edit's text, or in indentation, which is as wide in every encoding."""
    if (at := edit.cursor) is None:
        return None
    is_in_text = at.row == edit.start.row and not edit.start.column
    return types.Position(line=at.row, character=buffer.units(edit.text[: at.column]) if is_in_text else at.column)


def _doubt(mark: Mark) -> str:
    others = ", ".join(each for each in mark.choices if each != mark.text)
    return (
        f"{mark.text} is a guess. It may be: {others}"
        if others
        else f"{mark.text} is no known name, and stays as typed."
    )


class EditorScreen:
    def __init__(self, server: LanguageServer) -> None:
        self._server, self._saved = server, 0
        self._progress: tuple[str, str] | None = None  # Its token, and its step.
        self._tokens = count()

    def warn(self, message: str) -> None:
        self._server.window_show_message(types.ShowMessageParams(type=types.MessageType.Warning, message=message))

    def status(self, uri: str, status: Status) -> None:
        fields = {"model": status.model, "message": status.message, "busy": status.busy, "isOn": status.is_on}
        self._server.protocol.notify(STATUS, {"uri": uri, **fields})

    def saved(self, keys: int) -> None:
        if keys != self._saved:
            self._saved = keys
            self._server.protocol.notify(SAVED, {"keys": keys})

    def progress(self, step: str | None) -> None:
        """For editors that have no client of ours, and so no status."""
        window, (token, shown) = self._server.client_capabilities.window, self._progress or ("", None)
        if step == shown or not (window and window.work_done_progress):
            return
        bars = self._server.work_done_progress
        if token:
            bars.end(token, types.WorkDoneProgressEnd())
            bars.tokens.pop(token, None)
        self._progress = (token := f"stenocode/{next(self._tokens)}", step) if step else None
        if step:
            bars.create(token)
            bars.begin(token, types.WorkDoneProgressBegin(title="Stenocode", message=step))

    def marks(self, view: View) -> None:
        """As diagnostics, which every editor can show. A hint is the quietest."""
        buffer, shown = view.buffer, (list(view.highlights.marks), view.guesses.marks())
        if shown == view.shown_marks:
            return
        view.shown_marks, severity = shown, types.DiagnosticSeverity
        found = [(start, word, severity.Hint, f"Type {word[0]} for {word}.") for start, word in shown[0]]
        found += [(mark.start, mark.text, severity.Information, _doubt(mark)) for mark in shown[1]]
        diagnostics = [
            types.Diagnostic(range=span(buffer, start, len(text)), severity=level, source="stenocode", message=message)
            for start, text, level, message in found
        ]
        params = types.PublishDiagnosticsParams(uri=buffer.uri, version=buffer.version, diagnostics=diagnostics)
        self._server.text_document_publish_diagnostics(params)
