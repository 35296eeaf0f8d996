import json
import logging
import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request

import pytest

import stenocode  # noqa: F401  (switches usage reporting off before a test imports a dependency)
from tests import projects


def pytest_configure(config):
    for name in ("MLFLOW_TRACKING_URI", "PREFECT_API_URL", "GITHUB_TOKEN", "GH_TOKEN", "STENO_TELEMETRY"):
        os.environ.pop(name, None)
    os.environ.update(HF_HUB_OFFLINE="1", PREFECT_LOGGING_TO_API_ENABLED="false")
    # Prefect logs to an earlier test's closed stream. The report of that would quote the very assertion that reads it.
    logging.raiseExceptions = False
    os.environ.setdefault("STENO_THREADS", "1")
    os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session", autouse=True)
def session_home(tmp_path_factory):
    """Fixtures of a wider scope than a test never touch the user's own home either."""
    home = tmp_path_factory.mktemp("session-home")
    os.environ.update(STENO_HOME=str(home), PREFECT_HOME=str(home))


@pytest.fixture(autouse=True)
def import_path(monkeypatch):
    """Loading an MLflow model puts its copy of our code first, and later tests' worker processes would import that."""
    monkeypatch.setattr(sys, "path", list(sys.path))


@pytest.fixture(autouse=True)
def steno_home(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("STENO_HOME", str(home))
    return home


@pytest.fixture(scope="session")
def sample_code(tmp_path_factory):
    """A repository of made-up code in every language, which is the same in every run."""
    return projects.write_mixed(tmp_path_factory.mktemp("sample"))


@pytest.fixture(scope="session")
def tiny_weights(tmp_path_factory, sample_code):
    """A Llama-format folder, trained on the sample for a fixed number of tokens. The budget never ends it."""
    from stenocode.corpus.build import build
    from stenocode.training.backbone.recipe import Recipe
    from stenocode.training.backbone.runs import prepare

    recipe = Recipe("scratch-tiny", minutes=10_000, tokens=150_000)
    files = build([str(sample_code)]).scan().collect()
    return prepare(recipe, files, tmp_path_factory.mktemp("training"), lambda metrics, step: None)


@pytest.fixture(scope="session")
def trained_home(tmp_path_factory, sample_code, tiny_weights):
    """A STENO_HOME whose local model folder has a tiny base model. Copy it before changing it."""
    from stenocode.bundles import local_models, naming
    from stenocode.corpus.build import build
    from stenocode.release import base, stages
    from stenocode.training.backbone.recipe import Recipe

    home, options = tmp_path_factory.mktemp("trained"), base.Options(effort=16)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STENO_HOME", str(home))
        snapshot = build([str(sample_code)])
        files, backbone = base.select(snapshot), base.export(tiny_weights)
        rankers = base.fit(files, backbone, recipe := Recipe(str(tiny_weights)), options)
        trial_counts, counts = (base.count(files, options.abbreviations, None, whole) for whole in (False, True))
        figures = base.evaluate(files, backbone, rankers, trial_counts, recipe)
        bundle = base.assemble(snapshot, files, [backbone, rankers, counts], figures, recipe, options, "the sample")
        local_models.publish(naming.BASE, 1, bundle)
        stages.clear(naming.BASE)
    return home


@pytest.fixture
def model_home(trained_home, steno_home):
    """This test's own home, with the tiny base model in it."""
    shutil.copytree(trained_home / "models", steno_home / "models")
    return steno_home


@pytest.fixture(scope="session")
def prefect_server(tmp_path_factory):
    """The API address of a real Prefect server on loopback, which is also put in PREFECT_API_URL."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    environment = os.environ | {"PREFECT_HOME": str(tmp_path_factory.mktemp("prefect")), "PREFECT_UI_ENABLED": "0"}
    command = [sys.executable, "-m", "uvicorn", "--factory", "prefect.server.api.server:create_app"]
    command += ["--host", "127.0.0.1", "--port", str(port), "--log-level", "error"]
    url = f"http://127.0.0.1:{port}/api"
    with subprocess.Popen(command, env=environment) as server:
        try:
            for _ in range(900):
                try:
                    urllib.request.urlopen(f"{url}/health", timeout=5).close()
                    break
                except OSError:
                    time.sleep(0.2)
            with pytest.MonkeyPatch.context() as patch:
                patch.setenv("PREFECT_API_URL", url)
                yield url
        finally:
            server.terminate()


@pytest.fixture
def on_prefect_server(prefect_server, monkeypatch):
    """For flows in this process, whose Prefect may have read its settings before the server started."""
    from prefect.settings import PREFECT_API_URL, temporary_settings

    monkeypatch.setenv("PREFECT_API_URL", prefect_server)
    with temporary_settings({PREFECT_API_URL: prefect_server}):
        yield


@pytest.fixture
def steno(capsys):
    """Runs a command in this process, and returns its JSON."""
    from stenocode.cli.main import main

    def run(*arguments, status=0):
        capsys.readouterr()
        ended, said = main([*map(str, arguments), "--json"]), capsys.readouterr()
        assert ended == status, said.err
        return json.loads(said.out) if said.out else said.err

    return run
