"""What becomes of a suggestion or a completion list. Editors report little of it, so it is told from the edits."""

import re
from dataclasses import dataclass, field

from stenocode.engine import channel
from stenocode.languages import Language
from stenocode.server.buffers import Buffer, Change, Point
from stenocode.server.guesses import Guess
from stenocode.telemetry.events import Event, Outcome

_MOST_ADDED = 3


def _keys(text: str) -> int:
    """Enter brings the indentation."""
    return len(re.sub(r"\n[ \t]+", "\n", text))


@dataclass(eq=False)
class Rewrite:
    """A preview: the start of a row as it would stand."""

    event: Event
    buffer: Buffer
    row: int
    head: str
    text: str
    guesses: list[Guess]
    language: Language

    added: int = 0  # Letters that have been typed since.

    def follow(self, buffer: Buffer, changes: list[Change]) -> bool:
        """Whether it stays on the screen, as it does until the next answer for a few more letters that it has."""
        (change, *others), caret = changes, Point(self.row, len(self.head))
        is_letter = not (others or change.removed) and change.start == caret and re.fullmatch(r"\w", change.inserted)
        is_within = channel.is_within((self.head + change.inserted).lower().replace(" ", ""), self.text.lower())
        if stays := bool(buffer is self.buffer and is_letter and is_within and self.added < _MOST_ADDED):
            self.head, self.added = self.head + change.inserted, self.added + 1
        return stays

    def is_taken_by(self, buffer: Buffer, changes: list[Change]) -> bool:
        is_here = buffer is self.buffer and all(change.start.row == self.row for change in changes)
        is_by_hand = sum(len(change.inserted) + 2 * len(change.removed) for change in changes) == 1
        return is_here and not is_by_hand and buffer.lines[self.row].startswith(self.text)


@dataclass(eq=False)
class Offer:
    event: Event
    buffer: Buffer
    row: int
    head: str  # The line up to the caret. It grows as the offer is typed or taken.
    tail: str  # The line after the caret, when the offer was made.
    rests: list[str]  # What each text that still agrees with the line has left to insert.
    inserted: int = 0
    last_step: int = 0  # Characters of the latest edit, if it did not count as taking this offer.
    is_undone: bool = False
    _start: Point = field(init=False)

    def __post_init__(self) -> None:
        self._start = self.caret

    @property
    def caret(self) -> Point:
        return Point(self.row, len(self.head))

    def stands_at(self, buffer: Buffer, caret: Point) -> bool:
        """Whether some of it is left to insert here. A closing bracket that the editor has added since spoils it."""
        is_here = buffer is self.buffer and caret == self.caret
        return is_here and any(self.rests) and buffer.lines[self.row] == self.head + self.tail

    def follow(self, change: Change, by_hand: bool, credited: bool) -> bool:
        """Go along with an edit, and say whether it agreed with the offer. `credited`: it counts as taking this."""
        if change.start.row != self.row or change.removed not in ("", change.inserted) or not change.inserted:
            return False
        # By hand, one key may also bring a closing bracket, or several spaces.
        size = 1 if by_hand and not change.inserted.isspace() else len(change.inserted)
        written = change.line + "".join(change.inserted.partition("\n")[1:])
        step = written[len(self.head) : len(self.head) + size]
        rests = [rest[size:] for rest in self.rests if rest.startswith(step)]
        if (
            len(step) < size
            or not rests
            or not change.line.startswith(self.head)
            or change.start > self.caret.after(step)
        ):
            return False
        self.row, self.head, self.rests = self.row + step.count("\n"), (self.head + step).rpartition("\n")[2], rests
        size = _keys(step)
        # A list's item is taken whole or not at all.
        is_taken = credited and (self.event.kind != "complete" or "" in rests)
        self.inserted += size if is_taken else 0
        self.last_step = 0 if is_taken else size
        return True

    def confirm(self) -> None:
        """The editor says that the offer was taken: a last character that looked typed was not."""
        self.inserted += self.last_step if self.last_step > 1 or not self.inserted else 0
        self.rests, self.last_step = [""], 0

    def take_back(self, change: Change) -> bool:
        """Discount what an edit removes of the text that was taken, and say whether it removed any."""
        low, high = max(self._start, change.start), min(self.caret, change.end)
        if low >= high:
            return False
        size = high.column - low.column if low.row == high.row else _keys(change.removed)
        self.inserted, self.is_undone = max(0, self.inserted - size), True
        self.row, self.head = self.row - (high.row - low.row), self.head[: low.column] + self.head[high.column :]
        return True

    def outcome(self, dismissed: bool = False) -> Outcome:
        whole, dismissed = "" in self.rests and not self.is_undone, dismissed or self.is_undone
        if self.inserted:
            return "accepted" if whole and not self.last_step else "partly_accepted"
        return "typed_through" if whole else "cancelled" if dismissed else "ignored"
