import random
import uuid
from collections import Counter

import duckdb
import pytest

from stenocode.telemetry import consent, store
from stenocode.telemetry.importers.files import import_files
from tests.telemetry.test_importers import column, continue_event, lines


@pytest.fixture
def added(tmp_path):
    def run(header, rows):
        (path := tmp_path / "log.csv").write_text("\n".join([header, *rows]) + "\n")
        result = import_files([path])
        assert not result["rejected"] and result["added"] + result["updated"] + result["duplicates"] == len(rows)
        return result["added"]

    return run


def outcomes(seed, count):
    return random.Random(seed).choices(["accepted", "ignored", "ignored"], k=count)


def test_rows_within_one_minute_are_all_kept_once(added):
    rows = [f"2025-01-01 10:00,{outcome}" for outcome in outcomes(0, 9)]
    assert [added("timestamp,outcome", each) for each in (rows, rows, rows[::-1])] == [9, 0, 0]
    assert Counter(column("outcome")) == Counter(outcomes(0, 9))


@pytest.mark.parametrize("header", ["id,outcome", "seq,outcome", "time_ms,outcome", "line,outcome,language"])
def test_files_that_each_count_from_one_are_all_kept_once(added, header):
    end = ",r" * header.endswith("language")
    files = [[f"{n},{outcome}{end}" for n, outcome in enumerate(outcomes(size, size), 1)] for size in (20, 30, 10)]
    assert [added(header, rows) for rows in files * 2] == [20, 30, 10, 0, 0, 0]
    assert Counter(column("outcome")) == Counter(outcomes(20, 20) + outcomes(30, 30) + outcomes(10, 10))


def test_rows_that_differ_only_in_their_code_are_distinct(added):
    assert [added("id,outcome,prefix", [f"1,accepted,{code}"]) for code in ("foo", "bar", "foo")] == [1, 1, 0]


@pytest.mark.parametrize("header", ["line,timestamp,outcome", "id,timestamp,outcome", "id,note,outcome"])
def test_overlapping_exports_of_one_log_add_only_what_is_new(added, header):
    log = [f"{n},2025-01-01 10:{n // 7:02},{outcome}" for n, outcome in enumerate(outcomes(0, 200))]
    assert [added(header, log[a:b]) for a, b in ((0, 50), (0, 80), (140, 200), (60, 160), (0, 200))] == [
        50,
        30,
        60,
        60,
        0,
    ]


def test_an_outcome_that_was_logged_late_replaces_the_unknown_one(added):
    early, late = ["1,accepted", "2,"], ["1,accepted", "2,cancelled"]
    assert [added("id,outcome", rows) for rows in (early, late, early)] == [2, 0, 0]
    assert column("outcome") == ["accepted", "cancelled"]


def test_a_uuid_names_one_event_whatever_else_changed(added):
    name = uuid.UUID(int=7)
    assert [added("id,outcome", [f"{name},{outcome}"]) for outcome in ("ignored", "accepted", "ignored")] == [1, 0, 0]
    assert column("outcome") == ["accepted"]


def test_an_id_with_an_exact_time_names_one_event_whatever_else_changed(added):
    def export(day, third, end=""):
        return [f"{n},2025-01-0{day}T10:00:0{n}.25,{third if n == 3 else 'ignored'}{end}" for n in range(1, 6)]

    header = "id,timestamp,outcome"
    assert [added(header, export(1, third)) for third in ("partly_accepted", "accepted")] == [5, 0]
    assert [added(f"{header},language", export(day, "accepted", ",r")) for day in (1, 2, 2)] == [0, 5, 0]
    assert Counter(column("outcome")) == {"ignored": 8, "accepted": 2}


def test_rows_that_the_first_release_stored_are_not_doubled_and_those_it_dropped_come_back(added):
    rows = [f"2025-01-01 10:0{n // 3},{outcome}" for n, outcome in enumerate(outcomes(1, 6))]
    added("timestamp,outcome", rows[:1])
    session = column("session")[0]
    (path := consent.folder() / store.FILE).unlink()
    with duckdb.connect(path) as db:
        db.execute(store.sql("migrations/001_events"))
        db.execute("CREATE TABLE migrations (version INTEGER PRIMARY KEY); INSERT INTO migrations VALUES (1)")
        for ms, outcome in zip((1735725600000.0, 1735725660000.0), outcomes(1, 6)[::3], strict=True):
            db.execute(
                """INSERT INTO events (tool, user, session, seq, at_us, ended_us, kind, outcome)
                VALUES ('table', $1, $1, md5_number_lower($2) >> 1, $3, $3, 'suggest', $4)""",
                [session, str(ms), int(ms * 1000), outcome],
            )
    assert [added("timestamp,outcome", rows) for _ in range(2)] == [4, 0]
    assert Counter(column("outcome")) == Counter(outcomes(1, 6))


def test_names_that_the_first_release_garbled_do_not_double_their_rows(tmp_path):
    saved = "user,time_ms,outcome\nАлександр Петров,1,accepted\nАлександр Петров,2,ignored\n".encode("cp1251")
    (path := tmp_path / "log.csv").write_text(saved.decode("cp1252"), encoding="utf-8")
    import_files([path])
    with store.connect() as db:
        db.execute("UPDATE events SET table_log = NULL, table_place = NULL, table_content = NULL")
    garbled = column("user")
    path.write_bytes(saved)
    assert [import_files([path])["added"] for _ in range(2)] == [0, 0] and column("user") != garbled


def test_continue_lines_that_share_an_id_or_are_the_same_are_all_kept_once(tmp_path):
    nameless = continue_event(0, completionId=None, timestamp=None)
    log = lines(tmp_path / "a.jsonl", nameless, nameless, *(continue_event(n, completionId="c") for n in (1, 2, 2)))
    assert [import_files([log])["added"] for _ in range(2)] == [4, 0]
