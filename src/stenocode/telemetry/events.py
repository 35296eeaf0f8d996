"""The telemetry event, and the writer that appends events to a file of its own."""

import json
import math
import os
import re
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Literal, TypeAlias

from stenocode import layout
from stenocode.privacy.secrets import redact
from stenocode.telemetry import consent

FORMAT = 1
CONTEXT_CHARS = 1000
SCANNED_CHARS = 8000  # Searched for secrets before the cut: more than the longest private key.
MOST_BYTES = 256 << 20  # Of all event files.
_FILE_BYTES = 16 << 20  # An ingest reads a file again when it has grown, so files are kept small.

Kind: TypeAlias = Literal["suggest", "complete", "expand", "typing"]
Action: TypeAlias = Literal["open", "type", "newline", "delete", "paste", "move", "accept", "expand", "dismiss"]
Outcome: TypeAlias = Literal[
    "not_generated",
    "hidden",
    "accepted",
    "partly_accepted",
    "typed_through",
    "ignored",
    "cancelled",
    "kept",
    "repaired",
    "unknown",
]
Stop: TypeAlias = Literal["trigger", "filter", "rule", "empty", "stale"]
PREVIEW = "preview"  # As the start of a suggestion that also rewrites what was typed.
ACCEPTED = ("accepted", "partly_accepted")
SHOWN = (*ACCEPTED, "typed_through", "ignored", "cancelled")


@dataclass(slots=True)
class Event:
    """One request and its outcome. Only `context`, `suggestion` and `repaired` can hold code, under the opt-in."""

    kind: Kind  # A "typing" event is no request: it carries the characters typed after the last one.
    language: str | None = None
    explicit: bool = False
    model: str | None = None
    simulated: bool = False
    user: str = ""
    session: str = ""
    seq: int = 0
    at_us: int = 0
    ended_us: int = 0

    # What the person was doing.
    chars_per_second: float | None = None
    pause_ms: int | None = None
    last_action: Action | None = None
    previous_action: Action | None = None
    recent_deletes: int | None = None
    typed_chars: int = 0  # By hand, since the previous event began.

    # Where the caret was: see shapes.py.
    scope: str | None = None
    previous_token: str | None = None
    follows: str | None = None
    line_above: str | None = None
    line_chars: int | None = None
    indent_chars: int | None = None
    word_chars: int | None = None
    caret_offset: int | None = None
    document_chars: int | None = None

    # What the model gave.
    generated: bool = False
    latency_ms: float | None = None
    probability: float | None = None
    suggestion_chars: int | None = None
    suggestion_tokens: int | None = None
    suggestion_lines: int | None = None
    suggestion_start: str | None = None
    suggestion_end: str | None = None
    is_repeat: bool = False

    # What the gates did.
    gate: str | None = None
    arm: str | None = None
    explored: bool = False
    explore_probability: float | None = None
    gated_by: Stop | None = None  # The gate that said no, even if exploration overruled it.
    stopped_by: Stop | None = None  # Why nothing was shown.
    prior_shown: int = 0  # This person's record when the editor started.
    prior_accepted: int = 0

    # What came of it.
    outcome: Outcome = "unknown"
    inserted_chars: int = 0  # For an expansion, the characters that it added.
    repaired: list[str] | None = None
    context: str | None = None
    suggestion: str | None = None


_OPENING = re.compile(rb'\W*"v": ?\d+, ?"kind": ?"\w+",.*"session":')
_DEFAULTS = {field.name: field.default for field in fields(Event)}


def folder() -> Path:
    return consent.folder() / "events"


def files() -> dict[Path, os.stat_result]:
    """The JSON Lines under the folder, where a team may also put folders of files from other machines."""
    found = {}
    for path in sorted(folder().rglob("*.jsonl")):
        with suppress(OSError):  # It has just been deleted.
            if path.is_file():
                found[path] = path.stat()
    return found


def is_event_file(path: Path) -> bool:
    """Whether a Writer wrote this file, here or under another name elsewhere."""
    if layout.is_ours(path):
        return True
    with path.open("rb") as file:
        return _OPENING.match(file.read(1000)) is not None


def _make_room() -> None:
    """Have the ingest delete old files, in a process of its own: an editor never opens the database."""
    with suppress(OSError):
        if sum(about.st_size for about in files().values()) > MOST_BYTES - _FILE_BYTES:
            quiet = subprocess.DEVNULL
            command = [sys.executable, "-P", "-m", "stenocode.telemetry.ingest"]
            subprocess.run(command, stdin=quiet, stdout=quiet, stderr=quiet)


def kept_text(text: str) -> str:
    """What the opt-in keeps of a text. Redaction comes first, so that the cut cannot leave half of a secret."""
    return redact(text[-SCANNED_CHARS:])[-CONTEXT_CHARS:].encode(errors="replace").decode()


def encode(event: Event) -> bytes:
    """One JSON line, without the fields that have their default."""
    record: dict[str, object] = {"v": FORMAT}
    for name, default in _DEFAULTS.items():
        value = getattr(event, name)
        if value != default and (not isinstance(value, float) or math.isfinite(value)):
            record[name] = value
    return json.dumps(record, separators=(",", ":")).encode() + b"\n"


class Writer:
    """Appends whole lines to files that no other process writes. A full disk loses events, and raises nothing."""

    def __init__(self) -> None:
        self._path: Path | None = None

    def write(self, event: Event) -> None:
        line = encode(event)
        path, self._path = self._path, None  # After a failed write the file may end in half a line: leave it.
        try:
            if path is None or not path.exists():
                layout.make_folder(folder())
                threading.Thread(target=_make_room, name="telemetry-room", daemon=True).start()
                path = folder() / f"{time.strftime('%Y%m%dT%H%M%S', time.gmtime())}-{os.urandom(8).hex()}.jsonl"
            with open(path, "ab", buffering=0, opener=layout.opener) as file:
                if file.write(line) == len(line) and file.tell() < _FILE_BYTES:
                    self._path = path
        except OSError:
            return
