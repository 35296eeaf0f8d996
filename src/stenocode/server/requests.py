"""The protocol's requests, translated for the session."""

from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams
from pygls.lsp.server import LanguageServer

from stenocode.server import screen
from stenocode.server.buffers import Edit, Point
from stenocode.server.options import MODES
from stenocode.server.session import Session
from stenocode.server.workspace import View

ACCEPTED = "stenocode.accepted"
EXPAND = "stenocode.expandLine"
SHORTHAND = "stenocode.expandShorthandLine"
CYCLE = "stenocode.nextExpansion"
COMMANDS = (EXPAND, SHORTHAND, CYCLE, ACCEPTED)
ACTION_KIND = types.CodeActionKind.RefactorRewrite

_SHAPE = 'Expected {"textDocument": {"uri": ...}, "position": {"line": ..., "character": ...}}.'


def _accepted(number: int) -> types.Command:
    return types.Command(title="Accepted", command=ACCEPTED, arguments=[number])


class Requests:
    def __init__(self, server: LanguageServer, session: Session) -> None:
        self._server, self._session = server, session

    async def inline(self, params: types.InlineCompletionParams) -> list[types.InlineCompletionItem]:
        """An empty list, unlike null, also makes Neovim take down the suggestion before."""
        if (found := self._caret(params.text_document.uri, params.position)) is None:
            return []
        view, caret = found
        start, selected = caret, ""
        # While its completion list is open, VS Code shows only what continues the selected item, over the same range.
        if item := params.context.selected_completion_info:
            start = min(caret, Point(caret.row, view.buffer.point(caret.row, item.range.start.character).column))
            selected = item.text[caret.column - start.column :]
        explicit = params.context.trigger_kind == types.InlineCompletionTriggerKind.Invoked
        if (offer := await self._session.suggest(view, caret, explicit, selected)) is None:
            return []
        where = screen.span(view.buffer, start, caret.column - start.column)
        text = offer.head[start.column :] + offer.rests[0]
        return [types.InlineCompletionItem(insert_text=text, range=where, command=_accepted(offer.event.seq))]

    async def completion(self, params: types.CompletionParams) -> types.CompletionList:
        """The list is always incomplete: each further letter changes the ranking."""
        items = []
        found = self._caret(params.text_document.uri, params.position)
        if found and (answer := await self._session.complete(*found)):
            (view, caret), (number, word, tokens) = found, answer
            where = screen.span(view.buffer, Point(caret.row, caret.column - len(word)), len(word))
            items = [
                types.CompletionItem(
                    label=token.text,
                    kind=types.CompletionItemKind.Text,
                    detail=f"Stenocode {token.probability:.0%}",
                    sort_text=f"{rank:02}",
                    text_edit=types.TextEdit(range=where, new_text=token.text),
                    command=_accepted(number),
                )
                for rank, token in enumerate(tokens)
            ]
        return types.CompletionList(is_incomplete=True, items=items)

    def code_actions(self, params: types.CodeActionParams) -> list[types.CodeAction]:
        """Only when asked for, or every line would have a light bulb. The model runs when one is chosen."""
        uri, at = params.text_document.uri, params.range.start
        found = self._caret(uri, at)
        wanted = any(
            f"{ACTION_KIND.value}.".startswith(f"{getattr(kind, 'value', kind)}.")
            for kind in params.context.only or ["refactor"]
        )
        if found is None or not wanted or params.context.trigger_kind == types.CodeActionTriggerKind.Automatic:
            return []
        view, caret = found
        titles = {}
        if view.cell.language_at(caret.row) and view.buffer.lines[caret.row].strip():
            titles = {EXPAND: "Expand this line", SHORTHAND: "Expand this line as shorthand"}
        if self._session.cyclable(view):
            titles[CYCLE] = "Next expansion"
        target = {"textDocument": {"uri": uri, "version": view.buffer.version}, "position": at}
        return [
            types.CodeAction(
                title=title, kind=ACTION_KIND, command=types.Command(title=title, command=name, arguments=[target])
            )
            for name, title in titles.items()
        ]

    async def command(self, params: types.ExecuteCommandParams) -> None:
        argument = params.arguments[0] if params.arguments else None
        if params.command not in COMMANDS:
            raise JsonRpcInvalidParams(f"There is no command {params.command!r}; there are {', '.join(COMMANDS)}.")
        if params.command == ACCEPTED:
            self._session.ledger.accepted(argument if isinstance(argument, int) else -1)
        elif found := self._target(argument):
            view, caret = found
            mode = "shorthand" if params.command == SHORTHAND else self._mode(argument)
            edit = (
                self._session.cycle(view) if params.command == CYCLE else await self._session.expand(view, caret, mode)
            )
            if edit:
                await self._apply(view, edit)

    async def expand(self, params: Any) -> dict[str, Any] | None:
        if (found := self._target(params)) is None:
            return None
        advance = not (params and params.get("advance") is False)
        return self._proposal(found[0], await self._session.expand(*found, self._mode(params), advance))

    def cycle(self, params: Any) -> dict[str, Any] | None:
        found = self._target(params)
        return self._proposal(found[0], self._session.cycle(found[0])) if found else None

    def _caret(self, uri: str, at: types.Position) -> tuple[View, Point] | None:
        view = self._session.workspace.views.get(uri)
        return (view, view.buffer.point(at.line, at.character)) if view and not view.buffer.skipped else None

    def _target(self, given: Any) -> tuple[View, Point] | None:
        """Where a command applies. Some editors send no arguments, and then it is where the person last typed."""
        if given is None:
            uri, point = self._session.ledger.activity.caret or ("", Point(0, 0))
            view = self._session.workspace.views.get(uri)
            return (view, point) if view and point.row < len(view.buffer.lines) else None
        try:
            name, at = given["textDocument"], given.get("position", {"line": 0, "character": 0})
            found = self._caret(name["uri"], types.Position(line=at["line"], character=at["character"]))
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise JsonRpcInvalidParams(_SHAPE) from error
        return found if found and name.get("version") in (None, found[0].buffer.version) else None

    def _mode(self, given: Any) -> str | None:
        mode = given.get("mode") if given else None
        if mode not in (None, *MODES):
            raise JsonRpcInvalidParams(f"The mode must be {' or '.join(MODES)}, not {mode!r}.")
        return mode

    def _proposal(self, view: View, edit: Edit | None) -> dict[str, Any] | None:
        if edit is None:
            return None
        change = screen.text_edit(view.buffer, edit)
        proposal = {"version": view.buffer.version, "range": change.range, "newText": change.new_text}
        extras = {"cursor": screen.cursor(edit), "indent": edit.indent}
        return proposal | {name: value for name, value in extras.items() if value}

    async def _apply(self, view: View, edit: Edit) -> None:
        """Have the editor make the edit. The version lets it refuse one that an edit of its own has overtaken."""
        buffer, able = view.buffer, self._server.client_capabilities
        change = screen.text_edit(buffer, edit)
        if able.workspace and able.workspace.workspace_edit and able.workspace.workspace_edit.document_changes:
            name = types.OptionalVersionedTextDocumentIdentifier(uri=buffer.uri, version=buffer.version)
            whole = types.WorkspaceEdit(document_changes=[types.TextDocumentEdit(text_document=name, edits=[change])])
        else:
            whole = types.WorkspaceEdit(changes={buffer.uri: [change]})
        answer = await self._server.workspace_apply_edit_async(
            types.ApplyWorkspaceEditParams(edit=whole, label="Expand line")
        )
        at = screen.cursor(edit)
        if answer.applied and at and able.window and able.window.show_document and able.window.show_document.support:
            selection = types.Range(start=at, end=at)
            self._server.window_show_document(
                types.ShowDocumentParams(uri=buffer.uri, take_focus=True, selection=selection)
            )
