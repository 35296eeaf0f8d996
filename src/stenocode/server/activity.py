"""What the person has been doing, told from the edits that reach the server."""

from collections import deque
from typing import Any

from stenocode.server.buffers import Change, Point
from stenocode.telemetry.events import Action

_WINDOW_MS = 10_000
_PAIRS = frozenset(("()", "[]", "{}", '""', "''", "``"))


def action_of(change: Change) -> tuple[Action, int]:
    """What an edit most likely was, and the characters typed by hand in it. Editors add indentation and closers."""
    text = change.inserted
    if not text:
        return "delete", 0
    if text.isspace():
        return "newline" if "\n" in text else "type", 1
    return ("type", 1) if len(text) == 1 or text in _PAIRS else ("paste", 0)


class Activity:
    def __init__(self) -> None:
        self.caret: tuple[str, Point] | None = None
        self.run = 0  # Characters before the caret that were typed in one go.
        self._edits: deque[tuple[float, Action]] = deque(maxlen=200)
        self._actions: deque[Action] = deque(maxlen=2)

    def did(self, action: Action) -> None:
        self._actions.append(action)

    def edited(self, now_ms: float, action: Action, uri: str, change: Change) -> None:
        if action != "expand":
            self.visit(uri, change.start, change.end)
        typed = action in ("type", "newline")
        self.run = self.run + 1 if typed else max(0, self.run - len(change.removed)) if action == "delete" else 0
        # An expansion leaves the caret where it is if that is further on.
        if action == "expand" and self.caret and ("\n" not in change.inserted or self.caret[1] >= change.end):
            self.caret = uri, change.moved(self.caret[1])
        else:
            self.caret = uri, change.start.after(change.inserted[:1] if change.inserted in _PAIRS else change.inserted)
        self._edits.append((now_ms, action))
        self.did(action)

    def visit(self, uri: str, *points: Point) -> None:
        """Note a move if the caret is at none of these points. The protocol has no message for moves."""
        if self.caret not in [(uri, point) for point in points]:
            if self.caret and self.caret[0] == uri and list(self._actions)[-1:] != ["move"]:
                self.did("move")
            self.caret, self.run = (uri, points[0]), 0

    def fields(self, now_ms: float) -> dict[str, Any]:
        """The event's fields that describe the typing."""
        recent = [(at, action) for at, action in self._edits if now_ms - at <= _WINDOW_MS]
        keys = [at for at, action in recent if action in ("type", "newline")]
        span_ms = keys[-1] - keys[0] if keys else 0
        return {
            "chars_per_second": round(1000 * (len(keys) - 1) / span_ms, 2) if span_ms > 0 else None,
            "pause_ms": max(0, round(now_ms - self._edits[-1][0])) if self._edits else None,
            "last_action": self._actions[-1] if self._actions else None,
            "previous_action": self._actions[0] if len(self._actions) > 1 else None,
            "recent_deletes": sum(action == "delete" for _, action in recent),
        }
