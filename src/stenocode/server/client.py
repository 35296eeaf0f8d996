"""A scripted editor that drives a real `steno lsp`, for the replay typist, the tests and the benchmark.

It counts positions by itself, in its own way, so that the tests check the server's counting against another.
"""

import os
import re
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from stenocode.server.connection import Connection

_BREAK = re.compile(r"\r\n?|\n")


class Editor:
    """With the option `simulatedUser`, events are marked simulated and the server's time is what `clock` says."""

    def __init__(
        self,
        root: Path,
        options: Mapping[str, Any] | None = None,
        env: Mapping[str, str] | None = None,
        encoding: str = "utf-16",
        timeout: float = 120,
        command: Sequence[str] = (sys.executable, "-P", "-m", "stenocode", "lsp"),
    ) -> None:
        self.encoding = encoding
        self.now = time.time()
        self.messages: list[str] = []
        self.saved = 0
        self.tabs: dict[str, Tab] = {}
        self.server = Connection(command, {**os.environ, **(env or {})}, self._heard, timeout)
        capabilities = {
            "general": {"positionEncodings": [encoding]},
            "workspace": {"applyEdit": True, "workspaceEdit": {"documentChanges": True}},
            "window": {"showDocument": {"support": True}},
            "notebookDocument": {"synchronization": {}},
        }
        params = {"processId": os.getpid(), "rootUri": Path(root).absolute().as_uri(), "capabilities": capabilities}
        self.capabilities = self.server.request("initialize", params | {"initializationOptions": options})[
            "capabilities"
        ]
        self.server.notify("initialized", {})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.server.close()

    def clock(self, seconds: float) -> None:
        self.now = seconds
        self.server.notify("stenocode/clock", {"time": seconds})

    def advance(self, seconds: float) -> None:
        self.clock(self.now + seconds)

    def open(self, path: Path | str, text: str = "", language: str = "") -> "Tab":
        """Open a text under a path, with the cursor at its end. The disk is not touched."""
        tab = Tab(self, Path(path).absolute().as_uri(), text)
        self.server.notify("textDocument/didOpen", {"textDocument": tab.item(language)})
        return tab

    def _heard(self, method: str, params: Any) -> Any:
        if method == "window/showMessage":
            self.messages.append(params["message"])
        elif method == "$/stenocode/saved":
            self.saved = params["keys"]
        elif method == "workspace/applyEdit":
            [change] = params["edit"]["documentChanges"]
            tab, version = self.tabs[change["textDocument"]["uri"]], change["textDocument"]["version"]
            if applied := version == tab.version:
                tab.apply_all(change["edits"])
            return {"applied": applied}
        elif params.get("uri") in self.tabs:
            tab = self.tabs[params["uri"]]
            if method == "window/showDocument":
                tab.cursor = tab.offset(params["selection"]["start"])
                return {"success": True}
            if method == "textDocument/publishDiagnostics":
                tab.hints = params["diagnostics"]
            elif method == "$/stenocode/status":
                tab.status = params
        return None


class Tab:
    """An open text. `cursor` is an offset into `text`."""

    def __init__(self, editor: Editor, uri: str, text: str) -> None:
        self.uri, self.text, self.cursor, self.version = uri, text, len(text), 1
        self.hints: list[dict[str, Any]] = []
        self.status: dict[str, Any] = {}
        self._editor, self._server = editor, editor.server
        self._offered: dict[str, Any] = {}
        self._line_start = 0, 0  # An offset and its line, so that typing in a long text does not count every line.
        editor.tabs[uri] = self

    def item(self, language: str) -> dict[str, Any]:
        return {"uri": self.uri, "languageId": language, "version": self.version, "text": self.text}

    def position(self, offset: int) -> dict[str, int]:
        text, (known, line) = self.text, self._line_start if self._line_start[0] <= offset else (0, 0)
        start = max(text.rfind("\n", known, offset) + 1, text.rfind("\r", known, offset) + 1, known)
        line += text.count("\n", known, start) + text.count("\r", known, start) - text.count("\r\n", known, start)
        self._line_start = start, line
        return {"line": line, "character": sum(map(self._width, text[start:offset]))}

    def offset(self, position: Mapping[str, int]) -> int:
        offset, units = (
            len(self.text) - len(_BREAK.split(self.text, position["line"])[-1]) if position["line"] else 0,
            0,
        )
        while units < position["character"]:
            offset, units = offset + 1, units + self._width(self.text[offset])
        return offset

    def here(self) -> dict[str, Any]:
        return {"textDocument": {"uri": self.uri}, "position": self.position(self.cursor)}

    def edit(self, start: int, end: int, text: str) -> None:
        """Replace a span, and leave the cursor after the new text."""
        change = {"range": {"start": self.position(start), "end": self.position(end)}, "text": text}
        if start < self._line_start[0]:
            self._line_start = 0, 0
        self.text, self.cursor = self.text[:start] + text + self.text[end:], start + len(text)
        self.version += 1
        self.send({"uri": self.uri, "version": self.version}, [change])

    def send(self, name: dict[str, Any], changes: list[dict[str, Any]]) -> None:
        self._server.notify("textDocument/didChange", {"textDocument": name, "contentChanges": changes})

    def type(self, text: str) -> None:
        """Press a key for each character. A line break brings its indentation along, as in an editor."""
        for key in re.findall(r"(?:\r\n?|\n)[ \t]*|.", text):
            self.edit(self.cursor, self.cursor, key)

    def backspace(self, count: int = 1) -> None:
        for _ in range(count):
            self.edit(self.cursor - 1, self.cursor, "")

    def move(self, offset: int) -> None:
        self.cursor = offset

    def suggest(self, explicit: bool = False) -> str | None:
        params = self.here() | {"context": {"triggerKind": 1 if explicit else 2}}
        items = self._server.request("textDocument/inlineCompletion", params)
        self._offered = items[0] if items else {}
        return self._offered.get("insertText")

    def accept(self, characters: int | None = None) -> None:
        """Take the suggestion that `suggest` has just returned, or its first characters."""
        text = self._offered["insertText"]
        self.edit(self.cursor, self.cursor, text[:characters])
        if text[:characters] == text:
            self._server.request("workspace/executeCommand", self._offered["command"])

    def offer(self) -> dict[str, Any] | None:
        """A suggestion or a preview, as our own clients ask for them."""
        self._offered = self._server.request("stenocode/offer", self.here()) or {}
        return self._offered or None

    def take(self) -> None:
        """Take what `offer` has just returned."""
        start = self.text.rfind("\n", 0, self.cursor) + 1 if self._offered["isPreview"] else self.cursor
        self.edit(start, self.cursor, self._offered["text"])
        self.command("stenocode.accepted", self._offered["id"])

    def command(self, name: str, *arguments: Any) -> Any:
        return self._server.request("workspace/executeCommand", {"command": name, "arguments": arguments})

    def dismiss(self) -> None:
        self._server.notify("stenocode/dismissed", {})

    def complete(self) -> list[str]:
        return [item["label"] for item in self._server.request("textDocument/completion", self.here())["items"]]

    def expand(self, mode: str | None = None) -> str:
        """Expand the cursor's line, and return it. The cursor goes to a new line below."""
        here = self.here()
        self.apply(self._server.request("stenocode/expand", here | {"mode": mode}))
        return self.line(here["position"]["line"])

    def cycle(self) -> str | None:
        """Put the next alternative in place of the expansion at the cursor, and return it."""
        from_end, edit = len(self.text) - self.cursor, self._server.request("stenocode/cycle", self.here())
        applied = self.apply(edit)
        self.cursor = self.cursor if applied and "cursor" in edit else len(self.text) - from_end
        return edit["newText"] if applied else None

    def apply(self, edit: dict[str, Any] | None) -> bool:
        if edit is None or edit["version"] != self.version:
            return False
        self.edit(self.offset(edit["range"]["start"]), self.offset(edit["range"]["end"]), edit["newText"])
        if "cursor" in edit:
            self.cursor = self.offset(edit["cursor"])
        return True

    def apply_all(self, edits: list[dict[str, Any]]) -> None:
        """Make several edits as one version. The cursor stays with the text before it."""
        changes = [{"range": edit["range"], "text": edit["newText"]} for edit in reversed(edits)]
        for change in changes:
            start, end = self.offset(change["range"]["start"]), self.offset(change["range"]["end"])
            if start < self.cursor or (change is changes[-1] and start == self.cursor):
                self.cursor = max(self.cursor, end) + len(change["text"]) - (end - start)
            self.text = self.text[:start] + change["text"] + self.text[end:]
        self._line_start = 0, 0
        self.version += 1
        self.send({"uri": self.uri, "version": self.version}, changes)

    def line(self, row: int) -> str:
        return _BREAK.split(self.text, row + 1)[row]

    def save(self) -> None:
        self._server.notify("textDocument/didSave", {"textDocument": {"uri": self.uri}, "text": self.text})

    def close(self) -> None:
        del self._editor.tabs[self.uri]
        self._server.notify("textDocument/didClose", {"textDocument": {"uri": self.uri}})

    def _width(self, character: str) -> int:
        if self._editor.encoding == "utf-8":
            return len(character.encode(errors="surrogatepass"))
        return 2 if self._editor.encoding == "utf-16" and character > "\uffff" else 1
