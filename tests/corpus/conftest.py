import os
import socket

import pytest

from tests.corpus.fake_github import FakeGitHub


@pytest.fixture
def closed_address():
    """A loopback port that is ours, and refuses connections."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{reserved.getsockname()[1]}"


@pytest.fixture(autouse=True)
def corpus_home(tmp_path, monkeypatch, closed_address):
    """A store of the test's own, with no token and no way to the real GitHub."""
    monkeypatch.setenv("STENO_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("GITHUB_API_URL", f"http://{closed_address}/api/v3")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    for name in ("GITHUB_TOKEN", "GH_TOKEN", "STENO_URL_CREDENTIALS", "STENO_DASK_SCHEDULER"):
        monkeypatch.setenv(name, "")
    return tmp_path / "home"


@pytest.fixture
def github(tmp_path, monkeypatch, corpus_home):
    with FakeGitHub(tmp_path / "github") as server:
        monkeypatch.setenv("GITHUB_API_URL", f"{server.url}/api/v3")
        yield server
        server.shutdown()
