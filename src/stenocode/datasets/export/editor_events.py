"""The editors' telemetry as a dataset. It is exported only on request, and then without code, ids or dates."""

from pathlib import Path

import duckdb

from stenocode.corpus.splits import by_hash
from stenocode.datasets.export import folder
from stenocode.datasets.export.request import TELEMETRY
from stenocode.errors import StenoError
from stenocode.telemetry import store

_SHARD_ROWS = 500_000
# A list of what may leave, so that a column which the database gains later stays out.
KEPT = """kind language explicit simulated chars_per_second pause_ms last_action previous_action recent_deletes
typed_chars scope previous_token follows line_above line_chars indent_chars word_chars caret_offset document_chars
generated latency_ms probability suggestion_chars suggestion_tokens suggestion_lines suggestion_start suggestion_end
is_repeat explored explore_probability gated_by stopped_by outcome inserted_chars""".split()
DERIVED = {
    "user": "A number in place of the user's id",
    "session": "A number in place of the editor session's id",
    "at_ms": "When the request came, since the session's first",
    "outcome_ms": "From the request to its outcome",
    "split": "`train` or `test`. A user is wholly on one side",
}
_ROWS = f"""
SELECT dense_rank() OVER (ORDER BY "user") AS "user", dense_rank() OVER (ORDER BY "user", session) AS session,
    (at_us - min(at_us) OVER (PARTITION BY "user", session)) // 1000 AS at_ms, (ended_us - at_us) // 1000 AS outcome_ms,
    CASE WHEN list_contains($tested::VARCHAR[], "user") THEN 'test' ELSE 'train' END AS split, {", ".join(KEPT)}, seq
FROM events WHERE tool = $tool
"""


def _users(db: duckdb.DuckDBPyConnection) -> list[str]:
    found = db.execute('SELECT DISTINCT "user" FROM events WHERE tool = ?', [store.OWN_TOOL]).fetchall()
    if not found:
        raise StenoError("No editor has recorded an event yet; leave out --with-telemetry.")
    return [user for (user,) in found]


def write(out: Path) -> None:
    """Our own editors' events. Logs that were imported from other tools stay out."""
    with store.connect() as db:
        given = {"tool": store.OWN_TOOL, "tested": [user for user in _users(db) if by_hash(user) == "test"]}
        for split in ("train", "test"):
            query = f"SELECT * EXCLUDE (seq) FROM ({_ROWS}) WHERE split = $split ORDER BY session, seq"
            batches = db.sql(query, params=given | {"split": split}).to_arrow_reader(_SHARD_ROWS)
            for number, batch in enumerate(batches):
                with folder.shard_writer(out, TELEMETRY, split, number, batch.schema) as writer:
                    writer.write_batch(batch)
