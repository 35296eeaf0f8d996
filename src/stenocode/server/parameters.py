"""What a request's parameters name: a place in an open document, or a mode."""

import os
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from stenocode.engine.channel import MODES
from stenocode.languages import LANGUAGES, Language
from stenocode.server.activity import Activity
from stenocode.server.buffers import Point
from stenocode.server.workspace import View, Workspace

_SHAPE = 'Expected {"textDocument": {"uri": ...}, "position": {"line": ..., "character": ...}}.'


def at_key(given: Any) -> tuple[str, int] | None:
    match given:
        case None:
            return None
        case {"text": str(text), "line": int(row)} if row >= 0:
            return text, row
    raise JsonRpcInvalidParams('Expected "atKey": {"text": ..., "line": ...}.')


def mode(given: Any) -> str | None:
    mode = given.get("mode") if given else None
    if mode not in (None, *MODES):
        raise JsonRpcInvalidParams(f"The mode must be one of {', '.join(MODES)}, not {mode!r}.")
    return mode


class Places:
    def __init__(self, workspace: Workspace, activity: Activity) -> None:
        self._workspace, self._activity = workspace, activity

    def caret(self, uri: str, at: types.Position) -> tuple[View, Point] | None:
        view = self._workspace.views.get(uri)
        return (view, view.buffer.point(at.line, at.character)) if view and not view.buffer.skipped else None

    def target(self, given: Any) -> tuple[View, Point] | None:
        """Where a command applies. Some editors send no arguments, and then it is where the person last typed."""
        if given is None:
            uri, point = self._activity.caret or ("", Point(0, 0))
            view = self._workspace.views.get(uri)
            return (view, point) if view and point.row < len(view.buffer.lines) else None
        try:
            name, at = given["textDocument"], given.get("position", {"line": 0, "character": 0})
            found = self.caret(name["uri"], types.Position(line=at["line"], character=at["character"]))
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise JsonRpcInvalidParams(_SHAPE) from error
        return found if found and name.get("version") in (None, found[0].buffer.version) else None

    def named(self, *given: Any) -> dict[str, Any]:
        """A place as Helix's keys can give it: line and column, from 1, and the file's path from its working folder."""
        match given:
            case (int(line), int(column), str(name)) if min(line, column) > 0:
                views, path = self._workspace.views, Path(os.path.expanduser(name))
                paths = {path.absolute(), *(folder / path for folder in self._workspace.folders)}
                uri = next((uri for uri, view in views.items() if view.document.path in paths), "")
                lines = views[uri].buffer.lines[line - 1 : line] if uri else []
                units = views[uri].buffer.units(lines[0][: column - 1]) if lines else 0
                return {"textDocument": {"uri": uri}, "position": {"line": line - 1, "character": units}}
        raise JsonRpcInvalidParams("Expected a line, a column and a file's path.")

    def language(self, params: Any) -> tuple[View | None, Language]:
        view, caret = self.target(params) or (None, Point(0, 0))
        languages = [view.cell.language_at(caret.row), *(each for _, each in view.cell.code())] if view else []
        return view, next(filter(None, languages), LANGUAGES["python"])
