import json
import tarfile
from pathlib import Path

import pytest


@pytest.fixture(params=sorted(Path(__file__).parent.glob("*.tar.xz")), ids=lambda path: path.name.split(".")[0])
def released(request, tmp_path, monkeypatch):
    """What a release answered, with its home in use and its repositories `shop` and `notes` in the current folder."""
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="tar")
    monkeypatch.setenv("STENO_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    return json.loads((tmp_path / "recorded.json").read_text())
