"""Texts that the scripted engine knows, and a reader of what the server logged."""

import json
from contextlib import contextmanager

from tests.server.scripted import LINE

TYPED = "r s.ledger_total(amount, currency)"
PYTHON = "".join(f"def total_{name}(self, amount, currency):\n    {LINE}\n\n" for name in "abcdef")
OPENING = "def total_g(self, amount, currency):\n    "


def events(home, kind=None):
    lines = [line for path in (home / "telemetry" / "events").glob("*.jsonl") for line in path.read_text().splitlines()]
    found = sorted(map(json.loads, lines), key=lambda event: event["at_us"])
    return [event for event in found if kind in (None, event["kind"])]


@contextmanager
def at_once(editor):
    """Send all that is done inside in one piece, so that the server reads it before its model can answer."""
    held = []
    editor.server.write = held.append
    yield
    del editor.server.write
    editor.server.process.stdin.write(b"".join(b"Content-Length: %d\r\n\r\n%b" % (len(body), body) for body in held))
    editor.server.process.stdin.flush()


def settle(editor):
    """Wait until the server has read everything sent so far."""
    editor.server.request("workspace/executeCommand", {"command": "stenocode.accepted"})
