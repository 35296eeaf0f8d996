import shutil
import subprocess

import pytest

from stenocode.server.client import Editor
from tests.server.samples import settle
from tests.server.scripted import COMMAND


@pytest.fixture
def project(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path / "project"], check=True)
    return tmp_path / "project"


@pytest.fixture(scope="module")
def shared(trained_home, tmp_path_factory):
    """One server for a module, since starting one costs a second. No gate hides its suggestions."""
    root = tmp_path_factory.mktemp("editor")
    shutil.copytree(trained_home / "models", root / "home" / "models")
    subprocess.run(["git", "init", "-q", root / "project"], check=True)
    with Editor(
        root / "project",
        {"simulatedUser": "tester", "gates": "none", "mode": "letters"},
        {"STENO_HOME": str(root / "home")},
        command=COMMAND,
    ) as editor:
        editor.advance(0)
        yield editor, root / "project", root / "home"


@pytest.fixture
def editor(shared):
    editor, _, home = shared
    shutil.rmtree(home / "telemetry" / "events", ignore_errors=True)
    editor.messages.clear()
    yield editor
    for tab in list(editor.tabs.values()):
        tab.close()
    settle(editor)


@pytest.fixture
def root(shared):
    return shared[1]
