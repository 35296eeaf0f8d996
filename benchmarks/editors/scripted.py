"""The real server behind a scripted editor, on a clock of our own: every answer comes in time."""

from pathlib import Path
from typing import Any

from benchmarks.editors.screens import Screen
from stenocode.decoding import decode
from stenocode.server.buffers import shared_length
from stenocode.server.client import Editor


class Scripted(Screen):
    patience_seconds = 0

    def __init__(self, editor: Editor) -> None:
        self._editor, self._offered = editor, dict[str, Any]()

    def wait(self, seconds: float, since: float | None = None) -> None:
        self._editor.advance(seconds)

    def open(self, path: Path) -> None:
        self._tab = self._editor.open(path, decode(path.read_bytes()).replace("\r\n", "\n"))

    def close(self) -> None:
        self._tab.close()

    def put(self, text: str, row: int, column: int) -> None:
        old = self._tab.text
        head = shared_length(old, text)
        tail = shared_length(old[head:][::-1], text[head:][::-1])
        self._tab.edit(head, len(old) - tail, text[head : len(text) - tail])
        self._tab.move(self._tab.offset({"line": row, "character": column}))

    def press(self, key: str) -> None:
        tab = self._tab
        if key == "accept_line":
            tab.edit(tab.cursor, tab.cursor, self._offered["text"].partition("\n")[0])
        else:
            actions = {"enter": lambda: tab.type("\n"), "expand": tab.expand, "cycle": tab.cycle, "accept": tab.take}
            actions.get(key, lambda: tab.type(key))()

    def offer(self) -> dict[str, str]:
        found = self._offered = self._tab.offer() or {"isPreview": False, "text": ""}
        return (
            {"suggestion": "", "preview": found["text"].lstrip()}
            if found["isPreview"]
            else {"suggestion": found["text"], "preview": ""}
        )

    def line(self, row: int) -> str:
        return self._tab.line(row)

    def text(self) -> str:
        return self._tab.text
