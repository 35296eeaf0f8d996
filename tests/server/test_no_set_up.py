"""A project that is opened with an empty home."""

import subprocess
import sys
import time

import pytest

import stenocode
from stenocode.bundles import local_layer, local_models, naming
from stenocode.release import starter, working_tree
from stenocode.server.client import Editor
from tests.corpus.repos import commit, git
from tests.server.samples import PYTHON


@pytest.fixture(autouse=True)
def no_download(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def counted(tree):
    from stenocode.engine.model import load_knowledge

    return set(load_knowledge(local_layer.find(tree))["python"].tables["repository"].vocabulary)


def test_the_project_is_learned_and_follows_its_branch(project, trained_home):
    commit(
        project, {"zoo.py": "quokka_count = 1\n", "private.py": "numbat_count = 1\n", ".stenoignore": "private.py\n"}
    )
    with Editor(project) as editor:
        tab = editor.open(project / "a.py", "x = quok")
        until(lambda: "quokka_count" in tab.complete())
        until(lambda: tab.complete() and tab.status["message"])
        assert tab.status["model"] == "counts only" and "HF_HUB_OFFLINE" in tab.status["message"]
        assert "numbat_count" not in editor.open(project / "b.py", "x = numb").complete()

        git(project, "checkout", "-q", "-b", "other")
        commit(project, {"zoo.py": "quokka_weight = 1\n"})
        until(lambda: [word for word in tab.complete() if "_" in word] == ["quokka_weight"])
        tab.edit(0, len(tab.text), "total=quokw+1")
        assert tab.expand() == "total = quokka_weight + 1"

        local_models.publish(naming.BASE, 1, trained_home / "models/steno-base/1")
        tab.type("x = quok")
        assert "quokka_weight" in tab.complete()
        assert (tab.status["model"], tab.status["message"], editor.messages) == ("steno-base/1", None, [])


def test_a_folder_outside_git_is_learned_if_the_editor_was_opened_on_it(tmp_path):
    for name in ("opened", "elsewhere"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "zoo.py").write_text(f"quokka_{name} = 1\n")
    with Editor(tmp_path / "opened") as editor:
        editor.open(tmp_path / "elsewhere" / "a.py", "x = quok").complete()
        tab = editor.open(tmp_path / "opened" / "a.py", "x = quok")
        until(lambda: "quokka_opened" in tab.complete())
    assert local_layer.find(tmp_path / "elsewhere") is None


def test_changed_files_are_added_first_and_an_unchanged_tree_is_not_read(project):
    (project / "a.py").write_text("quokka = 1\n")
    working_tree.learn(project, lambda _: None)
    (project / "a.py").write_text("wombat = 1\n")
    seen = []
    working_tree.learn(project, lambda _: seen.append(counted(project) & {"quokka", "wombat"}))
    assert seen == [{"quokka"}, {"quokka", "wombat"}] and "quokka" not in counted(project)
    working_tree.learn(project, seen.append)
    assert len(seen) == 2
    (local_layer.find(project) / "layer.json").write_text("{")
    working_tree.learn(project, lambda _: None)
    assert "wombat" in counted(project)


def test_the_starter_serves_until_there_is_a_base(tiny_weights, trained_home, tmp_path, monkeypatch):
    (tmp_path / "lib" / "test").mkdir(parents=True)
    (tmp_path / "lib" / "ledger.py").write_text(PYTHON)
    (tmp_path / "lib" / "test" / "test_zoo.py").write_text("quokka = 1\n")
    monkeypatch.setattr(starter.sysconfig, "get_paths", lambda: {"stdlib": tmp_path / "lib"})
    starter.build(lambda _: None, str(tiny_weights))
    engine = stenocode.load()
    words = engine.knowledge("python").tables["corpus"].vocabulary
    assert engine.version == "starter" and engine.model.backbone and "ledger_total" in words and "quokka" not in words
    local_models.publish(naming.BASE, 1, trained_home / "models/steno-base/1")
    assert local_models.current(naming.STARTER) is None


def test_the_background_jobs_need_neither_prefect_nor_mlflow():
    modules = "stenocode.release.starter, stenocode.release.working_tree"
    code = f"import sys, {modules}; print({{'torch', 'prefect', 'mlflow'}} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
