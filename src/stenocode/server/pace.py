"""Whether the backbone keeps up with the typing. An offer by the counts alone is better than a late one."""

from collections import deque

_WATCHED, _TOO_MANY = 4, 3
_FIRST_MS, _MOST_MS = 8_000, 60_000


class Pace:
    def __init__(self) -> None:
        self._overtaken: deque[bool] = deque(maxlen=_WATCHED)
        self._until_ms, self._rest_ms = float("-inf"), _FIRST_MS

    def allows_backbone(self, now_ms: float) -> bool:
        return now_ms >= self._until_ms

    def ran(self, now_ms: float, was_overtaken: bool) -> None:
        """The backbone rests for twice as long if it falls behind again soon after a rest."""
        if not self.allows_backbone(now_ms):
            return
        self._overtaken.append(was_overtaken)
        if sum(self._overtaken) >= _TOO_MANY:
            is_again = now_ms - self._until_ms < _FIRST_MS
            self._rest_ms = min(2 * self._rest_ms, _MOST_MS) if is_again else _FIRST_MS
            self._until_ms = now_ms + self._rest_ms
            self._overtaken.clear()
