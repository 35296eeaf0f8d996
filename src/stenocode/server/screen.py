"""What the server sends to the editor, in the editor's own units."""

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from stenocode.server.buffers import Buffer, Edit, Point

STATUS = "$/stenocode/status"  # Editors that do not know a method that starts with "$/" ignore it.


def position(buffer: Buffer, point: Point) -> types.Position:
    return types.Position(line=point.row, character=buffer.units(buffer.lines[point.row][: point.column]))


def span(buffer: Buffer, start: Point, length: int) -> types.Range:
    return types.Range(start=position(buffer, start), end=position(buffer, Point(start.row, start.column + length)))


def text_edit(buffer: Buffer, edit: Edit) -> types.TextEdit:
    end = edit.end or Point(edit.start.row, len(buffer.lines[edit.start.row]))
    replaced = types.Range(start=position(buffer, edit.start), end=position(buffer, end))
    return types.TextEdit(range=replaced, new_text=edit.text.replace("\n", buffer.line_end))


def cursor(edit: Edit) -> types.Position | None:
    """Only indentation comes before the cursor, and that is as wide in every encoding."""
    return edit.cursor and types.Position(line=edit.cursor.row, character=edit.cursor.column)


class EditorScreen:
    def __init__(self, server: LanguageServer) -> None:
        self._server = server

    def warn(self, message: str) -> None:
        self._server.window_show_message(types.ShowMessageParams(type=types.MessageType.Warning, message=message))

    def status(self, uri: str, model: str | None, message: str | None) -> None:
        self._server.protocol.notify(STATUS, {"uri": uri, "model": model, "message": message})

    def highlight(self, buffer: Buffer, marks: list[tuple[Point, str]]) -> None:
        """Hints are the quietest mark that every editor can show."""
        hints = [
            types.Diagnostic(
                range=span(buffer, start, len(word)),
                severity=types.DiagnosticSeverity.Hint,
                source="stenocode",
                message=f"Type {word[0]} for {word}.",
            )
            for start, word in marks
        ]
        params = types.PublishDiagnosticsParams(uri=buffer.uri, version=buffer.version, diagnostics=hints)
        self._server.text_document_publish_diagnostics(params)
