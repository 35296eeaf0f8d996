"""Runs that share a store, and which faults get a second try."""

import psutil

from stenocode.corpus import store
from stenocode.corpus.build import build
from stenocode.repos.git import may_pass
from tests.corpus.repos import commit, project, stored, texts

DELETED, NEW = ({f"{name}.py": f"def {name}(animal):\n    return animal.name\n"} for name in ("zoo_deleted", "zoo_new"))


def test_a_crawl_that_reads_after_a_push_keeps_the_newer_version(github, corpus_home, monkeypatch):
    monkeypatch.setenv("STENO_WORKERS", "1")
    github.add("acme/first", project("first"))
    pushed = github.add("acme/pushed", project("pushed") | DELETED)
    urls = [f"{github.url}/acme/{name}.git" for name in ("first", "pushed")]

    def push_twice(name):
        github.before_transfer = lambda name: None
        build(urls[1:])
        commit(pushed, {"zoo_deleted.py": None} | NEW)

    github.before_transfer = push_twice
    assert "zoo_new.py" in texts(build(urls))
    kept = stored(corpus_home / "corpus/repositories")
    assert b"zoo_new" in kept and b"zoo_deleted" not in kept


def test_a_run_keeps_its_clone_when_the_clock_is_set(github, corpus_home, monkeypatch):
    github.add("acme/a", project("a"))
    clone, started = corpus_home / "corpus/clones/tmp00000000", psutil.Process().create_time()
    with store.running("0" * 16, []):
        clone.mkdir(parents=True)
        monkeypatch.setattr(psutil.Process, "create_time", lambda _: started + 1)  # As Linux then reports it.
        build([f"{github.url}/acme/a.git"])
        assert clone.exists()
    assert not clone.exists()


def test_a_name_does_not_make_a_complaint_one_of_the_network():
    assert not may_pass("repository 'https://example.com/acme/kafka-connect.git/' not found")
    assert may_pass("unable to access 'https://example.com/acme/a.git/': Failed to connect to example.com")
