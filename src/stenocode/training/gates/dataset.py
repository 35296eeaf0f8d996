"""Choosing the events to fit on, reading their features, and splitting them."""

import copy
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from stenocode.errors import StenoError
from stenocode.telemetry import store
from stenocode.training.gates.effects import Mask

SIMULATED = "simulated"
LEAST_SHOWN = 200
LEAST_OF_EACH = 30  # Accepted, and not accepted. With fewer, one suggestion moves a threshold by over 3 points.
MOST_ROWS = 200_000  # Past this a sample is used: the curves have long been flat.
_PART_ROWS = 500_000
_SMALL_ROWS = 5000
_MOST_OF_ONE_USER = 0.8  # Of the rows. Past this, the others' rows are too few to predict that user's from.
_ENOUGH_USERS = 8  # To resample.
_MOST_UNITS = 500  # Beyond this, users are resampled in groups.


def shortfall(source: dict[str, Any]) -> int:
    """The least number of further suggestions that this source needs."""
    rejected = source["shown"] - source["accepted"]
    return int(max(LEAST_SHOWN - source["shown"], LEAST_OF_EACH - source["accepted"], LEAST_OF_EACH - rejected, 0))


def choose(sources: list[dict[str, Any]], wanted: str | None) -> dict[str, Any]:
    """Our own real events if they are enough, else another tool's. Simulated ones only while there are no real ones."""
    by_name = {source["source"]: source for source in sources}
    own = by_name.get(store.OWN_TOOL, {"source": store.OWN_TOOL, "shown": 0, "accepted": 0, "users": 0})
    if wanted is not None:
        if wanted not in by_name:
            raise StenoError(f"There are no events from {wanted!r}; the sources are: {', '.join(by_name) or 'none'}.")
        return by_name[wanted]
    usable = [own, *(source for source in sources if source["source"] != SIMULATED)]
    if not own["shown"] and SIMULATED in by_name:
        usable.append(by_name[SIMULATED])
    return min(usable, key=shortfall)


def features(db: store.Database, tool: str, simulated: bool, where: str = "true") -> Iterator[pl.DataFrame]:
    """The rows of sql/features.sql. History stays within a session, so a few are done at a time, in bounded memory."""
    wanted = "tool = $tool AND simulated = $simulated AND kind = 'suggest'"
    parameters = {"tool": tool, "simulated": simulated}
    sizes = f"SELECT session, count(*) AS size, min(rowid) AS start FROM events WHERE {wanted} GROUP BY session"
    parts = f"SELECT session, sum(size) OVER (ORDER BY start) // {_PART_ROWS} AS part FROM ({sizes})"
    groups = db.execute(f"SELECT list(session) FROM ({parts}) GROUP BY part", parameters).fetchall()
    for (sessions,) in groups or [([],)]:
        chosen = f"FROM events WHERE {wanted} AND session IN (SELECT unnest($sessions::VARCHAR[]))"
        query = f"WITH chosen AS NOT MATERIALIZED ({chosen}) FROM ({store.sql('features')}) WHERE {where}"
        yield db.sql(query, params=parameters | {"sessions": sessions}).pl()


def _labelled(db: store.Database, tool: str, simulated: bool) -> pl.DataFrame:
    labelled = "tool = ? AND simulated = ? AND kind = 'suggest' AND generated AND (gated_by IS NULL OR explored)"
    count = store.count(db, f"SELECT count(*) FROM events WHERE {labelled}", [tool, simulated])
    return pl.concat(features(db, tool, simulated, f"weight > 0 AND hash(session, seq) % {count or 1} < {MOST_ROWS}"))


def read(db: store.Database, source: str) -> pl.DataFrame:
    """Labelled requests by user and time. `judged` rows are scored; the others, simulated, only help to train."""
    rows = _labelled(db, store.OWN_TOOL if source == SIMULATED else source, source == SIMULATED)
    rows = rows.with_columns(judged=True)
    if source == store.OWN_TOOL:
        rows = pl.concat([rows, _labelled(db, source, simulated=True).with_columns(judged=False)])
    # Ids are random, so they come last: the same log gives the same folds on every machine.
    keys = [~pl.col("judged"), -pl.len().over("user").cast(pl.Int64), pl.col("at_us").min().over("user")]
    return rows.sort(*keys, "user", "at_us", "seq").with_columns(person=pl.col("user").rle_id())


def contexts(db: store.Database, rows: pl.DataFrame, most: int) -> pl.DataFrame:
    """`position` in rows and `context`, for a sample of the judged rows that have their code."""
    db.register("wanted", rows.with_row_index("position").filter("judged").select("position", "session", "seq"))
    query = f"""
        SELECT position, context FROM events JOIN wanted USING (session, seq)
        WHERE context IS NOT NULL ORDER BY hash(position) LIMIT {most}"""
    return pl.DataFrame(db.sql(query).pl()).sort("position")


class Split:
    """Folds of whole users, unless one has nearly all the rows.

    Those are then cut by time, and each part is predicted from earlier ones. Any other users' rows come last.
    """

    def __init__(self, rows: pl.DataFrame) -> None:
        judged, person = rows["judged"].to_numpy(), rows["person"].to_numpy().astype(np.int64)
        position, count = np.arange(len(rows)), int(judged.sum())
        self.users = int(person[judged].max()) + 1
        self.by = "time" if np.bincount(person[judged]).max() > _MOST_OF_ONE_USER * count else "user"
        self.folds = 5 if self.by == "time" else min(self.users, 24 if count <= _SMALL_ROWS else 5)
        # By time, the first third is never predicted and gets a negative fold.
        by_time = (position - count // 3) * self.folds // (count - count // 3)
        self.fold = np.where(judged, person % self.folds if self.by == "user" else by_time, -1)
        self.held_out: Mask = self.fold >= 0
        self.resampled = "users" if self.by == "user" and self.users >= _ENOUGH_USERS else "stretches of time"
        self.unit = person % _MOST_UNITS if self.resampled == "users" else position * 30 // count

    def of(self, positions: NDArray[Any]) -> "Split":
        """The same folds, for some of the rows."""
        part = copy.copy(self)
        part.fold, part.held_out, part.unit = self.fold[positions], self.held_out[positions], self.unit[positions]
        return part

    def __iter__(self) -> Iterator[tuple[Mask, Mask]]:
        """Training and test rows."""
        for fold in range(self.folds):
            yield (self.fold != fold if self.by == "user" else self.fold < fold), self.fold == fold
