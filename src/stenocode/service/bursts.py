"""Folding a burst of pushes into one announcement."""

import threading
import time
from collections.abc import Callable

from stenocode import progress
from stenocode.errors import StenoError

_MOST_QUIET_PERIODS = 10  # A repository that is never quiet still gets its turn.
_RETRY_SECONDS = 5


class Bursts:
    """Announces a source once it has been quiet for a while, and tries again for as long as that fails."""

    def __init__(self, announce: Callable[[str], None], quiet_seconds: float) -> None:
        self._announce, self._quiet = announce, quiet_seconds
        self._waiting: dict[str, tuple[float, float]] = {}  # When each is due, and when at the latest.
        self._changed = threading.Condition()
        threading.Thread(target=self._work, daemon=True).start()

    def add(self, source: str, delay_seconds: float = 0) -> None:
        with self._changed:
            now = time.monotonic() + delay_seconds
            _, latest = self._waiting.get(source, (0, now + self._quiet * _MOST_QUIET_PERIODS))
            self._waiting[source] = min(now + self._quiet, latest), latest
            self._changed.notify()

    def _next(self) -> str:
        with self._changed:
            while True:
                source = min(self._waiting, key=self._waiting.__getitem__, default=None)
                if source is not None and self._waiting[source][0] <= time.monotonic():
                    del self._waiting[source]
                    return source
                self._changed.wait(None if source is None else self._waiting[source][0] - time.monotonic())

    def _work(self) -> None:
        while True:
            source = self._next()
            try:
                self._announce(source)
            except (StenoError, OSError) as error:
                progress.say(f"The push to {source} waits. {error}")
                self.add(source, _RETRY_SECONDS)
