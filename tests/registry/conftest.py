import shutil

import pytest

from stenocode.engine.bundle import read_manifest, write_manifest
from stenocode.registry import shelf, versions


@pytest.fixture(scope="session")
def registered(trained_home, tmp_path_factory):
    home = tmp_path_factory.mktemp("registered")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STENO_HOME", str(home))
        bundle = trained_home / "models" / shelf.BASE / "1"
        versions.promote(shelf.BASE, versions.register(shelf.BASE, bundle), bundle, checked=True)
    return home


@pytest.fixture
def base(registered, steno_home):
    """The base champion of a home of this test's own. That home is a copy, so every test opens a moved registry."""
    shutil.copytree(registered, steno_home, dirs_exist_ok=True)
    return shelf.find()


@pytest.fixture
def variant(base, tmp_path_factory):
    """Makes a copy of the base that differs from every other, after `change` has had its folder."""

    def make(change=lambda folder: None):
        folder = shutil.copytree(base, tmp_path_factory.mktemp("variant") / "1")
        manifest = read_manifest(folder)
        (folder / shelf.RECEIPT).unlink()
        change(folder)
        write_manifest(folder, manifest | {"note": str(folder)})
        return folder

    base = shutil.copytree(base, tmp_path_factory.mktemp("original") / "1")
    return make
