import shutil

import pytest

from stenocode.bundles import bundle_files, local_models, naming
from stenocode.bundles.manifest import read_manifest, write_manifest
from stenocode.datasets.cases import Sample
from stenocode.registry import versions
from stenocode.release import comparison, personal
from tests.corpus.conftest import closed_address  # noqa: F401  (a fixture)
from tests.corpus.fake_github import FakeGitHub


@pytest.fixture(autouse=True)
def small_samples(monkeypatch):
    monkeypatch.setattr(personal, "_SAMPLE", Sample(2, 2, 0, ("letters",)))
    monkeypatch.setattr(comparison, "_PERSONAL_SAMPLE", Sample(10, 40, 0, ("shorthand",)))
    monkeypatch.setattr(comparison, "_BASE_SAMPLE", Sample(10, 40, 0, ("shorthand",)))


@pytest.fixture
def github(tmp_path, monkeypatch):
    with FakeGitHub(tmp_path / "github") as server:
        monkeypatch.setenv("GITHUB_API_URL", f"{server.url}/api/v3")
        yield server
        server.shutdown()


@pytest.fixture
def team(base, registered, tmp_path_factory, monkeypatch):
    """A shared registry that has the base. Returns its folder."""
    folder = tmp_path_factory.mktemp("team")
    shutil.copytree(registered / "mlruns", folder / "mlruns")
    with monkeypatch.context() as patch:
        patch.setenv("STENO_HOME", str(folder))
        versions.listing()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{folder}/mlruns/mlflow.db")
    return folder


@pytest.fixture(scope="session")
def registered(trained_home, tmp_path_factory):
    home = tmp_path_factory.mktemp("registered")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STENO_HOME", str(home))
        bundle = trained_home / "models" / naming.BASE / "1"
        versions.promote(naming.BASE, versions.register(naming.BASE, bundle), bundle, checked=True)
    return home


@pytest.fixture
def base(registered, steno_home):
    """The base champion of a home of this test's own. That home is a copy, so every test opens a moved registry."""
    shutil.copytree(registered, steno_home, dirs_exist_ok=True)
    return local_models.find()


@pytest.fixture
def variant(base, tmp_path_factory):
    """Makes a copy of the base that differs from every other, after `change` has had its folder."""

    def make(change=lambda folder: None):
        folder = shutil.copytree(base, tmp_path_factory.mktemp("variant") / "1")
        manifest = read_manifest(folder)
        (folder / bundle_files.RECEIPT).unlink()
        change(folder)
        write_manifest(folder, manifest | {"note": str(folder)})
        return folder

    base = shutil.copytree(base, tmp_path_factory.mktemp("original") / "1")
    return make
