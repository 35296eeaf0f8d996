import dataclasses
import os
import shutil
import threading

import duckdb
import pytest

from stenocode import settings
from stenocode.cli.main import main
from stenocode.telemetry import consent, deletion, events, retention, store
from stenocode.telemetry.importers.files import import_files
from stenocode.telemetry.stats import stats
from tests.corpus.repos import write
from tests.gates.world import stored, work


def file_bytes():
    return sum(about.st_size for about in events.files().values())


def test_totals_outlive_their_events_and_copies_of_those_are_not_counted_again(tmp_path, monkeypatch):
    consent.save(consent.Consent(context=True))
    for seed in range(6):
        work(seed * 5, 40, user=("ann", "me")[seed % 2])
        work(seed * 5, 20, simulated_user="robot")
    repair = events.Event(
        "expand", user="me", session="s", seq=1, at_us=1, ended_us=1, outcome="repaired", repaired=["f -> for"]
    )
    events.Writer().write(repair)
    (tmp_path / "t.csv").write_text("time_ms,outcome\n0,accepted\n")
    import_files([tmp_path / "t.csv"])
    copies = shutil.copytree(events.folder(), tmp_path / "copies")
    before = stats(), stats(everyone=True), stats(days=1e9)
    monkeypatch.setattr(retention, "MOST_WITH_CODE", 20)
    monkeypatch.setattr(events, "MOST_BYTES", 50_000)
    for most in (200, 60):
        monkeypatch.setattr(retention, "MOST_EVENTS", most)
        assert (stats(), stats(everyone=True), stats(days=1e9)) == before
        assert import_files([copies])["added"] == 0
    assert before[0]["most_repaired"] and 0 < file_bytes() <= 50_000
    kept = stored("SELECT count(*) AS events, count(context) AS code FROM events GROUP BY tool, simulated ORDER BY ALL")
    assert [row["events"] for row in kept] == [1, 45, 45] and 0 < sum(row["code"] for row in kept) <= 20


def test_an_editor_alone_keeps_the_files_within_their_bound():
    event = events.Event("typing", user=consent.user_id(), session="old", seq=1, at_us=1, ended_us=1, typed_chars=7)
    write(events.folder(), {"notes.jsonl": "{}\n"})
    os.utime(events.folder() / "notes.jsonl", (0, 0))
    padded = events.folder() / "copy0.jsonl"
    padded.write_bytes(events.encode(event) + (b" " * 2**20 + b"\n") * 16)
    for number in range(1, 17):
        os.link(padded, events.folder() / f"copy{number}.jsonl")
    assert file_bytes() > events.MOST_BYTES
    events.Writer().write(dataclasses.replace(event, session="new"))
    for thread in threading.enumerate():
        if thread.name == "telemetry-room":
            thread.join()
    assert file_bytes() < 0.8 * events.MOST_BYTES and (events.folder() / "notes.jsonl").exists()
    assert stats()["typed_chars"] == 14


def test_files_that_wait_for_an_upgrade_are_not_deleted_to_make_room(monkeypatch):
    write(events.folder(), {"newer.jsonl": '{"v":99,"kind":"typing","session":"s"}\n'})
    monkeypatch.setattr(events, "MOST_BYTES", 1)
    assert stored() == [] and file_bytes()


def test_a_delete_takes_only_what_we_wrote():
    names = ["__init__.py", "sinks/otel.py", "events/schema.py", "events/sample.jsonl", "metrics.duckdb"]
    own = {f"telemetry/{name}": '{"v": 1}\n' for name in names} | {"reports/gates-review.md": "Mine"}
    home = write(settings.home(), own | {"reports/gates-fit.html": "", "reports/gates-fit.json": ""})
    work(0, 5)
    shutil.copy(next(iter(events.files())), write(events.folder() / "team" / "ann", {}) / "monday.jsonl")
    assert len(stored()) == 5 and main(["telemetry", "delete"]) == 0
    left = {path.relative_to(home).as_posix() for path in home.rglob("*") if path.is_file() and path.suffix != ".lock"}
    assert left == set(own) and not (events.folder() / "team").exists()


@pytest.mark.parametrize("command", [["stats"], ["telemetry", "on"]])
def test_a_projects_files_that_have_our_names_are_left_alone(command, capsys):
    write(consent.folder(), {"user": "#!/bin/sh\nwhoami\n", "settings.json": '{"endpoint": "collector"}'})
    with duckdb.connect(consent.folder() / store.FILE) as db:
        db.execute("CREATE TABLE events AS SELECT 1 AS clicks")
    before = {path: path.read_bytes() for path in consent.folder().iterdir()}
    assert main(command) == 1 and "set STENO_HOME to another folder" in capsys.readouterr().err
    assert deletion.delete() == 0
    assert {path: path.read_bytes() for path in consent.folder().iterdir()} == before
