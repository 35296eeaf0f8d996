"""Keeping the server's buffers the same as the editor's."""

from collections.abc import Sequence
from pathlib import Path

from lsprotocol import types
from pygls.uris import to_fs_path

from stenocode.server.buffers import Buffer, Change
from stenocode.server.documents import Cell, OpenFile
from stenocode.server.session import Session


def path_of(uri: str) -> Path | None:
    return Path(path) if uri.startswith("file:") and (path := to_fs_path(uri)) else None


class Sync:
    def __init__(self, session: Session, encoding: str) -> None:
        self._session, self._workspace, self._encoding = session, session.workspace, encoding
        self._order: dict[str, list[str]] = {}  # Each notebook's cells, those in other languages too.

    def opened(self, params: types.DidOpenTextDocumentParams) -> None:
        item = params.text_document
        self._close(item.uri)
        if cells := self._cells([item]):
            self._workspace.open(OpenFile(item.uri, path_of(item.uri), cells))

    def changed(self, params: types.DidChangeTextDocumentParams) -> None:
        self._change(params.text_document, params.content_changes)

    def saved(self, params: types.DidSaveTextDocumentParams) -> None:
        if view := self._workspace.views.get(params.text_document.uri):
            if view.buffer.skipped and params.text is not None:
                view.buffer.replace_all(params.text)
            caret = self._session.ledger.activity.caret  # An editor may save by itself in the middle of a repair.
            self._session.learn(view, but_for_row=caret[1].row if caret else None)
            self._workspace.saved(view.document)

    def closed(self, params: types.DidCloseTextDocumentParams) -> None:
        self._close(params.text_document.uri)

    def notebook_opened(self, params: types.DidOpenNotebookDocumentParams) -> None:
        notebook = params.notebook_document
        self._close(notebook.uri)
        self._order[notebook.uri] = [cell.document for cell in notebook.cells]
        document = OpenFile(notebook.uri, path_of(notebook.uri), self._cells(params.cell_text_documents))
        self._arrange(document)
        self._workspace.open(document)

    def notebook_changed(self, params: types.DidChangeNotebookDocumentParams) -> None:
        document, change = self._workspace.documents.get(params.notebook_document.uri), params.change.cells
        if document is None or change is None:
            return
        if structure := change.structure:
            splice = structure.array
            self._order[document.uri][splice.start : splice.start + splice.delete_count] = [
                cell.document for cell in splice.cells or ()
            ]
            gone = {item.uri for item in structure.did_close or ()} | {item.uri for item in structure.did_open or ()}
            for uri in gone:
                self._drop(uri)
            added = self._cells(structure.did_open or ())
            document.cells = [cell for cell in document.cells if cell.buffer.uri not in gone] + added
            self._arrange(document)
            for cell in added:
                self._workspace.add(document, cell)
        for text in change.text_content or ():
            self._change(text.document, text.changes)

    def notebook_saved(self, params: types.DidSaveNotebookDocumentParams) -> None:
        if document := self._workspace.documents.get(params.notebook_document.uri):
            self._workspace.saved(document)

    def notebook_closed(self, params: types.DidCloseNotebookDocumentParams) -> None:
        self._close(params.notebook_document.uri)

    def _cells(self, items: Sequence[types.TextDocumentItem]) -> list[Cell]:
        cells = [
            Cell(
                Buffer(item.uri, item.text, item.version, self._encoding),
                str(getattr(item.language_id, "value", item.language_id)),
            )
            for item in items
        ]
        return [cell for cell in cells if cell.supported]

    def _arrange(self, document: OpenFile) -> None:
        places = {uri: index for index, uri in enumerate(self._order[document.uri])}
        document.cells.sort(key=lambda cell: places.get(cell.buffer.uri, len(places)))

    def _change(
        self, name: types.VersionedTextDocumentIdentifier, edits: Sequence[types.TextDocumentContentChangeEvent]
    ) -> None:
        if (view := self._workspace.views.get(name.uri)) is None:
            return
        buffer, changes = view.buffer, list[Change]()
        buffer.version = name.version
        buffer.revision += 1
        for edit in edits:
            was_skipped, change = buffer.skipped, None
            if not isinstance(edit, types.TextDocumentContentChangePartial):
                change = buffer.replace_all(edit.text)
            elif not was_skipped:
                start, end = (buffer.point(at.line, at.character) for at in (edit.range.start, edit.range.end))
                change = buffer.replace(start, end, edit.text)
            if buffer.skipped != was_skipped:
                changes = []
                self._session.release(view)
                self._workspace.teach(view.document)
            changes += [change] if change else []
        if changes:
            self._session.changed(view, changes)

    def _drop(self, uri: str) -> None:
        if view := self._workspace.views.pop(uri, None):
            view.buffer.revision += 1
            self._session.release(view)

    def _close(self, uri: str) -> None:
        self._order.pop(uri, None)
        if document := self._workspace.documents.get(uri):
            for cell in document.cells:
                self._drop(cell.buffer.uri)
            self._workspace.close(document)
