"""What Prefect shows of a build, and what a build does after a failure."""

import logging
import threading

import pytest

from benchmarks.servers import until
from stenocode import StenoError, orchestration
from stenocode.bundles import local_models
from stenocode.corpus.build import build
from stenocode.errors import Unreachable
from stenocode.registry import versions
from stenocode.release import fine_tuning, personal
from stenocode.service import flow_runner
from stenocode.training.rankers import unseen_folds
from tests import projects
from tests.corpus.repos import commit, git, project, stored, texts
from tests.release.helpers import defining, known, shop

pytestmark = pytest.mark.usefixtures("on_prefect_server")


def failing(monkeypatch, module, name, *errors):
    """The function raises each error in turn, and then works. Returns its calls."""
    real, calls = getattr(module, name), []

    def call(*arguments, **options):
        calls.append(arguments)
        if len(calls) <= len(errors):
            raise errors[len(calls) - 1]
        return real(*arguments, **options)

    monkeypatch.setattr(module, name, call)
    return calls


def test_a_run_is_named_tagged_logged_and_made_of_linked_stages(base, steno, tmp_path):
    from prefect.settings import PREFECT_LOGGING_TO_API_ENABLED, temporary_settings

    head = git(folder := shop(tmp_path / "shop"), "rev-parse", "HEAD").strip()
    with temporary_settings({PREFECT_LOGGING_TO_API_ENABLED: True}):
        steno("personalize", folder)
    [run] = orchestration.post("flow_runs/filter", {"flow_runs": {"tags": {"all_": [f"repository:{folder}"]}}})
    assert run["name"].endswith(f"/shop@{head[:8]}") and f"commit:{head}" in run["tags"]

    def finished_tasks():
        rows = orchestration.post("task_runs/filter", {"flow_runs": {"id": {"any_": [run["id"]]}}})
        done = {row["id"]: row for row in rows if row["state_type"] == "COMPLETED"}
        names = {id: row["name"].rpartition("-")[0] for id, row in done.items()}
        return "prune" in names.values() and len(done) == len(rows) and (done, names)

    tasks, names = until(finished_tasks)
    edges = {
        (names.get(source["id"]), names[id])
        for id, row in tasks.items()
        for sources in row["task_inputs"].values()
        for source in sources
    }
    assert edges >= {
        ("build-corpus", "select-files"),
        *(("select-files", stage) for stage in ("count", "evaluate", "judge")),
        *((stage, "assemble") for stage in ("count", "evaluate")),
        *((stage, "register") for stage in ("assemble", "judge")),
    }

    def logged():
        rows = orchestration.post("logs/filter", {"logs": {"flow_run_id": {"any_": [run["id"]]}}})
        return {row["message"] for row in rows}

    assert until(lambda: {"Counting the repository", "Registering in MLflow"} <= logged())


def test_events_that_still_wait_are_sent_in_silence(caplog):
    from prefect.events import emit_event
    from prefect.events.worker import EventsWorker

    def flow():
        for _ in range(300):
            emit_event("steno.test", {"prefect.resource.id": "test"})
        EventsWorker.drain_all()

    logging.getLogger("EventsWorker").setLevel(logging.NOTSET)  # As in a new process.
    flow_runner.run(flow)
    assert "Still processing" not in caplog.text


def test_a_base_goes_on_from_the_stage_that_failed(steno, tmp_path, steno_home, monkeypatch):
    fits = failing(monkeypatch, unseen_folds, "make_scenes")
    failing(monkeypatch, versions, "register", StenoError("The registry is broken."))
    code = projects.write_made_up(tmp_path / "code", ["py"], 30)
    command = "train", code, "--backbone", "scratch-tiny", "--tokens", 2000, "--effort", 1
    assert "broken" in steno(*command, status=1)
    assert steno(*command)["version"] == 1 and len(fits) == 1
    assert not list((steno_home / "work").glob("*.stages"))


def test_removing_a_repository_deletes_it_from_a_base_that_failed(
    steno, tiny_weights, tmp_path, steno_home, monkeypatch
):
    failing(monkeypatch, unseen_folds, "make_scenes", StenoError("The disk is full."))
    steno("train", folder := shop(tmp_path / "shop", "zoo_private"), "--backbone", tiny_weights, status=1)
    assert b"zoo_private" in stored(steno_home / "work")
    steno("models", "remove", folder)
    assert b"zoo_private" not in stored(steno_home)


def test_new_code_deletes_what_a_killed_fine_tuning_has_left(base, steno, tmp_path, steno_home):
    folder = shop(tmp_path / "shop", "zoo_deleted")
    personal.select(fine_tuning.build_for(local_models.name_for(folder)), build([folder]))
    steno("personalize", commit(folder, {"zoo_deleted.py": None}))
    assert b"zoo_deleted" not in stored(steno_home / "work")


def test_new_code_after_a_failure_is_counted_anew(base, steno, tmp_path, steno_home, monkeypatch):
    counts = failing(monkeypatch, personal, "_own_counts")
    failing(monkeypatch, versions, "register", *[StenoError("The registry is broken.")] * 2)
    folder = shop(tmp_path / "shop", "zoo_first")
    for _ in range(2):
        steno("personalize", folder, status=1)
    assert len(counts) == 1
    steno("personalize", commit(folder, defining("zoo_second") | {"zoo_first.py": None}))
    assert known(folder) == {"zoo_second"} and b"zoo_first" not in stored(steno_home / "work")


def test_a_registry_that_is_away_for_a_moment_costs_no_run_and_no_second_version(base, steno, tmp_path, monkeypatch):
    promotions = failing(monkeypatch, versions, "promote", Unreachable("No answer."))
    result = steno("personalize", shop(tmp_path / "shop"))
    assert (result["status"], result["version"], len(promotions)) == ("promoted", 1, 2)


def test_a_git_server_that_fails_once_loses_no_repository(github):
    for name in "ab":
        github.add(f"acme/{name}", project(name))
    github.outages["acme/a"] = 1
    assert len(build([f"{github.url}/acme/{name}.git" for name in "ab"]).repositories) == 2


def test_a_crawl_does_not_hold_up_a_push_nor_bring_back_what_it_deleted(github, steno_home):
    pushed = github.add("acme/pushed", project("pushed") | defining("zoo_deleted"))
    github.add("acme/slow", project("slow"))
    urls = [f"{github.url}/acme/{name}.git" for name in ("pushed", "slow")]
    build(urls[:1])
    waiting, go_on, crawled = threading.Event(), threading.Event(), []
    github.before_transfer = lambda name: name == "acme/slow" and (waiting.set(), go_on.wait(600))
    crawl = threading.Thread(target=lambda: crawled.append(build(urls)))
    crawl.start()
    try:
        assert waiting.wait(300)
        commit(pushed, {"zoo_deleted.py": None} | defining("zoo_new"))
        assert "zoo_new.py" in texts(build(urls[:1])) and crawl.is_alive()
    finally:
        go_on.set()
        crawl.join()
    assert len(texts(crawled[0])) == 13
    kept = stored(steno_home / "corpus/repositories")
    assert b"zoo_new" in kept and b"zoo_deleted" not in kept
