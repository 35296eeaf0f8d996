import os
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from tests import projects

ROOT = Path(__file__).parents[1]


def test_the_wheel_holds_every_source_file(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    packed = {name for name in zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist() if ".dist-info" not in name}
    listed = subprocess.check_output(["git", "ls-files", "src", "flows", "tasks", "sql"], cwd=ROOT, text=True).split()
    files = [name for name in listed if not (ROOT / name).is_symlink()]
    assert packed >= {"stenocode/" + name.removeprefix("src/stenocode/") for name in files}
    assert "stenocode/flows/train.py" in packed


@pytest.fixture
def plain_install(tmp_path, monkeypatch):
    """No process that starts from now on can import what only the extras bring."""
    (tmp_path / "site").mkdir()
    hidden = "torch", "transformers", "prefect_dask", "dask", "distributed"
    (tmp_path / "site/sitecustomize.py").write_text(f"import sys\nsys.modules.update(dict.fromkeys({hidden}))\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"), prepend=os.pathsep)


def steno(*arguments):
    return subprocess.run([sys.executable, "-m", "stenocode", *map(str, arguments)], capture_output=True, text=True)


def test_a_plain_install_needs_neither_pytorch_nor_dask():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert {Requirement(each).name for each in project["dependencies"]}.isdisjoint({"torch", "prefect-dask"})


def test_both_models_are_built_without_the_extras(tiny_weights, prefect_server, plain_install, tmp_path):
    code = projects.write_made_up(tmp_path / "code", ["py"], 6)
    for arguments in (["train", code, "--backbone", tiny_weights, "--effort", 1], ["personalize", code]):
        assert "as champion" in (done := steno(*arguments)).stdout, done.stderr


@pytest.mark.parametrize(
    ("arguments", "extra"),
    [
        ("personalize . --budget 1", "train"),
        ("train . --backbone scratch", "train"),
        ("experiments .", "train"),
        ("corpus . --scheduler tcp://127.0.0.1:1", "cluster"),
    ],
)
def test_a_command_names_the_extra_that_it_needs(prefect_server, plain_install, arguments, extra):
    done = steno(*arguments.split())
    assert done.returncode == 1 and done.stderr.endswith(f"run `pip install 'stenocode[{extra}]'` to add it.\n")
    assert len(done.stderr.splitlines()) == 1
