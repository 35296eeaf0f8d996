"""`steno serve`, the git hook and the embedded server, as real processes."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import psutil
import pytest
import requests

from benchmarks import servers
from benchmarks.servers import STENO, until
from stenocode import storage
from stenocode.bundles import local_models
from stenocode.server.client import Editor


@pytest.fixture(autouse=True)
def no_server(monkeypatch):
    for name in ("PREFECT_API_URL", "PREFECT_HOME"):
        monkeypatch.delenv(name, raising=False)


def test_a_burst_of_pushes_is_one_run_and_the_editor_learns_its_name(model_home, tmp_path):
    for folder in (shop := tmp_path / "shop", local := tmp_path / "local"):
        folder.mkdir()
        servers.commit(folder, "first_commit")
    name, sources = local_models.name_for(shop), [shop.as_uri(), str(tmp_path / "missing")]
    with servers.serving(tmp_path, sources, quiet_seconds=2) as port, Editor(shop) as editor:
        served = storage.read_json(model_home / "serve/prefect.json")

        def ask(path, body=None, **options):
            options = {"auth": tuple(served["login"].split(":"))} | options
            return requests.post(f"{served['url']}/{path}", json=body or {}, timeout=200, **options)

        def ended():
            ended = {"flow_runs": {"state": {"type": {"any_": ["COMPLETED", "FAILED", "CRASHED"]}}}}
            return [run["state_type"] for run in ask("flow_runs/filter", ended).json() if run["deployment_id"]]

        assert ask("flows/filter", auth=None).status_code == 401
        assert ask("flows/filter", headers={"Origin": "https://example.com"}).status_code == 403
        assert until(ended, every=1) == ["FAILED"] and local_models.current(name).name == "1"
        assert "feed_the_okapi" not in editor.open(shop / "a.py", "x = feed_").complete()

        for word in ("feed_the_yak", "feed_the_gnu", "feed_the_okapi"):
            servers.commit(shop, word)
        assert [servers.deliver(port, servers.push_payload(shop.as_uri())).status_code for _ in range(3)] == [202] * 3
        until(lambda: "COMPLETED" in ended(), every=1)
        assert "feed_the_okapi" in editor.open(shop / "b.py", "x = feed_").complete()
        assert local_models.current(name).name == "2"
        assert sum(bool(run["deployment_id"]) for run in ask("flow_runs/filter").json()) == 2
        assert any("version 2" in (a["data"] or "") and "[Report]" in a["data"] for a in ask("artifacts/filter").json())

        subprocess.run([*STENO, "hook", "install", local], check=True)
        for word in ("count_the_newts", "count_the_toads"):
            servers.commit(local, word)
        until(lambda: local_models.current(local_models.name_for(local)))
        tab = editor.open(local / "a.py", "x = count_the_t")
        assert until(lambda: "count_the_toads" in tab.complete())  # A slow second commit gets a run of its own.
        with storage.locked(f"hook-{local_models.name_for(local)}"):
            doctor = subprocess.run([*STENO, "doctor", "--json"], capture_output=True, cwd=local)
        [problem] = [row["message"] for row in json.loads(doctor.stdout) if row["level"] == "problem"]
        assert "catch-up" in problem and "missing does not exist" in problem


def test_a_killed_command_leaves_no_server_and_the_next_two_both_finish(steno_home, tmp_path):
    servers.commit(tmp_path, "first_commit")
    command = [*STENO, "corpus", tmp_path]
    with subprocess.Popen(command) as first:
        until((steno_home / "prefect/prefect.db").exists, every=0.05)  # In the middle of the first migration.
        [server] = psutil.Process(first.pid).children()
        first.kill()
    until(lambda: not server.is_running() or server.status() == psutil.STATUS_ZOMBIE, 60)
    both = [subprocess.Popen(command, stderr=subprocess.PIPE, text=True) for _ in range(2)]
    errors = "".join(each.communicate()[1] for each in both)
    assert [each.returncode for each in both] == [0, 0] and "Traceback" not in errors, errors
    with closing(sqlite3.connect(steno_home / "prefect/prefect.db")) as database:
        assert database.execute("SELECT state_type FROM task_run").fetchall() == [("COMPLETED",)] * 2


def test_a_few_kills_do_no_harm(model_home):
    command = [sys.executable, "-m", "benchmarks.faults", "--only", "kills", "--flows", "personalize", "--kills", "2"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=os.path.dirname(servers.__file__) + "/..")
    assert done.returncode == 0 and "2 kills" in done.stdout, done.stderr
