import json
import os
import subprocess
import sys
import tarfile
from functools import cache
from pathlib import Path

import pytest

_ASK = """import json, stenocode
from stenocode.engine.requests import respond
rows = json.load(open("recorded.json"))["requests"]
engines = {"base": stenocode.load(), "shop": stenocode.load("shop")}
print(json.dumps({name: [respond(engine, row) for row in rows] for name, engine in engines.items()}))"""


def _unpack(archive, folder):
    with tarfile.open(archive) as opened:
        opened.extractall(folder, filter="tar")


@cache
def _answers_here(archive, base):
    """int8 kernels round differently on each processor, so the release's own code, from its registry, is asked."""
    _unpack(archive, folder := base / archive.name)
    code = next(folder.glob("home/mlruns/artifacts/models/*/artifacts/code"))
    environment = os.environ | {"PYTHONPATH": str(code), "STENO_HOME": str(folder / "home")}
    found = json.loads(subprocess.check_output([sys.executable, "-c", _ASK], cwd=folder, env=environment))
    return {
        name: [[(each["text"], each["probability"]) for each in row] for row in rows] for name, rows in found.items()
    }


@pytest.fixture(params=sorted(Path(__file__).parent.glob("*.tar.xz")), ids=lambda path: path.name.split(".")[0])
def released(request, tmp_path, tmp_path_factory, monkeypatch):
    """What a release answered, with its home in use and its repositories `shop` and `notes` in the current folder."""
    _unpack(request.param, tmp_path)
    monkeypatch.setenv("STENO_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    recorded = json.loads((tmp_path / "recorded.json").read_text())
    return recorded | {
        "recorded": recorded["answers"],
        "answers": _answers_here(request.param, tmp_path_factory.getbasetemp()),
    }
