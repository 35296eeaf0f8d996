import json
import shutil
import subprocess
import sys

import duckdb
import pytest

from stenocode.cli.main import main
from stenocode.errors import StenoError
from stenocode.telemetry import consent, events, ingest, store
from stenocode.telemetry.importers.files import import_files
from tests.gates.world import stored, work

WRITER = """
import sys, time
from stenocode.telemetry import events
events._FILE_BYTES = 20_000
writer = events.Writer()
for seq in range(1, 1501):
    writer.write(events.Event("suggest", user="u", session=sys.argv[1], seq=seq, at_us=seq, ended_us=seq))
    time.sleep(0.0005)
"""
DYING_INGEST = """
import os, sys
from stenocode.telemetry import ingest, store
class Dying:
    def __init__(self, db): self.db, self.commits = db, 0
    def __getattr__(self, name): return getattr(self.db, name)
    def commit(self):
        self.commits += 1
        if self.commits == 2 and sys.argv[1] == "before": os._exit(9)
        self.db.commit()
        if self.commits == 2: os._exit(9)
ingest._BATCH_BYTES = 1
with store.connect() as db:
    ingest.ingest(Dying(db))
"""


def ingested():
    with store.connect() as db:
        return ingest.ingest(db)


def counts():
    return tuple(stored("SELECT count(*), count(DISTINCT (session, seq)) FROM events")[0].values())


@pytest.mark.parametrize("name", ["q?x", "p%20x #1 'it\"s' [a]*{b}é", "k=v"])
def test_a_home_with_an_odd_name_keeps_its_events(name, tmp_path, monkeypatch):
    monkeypatch.setenv("STENO_HOME", str(tmp_path / name))
    writer = events.Writer()
    for seq in (1, 2):
        writer.write(events.Event("suggest", user="u", session="s", seq=seq, at_us=seq, ended_us=seq))
        assert ingested().added == 1
    assert counts() == (2, 2) and [path.name for path in tmp_path.iterdir()] == [name]


def test_editors_writing_during_ingests_lose_and_double_nothing():
    editors = [subprocess.Popen([sys.executable, "-c", WRITER, name]) for name in "abc"]
    added = 0
    while any(editor.poll() is None for editor in editors):
        added += ingested().added
    assert added + ingested().added == 4500
    assert counts() == (4500, 4500)


@pytest.mark.parametrize("moment", ["before", "after"])
def test_a_kill_around_a_commit_loses_and_doubles_nothing(moment):
    for seed in range(3):
        work(seed, 20)
    assert subprocess.run([sys.executable, "-c", DYING_INGEST, moment]).returncode == 9
    assert counts() == (60, 60)


def test_a_torn_last_line_is_read_once_it_is_whole():
    work(0, 10)
    (path,) = events.folder().iterdir()
    whole = path.read_bytes()
    path.write_bytes(whole[:-40])
    tally = ingested()
    assert (tally.added, tally.rejected) == (9, {"not a complete event": 1})
    path.write_bytes(whole)
    assert vars(ingested()) == {"added": 1, "updated": 0, "duplicates": 9, "rejected": {}}
    assert vars(ingested()) == vars(store.Tally())


def test_bad_rows_are_counted_by_reason_and_newer_ones_wait_for_an_upgrade():
    work(0, 1)
    (path,) = events.folder().iterdir()
    good = json.loads(path.read_text())
    changes = [{"v": 2}, {"outcome": "adored"}, {"probability": 7}, {"at_us": "soon"}, {"session": None}, {}]
    path.write_text("\r\n".join(json.dumps(good | change) for change in changes), encoding="utf-8-sig")
    tally = ingested()
    assert tally.added == 1 and sorted(tally.rejected.values()) == [1] * 5
    assert "written by a newer Stenocode: upgrade to read it" in ingested().rejected


def test_a_team_pools_files_without_pooling_code(tmp_path, monkeypatch):
    pool = tmp_path / "pool [all]*"
    for number, name in enumerate(["ann", "bo"]):
        monkeypatch.setenv("STENO_HOME", str(tmp_path / name))
        consent.save(consent.Consent(context=True))
        work(number, 15)
        shutil.copytree(events.folder(), pool / f"user={name}")
    monkeypatch.setenv("STENO_HOME", str(tmp_path / "server"))
    assert import_files([pool])["added"] == 30
    shutil.copytree(pool, events.folder() / "copies")
    assert ingested().duplicates == 30
    assert len({row["user"] for row in stored()}) == 2
    assert {(row["context"], row["suggestion"]) for row in stored()} == {(None, None)}


def test_an_older_database_is_migrated_and_a_newer_one_refused():
    with duckdb.connect(consent.private_folder() / "events.duckdb") as db:
        db.execute(store.sql("migrations/001_events"))
        db.execute("CREATE TABLE migrations (version INTEGER PRIMARY KEY); INSERT INTO migrations VALUES (1)")
        db.execute(
            "INSERT INTO events (tool, user, session, seq, at_us, ended_us, kind, outcome) VALUES (1,1,1,1,1,1,1,1)"
        )
    work(0, 2)
    assert counts() == (3, 3)
    with store.connect() as db:
        db.execute("INSERT INTO migrations VALUES (999)")
    with pytest.raises(StenoError, match="newer Stenocode"):
        ingested()


def test_a_damaged_database_gives_a_clear_error(capsys):
    (consent.private_folder() / "events.duckdb").write_bytes(b"not a database" * 1000)
    assert main(["stats"]) == 1
    assert "rebuild it from the event files" in capsys.readouterr().err


def test_the_flow(prefect_server, capsys):
    work(0, 7)
    assert main(["telemetry", "ingest", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["added"] == 7
