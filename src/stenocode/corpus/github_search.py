"""Every result of a repository search, though GitHub gives at most 1,000 for one query."""

import calendar
import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

from stenocode.corpus.github_client import PAGE, Client
from stenocode.errors import StenoError

RESULT_CAP = 1000
_BEGINNING = datetime(2007, 1, 1, tzinfo=UTC)
_SECOND = timedelta(seconds=1)
_CREATED = re.compile(r"(?<!\S)created:(\S+)", re.IGNORECASE)
_TIMEOUT_SPLITS = 3


def _period(date: str) -> tuple[datetime, datetime]:
    """The first and last second of a year, month, day or moment."""
    first = datetime.fromisoformat(date + {4: "-01-01", 7: "-01"}.get(len(date), ""))
    first = first.astimezone(UTC) if first.tzinfo else first.replace(tzinfo=UTC)
    days = {4: 365 + calendar.isleap(first.year), 7: calendar.monthrange(first.year, first.month)[1], 10: 1}
    return first, first + (timedelta(days=days[len(date)]) - _SECOND) if len(date) in days else first


def created_range(query: str) -> tuple[str, datetime, datetime]:
    """The query without its `created:` qualifiers, and the seconds that they allow."""
    low, high = _BEGINNING, datetime.now(UTC).replace(hour=23, minute=59, second=59, microsecond=0)
    for value in _CREATED.findall(query):
        date = value.strip('"').lstrip("<>=")
        sign = value.strip('"').removesuffix(date)
        start, dots, end = date.partition("..")
        try:
            if start != "*" and "<" not in sign:
                low = max(low, _period(start)[1] + _SECOND if sign == ">" else _period(start)[0])
            if (end := end if dots else start) != "*" and ">" not in sign:
                high = min(high, _period(end)[0] - _SECOND if sign == "<" else _period(end)[1])
        except (ValueError, OverflowError):
            raise StenoError(f"created:{value} is not a date that GitHub takes; write it as YYYY-MM-DD.") from None
    return " ".join(_CREATED.sub("", query).split()), low, high


class RepositorySearch:
    """Iterate for the results. Afterwards `complete` tells whether GitHub gave them all."""

    def __init__(self, client: Client, query: str, most_starred_first: bool) -> None:
        self.complete = True
        self._client, self._query, self._most_starred_first = client, query, most_starred_first
        self._terms, self._low, self._high = created_range(query)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        seen = set()
        for item in self._results(self._query, self._low, self._high, _TIMEOUT_SPLITS, self._most_starred_first):
            if item["full_name"] not in seen:
                seen.add(item["full_name"])
                yield item

    def _page(self, query: str, page: int) -> dict[str, Any]:
        for _ in range(2):
            found = self._client.get("/search/repositories", q=query, sort="stars", per_page=PAGE, page=page)
            if not isinstance(found, dict) or "items" not in found:
                raise StenoError(f"{self._client.api} does not answer like GitHub's API; check GITHUB_API_URL.")
            if not found.get("incomplete_results"):
                break
        return dict(found)

    def _results(self, query: str, low: datetime, high: datetime, splits: int, eager: bool) -> Iterator[dict[str, Any]]:
        """Page through the query. If it is too large or timed out, go on with each half of its time span."""
        timed_out = False
        for page in range(1, RESULT_CAP // PAGE + 1):
            found = self._page(query, page)
            timed_out |= bool(found.get("incomplete_results"))
            too_many = found["total_count"] > RESULT_CAP
            yield from found["items"]
            if page * PAGE >= found["total_count"] or (too_many and low < high and not eager):
                break
        if low < high and (too_many or (timed_out and splits)):
            middle = low + timedelta(seconds=(high - low).total_seconds() // 2)
            for start, end in ((low, middle), (middle + _SECOND, high)):
                narrower = f"{self._terms} created:{start.isoformat()}..{end.isoformat()}".strip()
                yield from self._results(narrower, start, end, splits - (not too_many), eager=False)
        elif too_many or timed_out:
            self.complete = False
