"""The commands in an awkward place: a project as the home, with an odd name, behind a proxy."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import PureWindowsPath

import pytest

from stenocode import processes
from stenocode.repos import identity
from stenocode.service import prefect_history
from tests import homes, projects

NAME = "p%20x q?x#y 'it\"s' [a]*{b}&é=ж;"
# The first is a closed port. httpx knows neither the second's kind nor the third's spelling.
PROXIES = {"ALL_PROXY": "socks5://127.0.0.1:9", "http_proxy": "socks://127.0.0.1:9", "no_proxy": "[::1],fd00::/8"}


def test_every_command_runs_and_stays_in_the_home(tiny_weights, tmp_path):
    home, code = tmp_path / "place" / NAME, projects.write_made_up(tmp_path / NAME, ["py"], 6, seed=1)
    unchanged = homes.write_project(home)
    environment = {k: v for k, v in os.environ.items() if not k.startswith("PREFECT_") and "proxy" not in k.lower()}
    environment |= PROXIES | {"STENO_HOME": str(home)}

    def steno(*arguments):
        command = [sys.executable, "-m", "stenocode", *map(str, arguments), "--json"]
        done = subprocess.run(command, capture_output=True, text=True, cwd=home.parent, env=environment, umask=0o022)
        assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
        return json.loads(done.stdout)

    def history_rows():
        with closing(sqlite3.connect(home / "prefect/prefect.db")) as database:
            tables = ("flow_run", "flow_run_state", "artifact")
            return [{row[0] for row in database.execute(f"SELECT id FROM {table}")} for table in tables]

    assert steno("train", code, "--backbone", tiny_weights, "--effort", 1)["version"] == 1
    old = history_rows()
    with closing(sqlite3.connect(home / "prefect/prefect.db")) as database, database:
        for table in ("flow_run", "artifact"):
            database.execute(f"UPDATE {table} SET updated = datetime('now', '-{prefect_history.KEPT_DAYS + 1} days')")
    name = steno("personalize", code)["name"]
    assert all(before and now and not before & now for before, now in zip(old, history_rows(), strict=True))

    shutil.rmtree(home / "models" / name)
    assert steno("models", "pull", name) and steno("complete", "x = ", "--repo", code)
    assert homes.readable_by_others(home) == set(homes.OWN_FILES)
    assert steno("models", "remove", code)["versions"] == [1]
    assert os.listdir(home.parent) == [NAME]
    unchanged()


def test_a_file_url_is_read_as_the_system_reads_it(monkeypatch):
    class OnWindows(PureWindowsPath):
        def resolve(self):
            return self

    monkeypatch.setattr("urllib.request.url2pathname", pytest.importorskip("nturl2path").url2pathname)
    monkeypatch.setattr(identity, "Path", OnWindows)
    assert identity.normalize("file:///C:/my%20code/shop") == r"C:\my code\shop"


def test_a_large_log_starts_again(tmp_path, monkeypatch):
    monkeypatch.setattr(prefect_history, "LOG_BYTES", 5)
    with open(tmp_path / "log", "wb", buffering=0) as log:
        for text in (b"abc", b"def", b"gh"):
            log.write(text)
            prefect_history.empty_if_large(log.fileno())
    assert (tmp_path / "log").read_bytes() == b"gh"


def test_a_child_ends_with_its_parent_and_its_own_children_do_not_get_the_pipe(tmp_path):
    (tmp_path / "child.py").write_text(
        "import subprocess, sys, threading\n"
        "from stenocode import processes as children\n"
        "children.end_with_parent()\n"
        "subprocess.run([sys.executable, '-c', 'import os, stat; print(stat.S_ISFIFO(os.fstat(0).st_mode))'])\n"
        "threading.Event().wait()\n"
    )
    path = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
    child = processes.start(["child"], tmp_path, {"PYTHONPATH": path}, subprocess.PIPE)
    answer = child.stdout.readline()
    processes.stop(child)
    assert (answer, child.returncode) == (b"False\n", -15)
