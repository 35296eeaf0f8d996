"""Bounds on what our Prefect server keeps.

Prefect's own clean-up of runs is off in a temporary server, and passes over the runs that a kill left unfinished.
"""

import os
import sqlite3
import threading
import time
import traceback
from contextlib import closing, suppress
from pathlib import Path

KEPT_DAYS = 30
LOG_BYTES = 10**7
_ROUND_SECONDS = 3600
_OLD = {
    "flow_run": "updated < :cutoff AND state_type IS NOT 'SCHEDULED'",  # Its tasks and states go with it.
    "task_run": "updated < :cutoff AND flow_run_id IS NULL",
    "log": "timestamp < :cutoff",
    "artifact": "updated < :cutoff",
    "artifact_collection": "updated < :cutoff",
    "events": "occurred < :cutoff",
    "event_resources": "occurred < :cutoff",
}


def trim(database: Path) -> None:
    cutoff = time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(time.time() - KEPT_DAYS * 24 * 3600))
    with closing(sqlite3.connect(database, timeout=60, isolation_level=None)) as connection:
        connection.execute("PRAGMA foreign_keys = ON")
        for table, old in _OLD.items():
            connection.execute(f"DELETE FROM {table} WHERE {old}", {"cutoff": cutoff})


def empty_if_large(descriptor: int) -> None:
    with suppress(OSError):
        if os.fstat(descriptor).st_size > LOG_BYTES:
            os.ftruncate(descriptor, 0)
            os.lseek(descriptor, 0, os.SEEK_SET)


def keep_bounded(database: Path) -> None:
    """Now and every hour, for the database and for the file that has this process's standard error."""

    def tidy() -> None:
        empty_if_large(2)
        try:
            trim(database)
        except sqlite3.Error:  # As on a full disk. Flows can still run.
            traceback.print_exc()
        timer = threading.Timer(_ROUND_SECONDS, tidy)
        timer.daemon = True
        timer.start()

    tidy()
