import json

import polars as pl
import pytest

from stenocode.errors import StenoError
from stenocode.telemetry import consent
from stenocode.telemetry.importers.files import import_files
from tests.gates.world import stored

NOON_MS = 1_735_732_800_000  # 2025-01-01 12:00 UTC


def lines(path, *records, tail=""):
    path.write_text("".join(json.dumps(record) + "\n" for record in records) + tail)
    return path


def column(name):
    return [row[name] for row in stored()]


def everything_stored():
    return repr(stored()) + (consent.folder() / "events.duckdb").read_bytes().decode("latin-1")


def continue_event(number, **changes):
    return {
        "eventName": "autocomplete",
        "userId": "sk-hunter2",
        "uniqueId": "anns-laptop",
        "completionId": f"c{number}",
        "timestamp": NOON_MS + number * 60_000,
        "filepath": "file:///home/ann/payroll.py",
        "prefix": "def wages():\n    return zebra.\ud83d",
        "suffix": "\n",
        "completion": "okapi()",
        "accepted": True,
        "time": 310,
        "cacheHit": False,
    } | changes


def test_continue_in_each_of_its_spellings(tmp_path):
    no_code = {"prefix": None, "suffix": None, "completion": None, "filepath": "C:\\src\\App.TSX"}
    log = lines(
        tmp_path / "autocomplete.jsonl",
        continue_event(0, timestamp=None, accepted=None),
        continue_event(1),
        continue_event(2, timestamp="2025-01-01T12:02:00.000Z", accepted=False, **no_code),
        {"name": "autocomplete", "data": continue_event(3, numLines=1)},
        continue_event(4, timestamp="yesterday"),
        {"eventName": "chatFeedback"},
        tail='{"eventName": "autoc',
    )
    result = import_files([log])
    assert result["added"] == 4
    assert result["rejected"] == {"no valid time": 1, "not an autocomplete event": 1, "not a complete JSON object": 1}
    assert column("outcome") == ["unknown", "accepted", "ignored", "accepted"]
    assert column("language") == ["python", "python", "typescriptreact", "python"]
    assert column("inserted_chars") == [0, 7, 0, 7]
    assert column("at_us")[2] == (NOON_MS + 120_000) * 1000
    assert not any(word in everything_stored() for word in ("hunter2", "anns-laptop", "payroll", "zebra", "okapi"))
    assert import_files([log])["added"] == 0


def test_the_opt_in_keeps_code_and_never_the_token(tmp_path):
    consent.save(consent.Consent(context=True))
    import_files([lines(tmp_path / "autocomplete.jsonl", continue_event(1))])
    assert column("suggestion") == ["okapi()"] and "zebra" in column("context")[0]
    assert "hunter2" not in everything_stored()


def tabby(second, kind, name, **body):
    if kind == "completion":
        segments = {"prefix": "x = zebra(", "suffix": ")", "clipboard": "hunter2", "git_url": "https://a:hunter2@h/r"}
        body |= {"language": "python", "segments": segments, "choices": [{"index": 0, "text": "one, two\nthree"}]}
    else:
        body["choice_index"] = 0
    return {"user": "ann@example.com", "ts": NOON_MS + second * 1000, "event": {kind: {"completion_id": name, **body}}}


def test_tabby_joins_views_across_days_and_a_later_import_settles_outcomes(tmp_path):
    (logs := tmp_path / "events").mkdir()
    first = lines(
        logs / "2025-01-01.json",
        *(tabby(second, "completion", name) for second, name in enumerate(["never shown", "twice", "part", "late"])),
        tabby(5, "view", "twice", view_id="1"),
        tabby(6, "dismiss", "twice", view_id="1"),
        tabby(7, "view", "part"),
        tabby(8, "select", "part")
        | {"event": {"select": {"completion_id": "part", "choice_index": 0, "kind": "line"}}},
        {"user": None, "ts": NOON_MS, "event": {"chat_completion": {}}},
    )
    assert import_files([first])["rejected"] == {"not about a code completion": 1}
    assert column("outcome") == ["unknown", "ignored", "partly_accepted", "unknown"]
    second = lines(
        logs / "2025-01-02.json",
        *(tabby(90_000, kind, "late") for kind in ("view", "select")),
        *(tabby(90_001, kind, "twice", view_id="2") for kind in ("select", "view")),
    )
    assert import_files([second])["rejected"] == {"its completion is in a file that was not imported with it": 2}
    result = import_files([logs])
    assert (result["added"], result["updated"], result["duplicates"]) == (1, 1, 3)
    assert column("outcome") == ["unknown", "ignored", "partly_accepted", "accepted", "accepted"]
    assert column("inserted_chars") == [0, 0, 8, 14, 14]
    assert not any(word in everything_stored() for word in ("hunter2", "ann@", "zebra"))
    assert import_files([logs])["duplicates"] == 5


CLEAN = (
    "user_id,timestamp,accepted,confidence,cursor_offset,prefix,leak_shown_ms\n"
    'ann,2025-01-01T12:00:00Z,true,0.5,1200,"café = f(a,\n b",77\n'
    "bo,2025-01-01T12:00:01Z,false,0.25,7,x,78\n"
)
SPELLINGS = {
    "windows": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "title and empty rows": ("Completions, January\n\n" + CLEAN + ",,,,,,\n\n").encode(),
    "spreadsheet": (
        "sep=;\nUser ID; Timestamp ;ACCEPTED;Confidence;Cursor offset;Prefix\n"
        'Ann ;2025/01/01 13:00+01:00;YES;0,5;1.200;"café = f(a,\n b"\n'
        f"bo;{NOON_MS // 1000 + 1};0;25%;7,0;x\n"
    ).encode(),
}


@pytest.mark.parametrize("spelling", [*SPELLINGS, "parquet"])
def test_a_table_however_it_was_saved(spelling, tmp_path):
    (clean := tmp_path / "clean.csv").write_text(CLEAN, encoding="utf-8")
    other = tmp_path / "other"
    if spelling == "parquet":
        pl.read_csv(clean, try_parse_dates=True).write_parquet(other)
    else:
        other.write_bytes(SPELLINGS[spelling])
    assert import_files([other])["added"] == 2
    names = ("at_us", "outcome", "probability", "caret_offset", "line_above", "line_chars")
    assert [[row[name] for name in names] for row in stored()] == [
        [NOON_MS * 1000, "accepted", 0.5, 1200, "comma", 1],
        [NOON_MS * 1000 + 1_000_000, "ignored", 0.25, 7, "nothing", 1],
    ]
    assert import_files([clean])["duplicates"] == 2


@pytest.mark.parametrize(
    "time", ["45658.5", "01.01.2025 12:00", "1 January 2025 12:00:00", '"Jan 1, 2025 12:00"', NOON_MS]
)
def test_times_that_can_mean_only_one_thing(time, tmp_path):
    (tmp_path / "t.csv").write_text(f"time,accepted\n{time},1\n")
    import_files([tmp_path / "t.csv"])
    assert column("at_us") == [NOON_MS * 1000]


@pytest.mark.parametrize("row", ["1;1,234;-0.5", "1;1.234;\u22120,5", "1;1 234,0;-0,5"])
def test_thousands_and_minus_signs(row, tmp_path):
    (tmp_path / "t.csv").write_text(f"accepted;latency_ms;mean_logprob\n{row}\n", encoding="utf-8")
    import_files([tmp_path / "t.csv"])
    assert (column("latency_ms"), column("mean_logprob")) == ([1234], [-0.5])


def test_a_tables_bad_rows_are_counted_with_their_reason(tmp_path):
    (table := tmp_path / "t.csv").write_text(
        "user,time,outcome,probability\n"
        "a,2025-01-01 10:00,rejected,NA\na,01/02/2025 10:00,accepted,0.1\na,2025-01-01 10:01,maybe,0.1\n"
        "a,2025-01-01 10:02,accepted,high\na,2025-01-01 10:03,accepted,1.5\na,,accepted,0.1\na,2025-01-01 10:04\n"
    )
    result = import_files([table])
    assert result["added"] == 1
    assert result["rejected"] == {
        "timestamp is not a time such as 2025-03-31 14:05:09": 1,
        "outcome is not a known outcome, or true or false": 1,
        "probability is not a number": 1,
        "probability outside 0 to 1": 1,
        "no valid time": 1,
        "wrong number of cells": 1,
    }


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", b"a,b\n1,2\n", "'outcome' or 'accepted' column"),
        ("t.parquet", b"PAR1 cut short", "Cannot read"),
        ("t.jsonl", b'{"level": "info"}\n', "holds no events"),
        ("t.csv", b"", "holds no events"),
        ("t.bin", bytes(range(256)) * 9, "not a Stenocode"),
    ],
)
def test_files_of_other_kinds_are_refused(name, content, message, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(StenoError, match=message):
        import_files([tmp_path / name])
