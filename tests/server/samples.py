"""Texts that the scripted engine knows, and a reader of what the server logged."""

import json

from tests.server.scripted import LINE

TYPED = "r s.ledger_total(amount, currency)"
PYTHON = "".join(f"def total_{name}(self, amount, currency):\n    {LINE}\n\n" for name in "abcdef")
OPENING = "def total_g(self, amount, currency):\n    "


def events(home, kind=None):
    lines = [line for path in (home / "telemetry" / "events").glob("*.jsonl") for line in path.read_text().splitlines()]
    found = sorted(map(json.loads, lines), key=lambda event: event["at_us"])
    return [event for event in found if kind in (None, event["kind"])]


def settle(editor):
    """Wait until the server has read everything sent so far."""
    editor.server.request("workspace/executeCommand", {"command": "stenocode.accepted"})
