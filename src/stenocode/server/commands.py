"""Expanding and cycling for editors that have no client of ours: the server asks them to make the edits.

Such an editor goes on taking keys meanwhile, and refuses an edit for an older version. So the commands take turns, and
each edit is made to fit what has been typed since, and offered again.
"""

import asyncio
from collections.abc import Callable
from dataclasses import replace

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from stenocode.gates.gatekeeper import Gatekeeper
from stenocode.server import indentation, screen
from stenocode.server.buffers import Buffer, Edit, Point
from stenocode.server.expander import Expander
from stenocode.server.presses import Press, pressed
from stenocode.server.workspace import View


def _typed(buffer: Buffer, press: Press) -> str | None:
    """The key's line, without what has been typed on in it."""
    if buffer.skipped:
        return None
    return buffer.lines[press.start.row][: press.start.column] + buffer.lines[press.end.row][press.end.column :]


class Commands:
    def __init__(self, server: LanguageServer, expander: Expander, keeper: Gatekeeper) -> None:
        self._server, self._expander, self._keeper = server, expander, keeper
        self._turn = asyncio.Lock()

    async def expand(self, view: View, caret: Point, mode: str | None, is_exact: bool) -> None:
        """Unless `is_exact`, the caret may have passed a closing bracket, and `f()` is mostly finished, unlike `{}`."""
        buffer, openers = view.buffer, indentation.OPENERS if is_exact else "{"
        with pressed(buffer, caret) as press:
            async with self._turn:
                if (line := _typed(buffer, press)) is None:
                    return
                caret = Point(press.start.row, max(0, press.start.column - press.skipped))
                opening, place = indentation.opening(view.document, view.cell, caret, line, openers)
                expanded = line[: opening.column]
                if place and (last := place if place.lead else view.document.place(view.cell, press.end)):
                    expanded = await self._expander.read(view, press, replace(place, below=last.below), mode)
                opening = indentation.after_expansion(opening, view.document, view.cell, caret.row, expanded)
                indent = opening.indent(expanded)
                deeper = indent[len(opening.own) :]

                def edits() -> list[Edit]:
                    if _typed(buffer, press) != line:
                        return []
                    start, end = press.start, press.end
                    first = Edit(Point(start.row, 0), f"{expanded}\n{indent}", end=start)
                    later = [Edit(at := Point(row + 1, 0), deeper, end=at) for row in range(start.row, end.row)]
                    if opening.closing and end.row + 1 < len(buffer.lines):  # The cursor would follow text put at it.
                        below = Point(end.row + 1, 0)
                        return [first, *later, Edit(end, ""), Edit(below, f"{opening.closing[1:]}\n", end=below)]
                    if opening.closing and start == end:
                        first = replace(first, cursor=Point(start.row + 1, len(indent)))
                    return [first, *later, Edit(end, opening.closing)]

                self._keeper.typed(expanded != line[: opening.column])  # The key stands in for Enter.
                await self._apply(buffer, edits)

    async def expand_and_stay(self, view: View, caret: Point, mode: str | None) -> None:
        with pressed(view.buffer, caret) as press:
            async with self._turn:
                line = view.buffer.lines[press.start.row]
                if edit := await self._expander.expand_and_stay(view, press.start, mode):

                    def edits() -> list[Edit]:
                        row = press.start.row
                        is_same = view.buffer.lines[row : row + 1] == [line]
                        return (
                            [Edit(Point(row, 0), edit.text, edit.cursor._replace(row=row))]
                            if is_same and edit.cursor
                            else []
                        )

                    await self._apply(view.buffer, edits)

    async def cycle(self, view: View, caret: Point | None, choice: str | None = None) -> None:
        with pressed(view.buffer, caret or Point(0, 0)) as press:
            async with self._turn:

                def edits() -> list[Edit]:
                    edit = (
                        self._expander.cycle(view, caret and press.start)
                        if choice is None
                        else self._expander.choose(view, press.start, choice)
                    )
                    return [edit] if edit else []

                await self._apply(view.buffer, edits)

    async def _apply(self, buffer: Buffer, plan: Callable[[], list[Edit]]) -> None:
        """Have the editor make the planned edits, and plan anew for as long as its own overtake them."""
        able, refused = self._server.client_capabilities, None
        while buffer.version != refused and (edits := plan()):
            refused, spans = buffer.version, [screen.text_edit(buffer, edit) for edit in edits]
            changes = [change for change in spans if change.new_text or change.range.start != change.range.end]
            if able.workspace and able.workspace.workspace_edit and able.workspace.workspace_edit.document_changes:
                name = types.OptionalVersionedTextDocumentIdentifier(uri=buffer.uri, version=buffer.version)
                whole = types.WorkspaceEdit(
                    document_changes=[types.TextDocumentEdit(text_document=name, edits=changes)]
                )
            else:
                whole = types.WorkspaceEdit(changes={buffer.uri: changes})
            params = types.ApplyWorkspaceEditParams(edit=whole, label="Expand line")
            if (await self._server.workspace_apply_edit_async(params)).applied:
                at = screen.cursor(buffer, edits[0])
                if at and able.window and able.window.show_document and able.window.show_document.support:
                    selection = types.Range(start=at, end=at)
                    self._server.window_show_document(
                        types.ShowDocumentParams(uri=buffer.uri, take_focus=True, selection=selection)
                    )
                return
