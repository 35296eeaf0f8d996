import json
import os
import subprocess
import sys

import psutil
import pytest

from stenocode.cli.main import main
from stenocode.corpus.build import build
from stenocode.errors import StenoError
from stenocode.repos.sources import Crawl
from tests.corpus.fake_github import TOKEN
from tests.corpus.repos import code, commit, project, stored, write


def stored_parameters():
    from prefect import get_client

    with get_client(sync_client=True) as client:
        return repr([run.parameters for run in client.read_flow_runs()])


def test_the_command_with_a_token_in_its_url(github, tmp_path, corpus_home, on_prefect_server):
    github.add("acme/private", project("a"), private=True), github.add("acme/found", project("b"))
    local = write(tmp_path / "local", {"a.py": code(1), "b.py": code(1), "c.txt": ""})
    write(tmp_path, {"list.txt": f"# Ours\r\n\r\n{local}\r\n".encode("utf-8-sig")})
    url = f"{github.url}/acme/private.git"
    arguments = [url.replace("//", f"//me:{TOKEN}@"), "--list", tmp_path / "list.txt", "--github", "x", "--json"]
    done = subprocess.run([sys.executable, "-m", "stenocode", "corpus", *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    assert {r["source"]: r["files"] for r in result["repositories"]} == {url: 6, "github:acme/found": 6, str(local): 1}
    assert result["dropped"] == {"unsupported": 1, "duplicate": 1}
    assert any("stenocode corpus" in line for line in github.command_lines) and url in stored_parameters()
    assert TOKEN not in repr((done.stdout, done.stderr, github.command_lines, stored_parameters()))
    assert TOKEN.encode() not in stored(corpus_home)


def test_why_needs_no_flow(tmp_path, capsys):
    assert main(["corpus", "--why", "a.py"]) == 1
    assert "no corpus yet" in capsys.readouterr().err
    folder = write(tmp_path / "a", {"a.py": code(1), "out/b.py": code(2), ".gitignore": "\nout"})
    assert main(["corpus", str(folder), "--why", "a.py"]) == 0
    assert capsys.readouterr().out == f"{folder}/a.py: kept\n"
    assert main(["corpus", "--why", str(folder / "out" / "b.py")]) == 0
    assert "dropped as gitignore: matched by a .gitignore (.gitignore:2)" in capsys.readouterr().out
    assert main(["corpus", "--why", "never.py"]) == 1


def test_a_cluster_gives_the_same_corpus_also_when_a_worker_is_killed(github, tmp_path, monkeypatch, on_prefect_server):
    from distributed import LocalCluster

    from stenocode.flows.corpus import corpus

    for name in "abcd":
        github.add(f"acme/{name}", project(name) | {"common.py": code("common")})
    github.add("other/private", project("private"), private=True)
    local = commit(tmp_path / "local", project("local") | {"copy.py": code("a0") + "more = 1\n"})
    sources = [str(local), f"{github.url}/other/private.git".replace("//", f"//{TOKEN}@")]
    crawl = Crawl(owners=("acme",))
    with monkeypatch.context() as patch:
        patch.setenv("STENO_WORKERS", "1")
        expected = build(sources, crawl)
    assert expected.dropped == {"duplicate": 3, "near_duplicate": 1}

    def run_on(cluster, home):
        monkeypatch.setenv("STENO_HOME", str(tmp_path / home))
        snapshot = corpus(sources, crawl, cluster.scheduler_address)
        assert snapshot.scan().collect().equals(expected.scan().collect())
        assert (snapshot.digest, snapshot.repositories) == (expected.digest, expected.repositories)

    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster, cluster.get_client() as client:
        run_on(cluster, "whole")
        workers, killed = [psutil.Process(pid) for pid in client.run(os.getpid).values()], []

        def kill_the_worker_that_is_cloning(name):
            for worker in workers if name == "acme/b" and not killed else ():
                if any("acme/b.git" in " ".join(child.cmdline()) for child in worker.children()):
                    killed.append(worker.kill())

        github.before_transfer = kill_the_worker_that_is_cloning
        run_on(cluster, "killed")
    assert killed and TOKEN not in stored_parameters()


def test_a_list_of_sources_may_be_longer_than_prefect_stores(tmp_path, on_prefect_server):
    from stenocode.flows.corpus import corpus

    assert corpus([write(tmp_path / ("a" * 100), project("a"))] * 5000).files == 6


def test_a_cluster_that_is_not_there(tmp_path, closed_address, monkeypatch, on_prefect_server):
    from stenocode.flows.corpus import corpus

    monkeypatch.setattr("stenocode.tasks.corpus._CONNECT_SECONDS", 0.5)
    with pytest.raises(StenoError, match="No Dask worker answers"):
        corpus([str(tmp_path)], scheduler=f"tcp://{closed_address}")
