"""What we store is private, and what others keep in the home is left alone."""

import os
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from stenocode import layout, storage
from stenocode.bundles import local_models, naming
from stenocode.corpus import store
from stenocode.corpus.build import build
from stenocode.engine import preferences
from stenocode.registry import tracking
from tests import homes, projects


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def fill(code, bundle):
    (bundle / "weights.bin").write_bytes(bytes(100_000))
    build([code])
    local_models.publish(naming.BASE, 1, bundle)
    preferences.change("python", ["okapi"], [], [])
    tracking.connect()


@pytest.fixture
def code(tmp_path_factory):
    return projects.write_made_up(tmp_path_factory.mktemp("code"), ["py"], 3, seed=1)


def test_a_new_home_is_private(code, tmp_path, tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("data") / "share" / "steno"
    monkeypatch.setenv("STENO_HOME", str(home))
    fill(code, tmp_path)
    assert [stat.S_IMODE(path.stat().st_mode) for path in (home, home.parent)] == [0o700, 0o755]
    assert not homes.readable_by_others(home)


def test_a_project_keeps_its_files_and_modes_and_shows_none_of_ours(code, tmp_path, steno_home):
    unchanged = homes.write_project(steno_home)
    fill(code, tmp_path)
    assert local_models.names() == [naming.BASE]
    with storage.scratch(naming.BASE) as folder:
        shutil.copytree(code, folder, dirs_exist_ok=True)
        assert homes.readable_by_others(steno_home) == set(homes.OWN_FILES)
    store.forget([str(code)])
    assert not layout.entries(steno_home / "corpus/snapshots") + layout.entries(steno_home / "corpus/repositories")
    unchanged()


@pytest.mark.parametrize("in_project", [False, True])
@pytest.mark.parametrize(
    "script",
    [
        "from stenocode.cli.main import main; main(['expand', 'x'])",
        "import contextlib, stenocode\nwith contextlib.suppress(stenocode.StenoError): stenocode.load()",
        "from stenocode.engine import preferences; preferences.change('r', ['okapi'], [], [])",
    ],
)
def test_an_open_home_is_closed_by_its_next_use(code, tmp_path, steno_home, in_project, script):
    unchanged = homes.write_project(steno_home) if in_project else lambda: None
    fill(code, tmp_path)
    homes.open_up(steno_home)
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
    assert homes.readable_by_others(steno_home) == set(homes.OWN_FILES if in_project else ())
    unchanged()


def test_a_file_is_private_while_it_is_written(steno_home, monkeypatch):
    homes.write_project(steno_home)
    seen = []
    monkeypatch.setattr(os, "fsync", lambda _: seen.append(homes.readable_by_others(steno_home)))
    storage.write_text(steno_home / "corpus" / "splits.json", "{}")
    assert seen == [set(homes.OWN_FILES)]


def test_a_project_that_is_the_home_is_not_learned_with_our_files(steno_home):
    homes.write_project(steno_home)
    storage.write_text(steno_home / "mlruns/artifacts/code/engine.py", "def expand(line):\n    return line\n")
    (steno_home / "models/order.py").write_text("class Order:\n    total = 0\n")
    paths = set(build([steno_home]).scan().collect()["path"])
    assert "models/order.py" in paths and not any(path.startswith("mlruns") for path in paths)


def test_read_only_trees_are_removed_and_links_are_not_followed(tmp_path, monkeypatch):
    unlink = os.unlink

    def as_on_windows(path, *, dir_fd=None):
        if not os.stat(path, dir_fd=dir_fd, follow_symlinks=False).st_mode & stat.S_IWUSR:
            raise PermissionError(13, "Access is denied", path)
        unlink(path, dir_fd=dir_fd)

    pack, kept = tmp_path / "clone/objects/pack/a.pack", tmp_path / "kept/file"
    for path in (pack, kept):
        storage.write_text(path, "x")
        path.chmod(0o444)
    (tmp_path / "clone/link").symlink_to(kept.parent)
    pack.parent.chmod(0o555)
    monkeypatch.setattr(os, "unlink", as_on_windows)
    storage.remove(tmp_path / "clone")
    storage.remove(tmp_path / "absent")
    assert os.listdir(tmp_path) == ["kept"] and stat.S_IMODE(kept.stat().st_mode) == 0o444


def test_a_pointer_is_replaced_and_read_though_windows_refuses_at_first(steno_home, monkeypatch):
    def refusing_twice(action):
        refusals = [PermissionError(13, "The file is in use")] * 2

        def call(*arguments):
            if refusals:
                raise refusals.pop()
            return action(*arguments)

        return call

    monkeypatch.setattr(storage, "_PAUSES_SECONDS", [0, 0, 0])
    for name in ("replace", "read_bytes"):
        monkeypatch.setattr(Path, name, refusing_twice(getattr(Path, name)))
    storage.write_text(steno_home / "models" / naming.BASE / "champion", "7\n")
    assert local_models.current(naming.BASE).name == "7"
