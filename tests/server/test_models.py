import socket
import subprocess
import sys
import time

from stenocode.bundles import local_models, naming
from stenocode.server.client import Editor
from stenocode.server.models import _locate
from tests.server.samples import PYTHON
from tests.server.scripted import COMMAND


def test_subfolders_and_worktrees_have_the_checkouts_model(project, tmp_path):
    git = ["git", "-C", project, "-c", "user.name=a", "-c", "user.email=a@example.com"]
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "Start"], check=True)
    subprocess.run([*git, "worktree", "add", "-q", tmp_path / "tree"], check=True)
    for path in (project / "a" / "new" / "b.py", tmp_path / "tree" / "b.py", None):
        assert _locate(path, [path.parent if path else project]).names == (
            local_models.name_for(project),
            naming.BASE,
            naming.STARTER,
        )
    assert local_models.name_for(tmp_path / "plain") in _locate(tmp_path / "plain" / "sub" / "b.py", []).names


def test_a_new_champion_is_taken_up_and_a_damaged_one_is_not(model_home, project, tmp_path):
    with Editor(project, command=COMMAND) as editor:
        editor.open(project / "names.py", PYTHON)
        tab = editor.open(project / "sub" / "a.py", "ledger_")
        assert "ledger_total" in tab.complete() and tab.status["model"].startswith(naming.BASE)
        name = local_models.name_for(project)
        local_models.publish(name, 7, local_models.find())
        assert "ledger_total" in tab.complete() and tab.status["model"].endswith("/7")
        (tmp_path / "empty").mkdir()
        local_models.publish(name, 8, tmp_path / "empty")
        assert "ledger_total" in tab.complete() and tab.status["model"].endswith("/7")
        assert len(editor.messages) == 1 and "could not load" in editor.messages[0]
        local_models.publish(name, 8, local_models.find())
        assert tab.complete() and tab.status["model"].endswith("/8")


def test_names_come_from_open_edited_and_saved_files(editor, root):
    def offered(prefix):
        return editor.open(root / "asks.py", f"x = {prefix}").complete()

    other = editor.open(root / "other.py", "quokka_count = 1\n")
    assert "quokka_count" in offered("quok")
    other.type("quokka_weight = 2\n")
    assert "quokka_weight" in offered("quok")
    other.close()
    assert "quokka_count" not in offered("quok")
    saved = editor.open(root / "saved.py", "wombat_count = 1\n")
    saved.save()
    saved.close()
    assert "wombat_count" in offered("womb")
    editor.open(root / "saved.py", "")
    assert "wombat_count" not in offered("womb")


def test_ignored_files_are_never_learned_from(editor, root):
    (root / ".gitignore").write_text("private/\n")
    (root / ".stenoignore").write_text("local.py\n")
    for name in ("private/a.py", "local.py"):
        tab = editor.open(root / name, "numbat_count = 1\nx = numb")
        tab.save()
        assert "numbat_count" in tab.complete()
    assert "numbat_count" not in editor.open(root / "asks.py", "x = numb").complete()


def test_secrets_in_open_files_never_reach_the_engine(editor, root):
    """The scripted engine offers every word that it has been shown."""
    text = f'connect(password="hunter2xyz", key={"AKIA" + "Q7ZP3M9XK2LW8RT5"})'
    editor.open(root / "other.py", text)
    tab = editor.open(root / "a.py", text + "\n")
    tab.type(f"{text}\n{text}; ")
    assert set(tab.complete()) == {"connect", "password", "key"}


def test_a_teams_champion_is_pulled_in_the_background(model_home, project, tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path / 'team.db'}")
    name = local_models.name_for(project)
    code = "from stenocode.bundles.local_models import find; from stenocode.registry import versions as v; "
    code += f"v.promote({name!r}, v.register({name!r}, find()))"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=tmp_path)
    with Editor(project, env={"STENO_HOME": str(tmp_path / "laptop")}, command=COMMAND) as editor:
        tab, deadline = editor.open(project / "a.py", PYTHON + "amo"), time.monotonic() + 180
        while tab.complete() and tab.status["model"] == "counts only" and time.monotonic() < deadline:
            time.sleep(0.2)
        assert "amount" in tab.complete() and tab.status["model"] == "steno-base/1"


def test_a_registry_that_never_answers_changes_nothing(model_home, project):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        env = {"MLFLOW_TRACKING_URI": f"http://127.0.0.1:{silent.getsockname()[1]}"}
        with Editor(project, env=env) as editor:
            assert "amount" in editor.open(project / "a.py", PYTHON + "amo").complete()
            assert editor.messages == []


def test_the_server_imports_nothing_heavy():
    heavy = "{'torch', 'prefect', 'mlflow', 'catboost', 'polars', 'duckdb'}"
    code = f"import sys, stenocode.server.app, stenocode.cli.main as m; m.parser(); print({heavy} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
