"""The protocol's requests, translated for the session."""

from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams
from pygls.lsp.server import LanguageServer

from stenocode.server import parameters, screen, tutorial
from stenocode.server.buffers import Edit, Point, without_secrets
from stenocode.server.commands import Commands
from stenocode.server.expander import Expander
from stenocode.server.offerer import Offerer
from stenocode.server.offers import Offer
from stenocode.server.session import Session
from stenocode.server.workspace import Screen, View

ACCEPTED = "stenocode.accepted"
EXPAND = "stenocode.expandLine"
SHORTHAND = "stenocode.expandShorthandLine"
IN_PLACE = "stenocode.expandLineInPlace"
CYCLE = "stenocode.nextExpansion"
CONFIRM = "stenocode.keepGuess"
PAUSE = "stenocode.togglePause"
COMMANDS = (EXPAND, SHORTHAND, IN_PLACE, CYCLE, CONFIRM, PAUSE, ACCEPTED)
ACTION_KINDS = [types.CodeActionKind.RefactorRewrite, types.CodeActionKind.QuickFix]


def _accepted(number: int) -> types.Command:
    return types.Command(title="Accepted", command=ACCEPTED, arguments=[number])


class Requests:
    def __init__(self, server: LanguageServer, session: Session, shown_on: Screen) -> None:
        self._session, self._offerer = session, Offerer(session)
        self._given = parameters.Places(session.workspace, session.ledger.activity)
        self._expander = Expander(session, shown_on)
        self._commands = Commands(server, self._expander, session.ledger.keeper)
        able = server.client_capabilities.text_document
        items = able and able.completion and able.completion.completion_item
        self._can_replace = bool(items and items.insert_replace_support)

    async def inline(self, params: types.InlineCompletionParams) -> list[types.InlineCompletionItem]:
        """An empty list, unlike null, also makes Neovim take down the suggestion before."""
        if (found := self._given.caret(params.text_document.uri, params.position)) is None:
            return []
        view, caret = found
        start, selected = caret, ""
        # While its completion list is open, VS Code shows only what continues the selected item, over the same range.
        if item := params.context.selected_completion_info:
            start = min(caret, Point(caret.row, view.buffer.point(caret.row, item.range.start.character).column))
            selected = item.text[caret.column - start.column :]
        explicit = params.context.trigger_kind == types.InlineCompletionTriggerKind.Invoked
        if not isinstance(offer := await self._offerer.offer(view, caret, explicit, selected), Offer):
            return []
        where = screen.span(view.buffer, start, caret.column - start.column)
        text = offer.head[start.column :] + offer.rests[0].replace("\n", view.buffer.line_end)
        return [types.InlineCompletionItem(insert_text=text, range=where, command=_accepted(offer.event.seq))]

    async def offer(self, params: Any) -> dict[str, Any] | None:
        """A suggestion's text is put in at the position. A preview's replaces the line up to there."""
        found = self._given.target(params)
        offer = found and await self._offerer.offer(*found, bool(params and params.get("explicit")), may_rewrite=True)
        if not offer:
            return None
        if isinstance(offer, Offer):
            return {"id": offer.event.seq, "text": offer.rests[0], "isPreview": False}
        spans = [each.span for each in offer.guesses if each.is_marked]
        doubts = [[offer.buffer.units(offer.text[:at]) for at in span] for span in spans]
        return {"id": offer.event.seq, "text": offer.text, "isPreview": True, "doubts": doubts}

    def rested(self, params: Any) -> None:
        if found := self._given.target(params):
            self._session.workspace.focus(found[0].document)
            self._session.workspace.prepare(*found)

    def beside(self, params: Any) -> None:
        if found := self._given.target(params):
            found[0].is_beside_another = bool(params.get("isBeside"))

    async def letters(self, params: Any) -> dict[str, list[str]]:
        view, language = self._given.language(params)
        model = view and await self._session.model(view)
        return dict(sorted(model.engine.knowledge(language.name).by_letter.items())) if model else {}

    async def tutorial(self, params: Any) -> dict[str, Any]:
        view, language = self._given.language(params)
        if not view or not (model := await self._session.model(view)) or not model.engine.can_type_freely:
            raise JsonRpcInvalidParams("Open a file of your own code first, with Stenocode switched on.")
        code = "" if view.is_ignored else without_secrets(view.document.texts().get(language.name, ""))
        keys = params["keys"] if params and isinstance(params.get("keys"), dict) else {}
        name, text, row = await self._session.workspace.models.run(
            lambda: tutorial.page(model.engine, code, language, keys)
        )
        return {"language": name, "text": text, "line": row}

    async def completion(self, params: types.CompletionParams) -> types.CompletionList:
        """The list is always incomplete: each further letter changes the ranking."""
        items = []
        found = self._given.caret(params.text_document.uri, params.position)
        if found and (answer := await self._offerer.complete(*found)):
            (view, caret), (number, words) = found, answer
            start = Point(caret.row, caret.column - len(words.word))
            typed, whole = (screen.span(view.buffer, start, len(words.word + tail)) for tail in ("", words.tail))
            details = {words.word: "as typed"} if words.is_finished else {}
            details |= {token.text: f"{token.probability:.0%}" for token in words.tokens}
            items = [
                types.CompletionItem(
                    label=text,
                    kind=types.CompletionItemKind.Text,
                    detail=f"Stenocode {detail}",
                    sort_text=f"{rank:02}",
                    text_edit=types.InsertReplaceEdit(new_text=text, insert=typed, replace=whole)
                    if self._can_replace and words.tail and not words.covers_tail(text)
                    else types.TextEdit(range=whole if words.covers_tail(text) else typed, new_text=text),
                    command=None if text == words.word else _accepted(number),
                )
                for rank, (text, detail) in enumerate(details.items())
            ]
        return types.CompletionList(is_incomplete=True, items=items)

    def code_actions(self, params: types.CodeActionParams) -> list[types.CodeAction]:
        """Unasked only at a mark, or every line would have a light bulb. The model runs when one is chosen."""
        uri, at = params.text_document.uri, params.range.start
        if (found := self._given.caret(uri, at)) is None:
            return []
        (view, caret), (rewrite, fix) = found, ACTION_KINDS
        actions: list[tuple[types.CodeActionKind, str, str, str | None]] = []
        if mark := next((each for each in view.guesses.marks() if each.holds(caret)), None):
            actions += [(fix, f"Change to {each}", CYCLE, each) for each in mark.choices if each != mark.text]
            actions.append((fix, f"Keep {mark.text}", CONFIRM, None))
        line = view.buffer.lines[caret.row]
        if params.context.trigger_kind != types.CodeActionTriggerKind.Automatic:
            if (view.cell.language_at(caret.row) and line.strip()) or view.cell.inline(caret.row, line):
                titles = {EXPAND: "", SHORTHAND: " as shorthand", IN_PLACE: " in place"}
                actions += [(rewrite, f"Expand this line{how}", name, None) for name, how in titles.items()]
            if view.guesses.at(caret) or self._expander.cyclable(view, caret.row):
                actions.append((rewrite, "Next expansion", CYCLE, None))
        target = {"textDocument": {"uri": uri, "version": view.buffer.version}, "position": at}
        wanted = tuple(f"{getattr(kind, 'value', kind)}." for kind in params.context.only or ACTION_KINDS)
        return [
            types.CodeAction(
                title, kind, command=types.Command(title=title, command=name, arguments=[target | {"choice": choice}])
            )
            for kind, title, name, choice in actions
            if f"{kind.value}.".startswith(wanted)
        ]

    async def command(self, params: types.ExecuteCommandParams) -> bool | None:
        argument, workspace = params.arguments[0] if params.arguments else None, self._session.workspace
        if params.command != ACCEPTED and isinstance(argument, int):
            argument = self._given.named(*params.arguments or ())
        if params.command not in COMMANDS:
            raise JsonRpcInvalidParams(f"There is no command {params.command!r}; there are {', '.join(COMMANDS)}.")
        if params.command == ACCEPTED:
            self._offerer.accepted(argument if isinstance(argument, int) else -1)
        elif params.command == PAUSE:
            workspace.is_paused = not workspace.is_paused
            workspace.look_again()
            return workspace.is_paused
        elif found := self._given.target(argument):
            view, caret = found
            is_placed = bool(argument and "position" in argument)
            if params.command == CONFIRM:
                had_marks = view.guesses.confirm(caret)
                self._session.show(view)
                return had_marks
            if params.command == CYCLE:
                await self._commands.cycle(view, caret if is_placed else None, argument and argument.get("choice"))
            elif params.command == IN_PLACE:
                await self._commands.expand_and_stay(view, caret, parameters.mode(argument))
            else:
                mode = "shorthand" if params.command == SHORTHAND else parameters.mode(argument)
                is_action = bool(argument and "version" in argument["textDocument"])  # Chosen anywhere on the line.
                await self._commands.expand(view, caret, mode, is_exact=is_placed and not is_action)
        return None

    async def expand(self, params: Any) -> dict[str, Any] | None:
        if (found := self._given.target(params)) is None:
            return None
        (view, caret), mode = found, parameters.mode(params)
        if params and params.get("stay"):
            asked = self._proposal(view, Edit(Point(caret.row, 0), "")) or {}
            edit = await self._expander.expand_and_stay(view, caret, mode)
            return asked | {"newText": edit.text, "cursor": screen.cursor(view.buffer, edit)} if edit else None
        if not (params and params.get("advance") is False):
            return self._proposal(view, await self._expander.expand(view, caret, mode))
        # The answer is for the line as it is now, whatever is typed meanwhile.
        asked = self._proposal(view, Edit(Point(caret.row, 0), "")) or {}
        edit = await self._expander.expand_in_place(view, caret.row, mode, parameters.at_key(params.get("atKey")))
        if edit is None:
            return None
        return asked | {"newText": edit.text} | ({"indent": edit.indent} if edit.indent else {})

    def cycle(self, params: Any) -> dict[str, Any] | None:
        if (found := self._given.target(params)) is None:
            return None
        caret, exact = found[1] if params and "position" in params else None, bool(params and params.get("exact"))
        return self._proposal(found[0], self._expander.cycle(found[0], caret, exact))

    def _proposal(self, view: View, edit: Edit | None) -> dict[str, Any] | None:
        if edit is None:
            return None
        change = screen.text_edit(view.buffer, edit)
        proposal = {"version": view.buffer.version, "range": change.range, "newText": change.new_text}
        proposal |= {"choices": list(edit.choices), "chosen": edit.chosen} if edit.choices else {}
        return proposal | ({"cursor": screen.cursor(view.buffer, edit)} if edit.cursor else {})
