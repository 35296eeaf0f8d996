"""Which rows of a table are stored already.

A row need not be unique: times may be whole minutes, and ids may start at 1 in every file. So a table is compared as a
whole with each earlier `table_log`, the rows of one source. If it repeats a part of one, its rows are paired one to one
with that log's. `table_place` is a digest of a row's id, or else its time, and `table_content` of its other cells.
"""

from itertools import product

from stenocode.telemetry import store

# What must agree, and the conditions on the incoming and the stored row. Rows from before migration 3 have no log.
# Their `seq` is the digest that a staged row arrives with. But text that was not Unicode was then read as Windows-1252,
# which gave other digests.
_NUMBERS = "language, probability, latency_ms, caret_offset"
_LIKENESS = (
    ("session, table_place, table_content", "true", "table_log IS NOT NULL"),
    (f"session, seq, suggestion_chars, {_NUMBERS}", "true", "table_log IS NULL"),
    (f"tool, at_us, {_NUMBERS}", "has_legacy_text", "table_log IS NULL"),
)
# Likewise. An outcome may be logged late.
_OUTCOMES = (
    ("outcome", "true", "true"),
    ("0", "true", "outcome = 'unknown'"),
    ("0", "outcome = 'unknown' OR has_unique_id", "true"),
)
_COLUMNS = f"tool, session, seq, at_us, outcome, suggestion_chars, {_NUMBERS}, table_log, table_place, table_content"
_PAIR = """
    INSERT INTO pairs SELECT position, session, seq
    FROM (
        SELECT position, hash({keys}) AS key, row_number() OVER (PARTITION BY key ORDER BY position) AS nth
        FROM incoming ANTI JOIN pairs USING (position) WHERE {ours}
    ) JOIN (
        SELECT session, seq, hash({keys}) AS key, row_number() OVER (PARTITION BY key ORDER BY seq) AS nth
        FROM earlier ANTI JOIN pairs USING (session, seq) WHERE {theirs}
    ) USING (key, nth)"""
_MOST_SEQ = 1 << 40  # New rows are numbered from 1. Digests are all but surely above this.


def number_rows(db: store.Database) -> None:
    """Give each staged row the `seq` of the stored row that it repeats, or else a new one."""
    db.execute(f"""
        CREATE TEMP TABLE incoming AS
            SELECT position, has_unique_id, has_legacy_text, {_COLUMNS} FROM checked WHERE rejection IS NULL;
        CREATE TEMP TABLE earlier AS
            SELECT {_COLUMNS} FROM events SEMI JOIN incoming USING (session, table_place)
            UNION ALL SELECT {_COLUMNS} FROM events WHERE table_log IS NULL AND (
                (session, seq) IN (SELECT (session, seq) FROM incoming)
                OR (tool, at_us) IN (SELECT (tool, at_us) FROM incoming WHERE has_legacy_text)
            ) AND tool <> '{store.OWN_TOOL}';
        CREATE TEMP TABLE pairs (position BIGINT, session VARCHAR, seq BIGINT)""")
    logs = [log for (log,) in db.execute(store.sql("same_logs")).fetchall()]
    db.execute("DELETE FROM earlier WHERE table_log IS NOT NULL AND NOT list_contains(?::INTEGER[], table_log)", [logs])
    for like, outcome in product(_LIKENESS, _OUTCOMES):
        ours, theirs = (f"({like[side]}) AND ({outcome[side]})" for side in (1, 2))
        db.execute(_PAIR.format(keys=f"{like[0]}, {outcome[0]}", ours=ours, theirs=theirs))
    log = logs[0] if logs else store.count(db, "SELECT coalesce(max(table_log), 0) + 1 FROM events")
    first = store.count(db, f"SELECT coalesce(max(seq), 0) + 1 FROM events WHERE seq BETWEEN 0 AND {_MOST_SEQ}")
    db.execute(f"""
        UPDATE events SET table_log = {log}, table_place = i.table_place, table_content = i.table_content,
                session = i.session, "user" = i.session
            FROM pairs AS p JOIN incoming AS i USING (position)
            WHERE events.session = p.session AND events.seq = p.seq AND events.table_log IS NULL;
        UPDATE staged SET table_log = {log}, seq = {first} + rowid;
        UPDATE staged SET seq = pairs.seq FROM pairs WHERE staged.rowid = pairs.position;
        DROP TABLE incoming; DROP TABLE earlier; DROP TABLE pairs""")
