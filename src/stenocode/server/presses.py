"""Where a key was pressed, followed through whatever is typed before its answer is ready."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from stenocode.server.buffers import Buffer, Change, Point


@dataclass(eq=False)
class Press:
    """What has been typed on since the key lies between `start` and `end`."""

    start: Point
    end: Point
    skipped: int = 0  # Characters between the place that was given and `start`.

    def follow(self, change: Change) -> None:
        # Typing over a closing bracket changes nothing, so only the next edit shows that the caret had passed it.
        if self.start == self.end < change.start and change.start.row == self.start.row and not change.removed:
            self.skipped += change.start.column - self.start.column
            self.start = self.end = change.start
        self.start = change.moved(self.start) if change.start < self.start else self.start
        self.end = change.moved(self.end)


@contextmanager
def pressed(buffer: Buffer, caret: Point) -> Iterator[Press]:
    press = Press(caret, caret)
    buffer.followers.append(press.follow)
    try:
        yield press
    finally:
        buffer.followers.remove(press.follow)
