import pytest

from stenocode import decoding
from stenocode.corpus import shards
from stenocode.repos import ignore


@pytest.mark.parametrize("module", [decoding, ignore])
def test_files_are_read_again_when_decoding_or_ignoring_changes(tmp_path, monkeypatch, module):
    (tmp_path / "changed.py").write_text("")
    monkeypatch.setattr(module, "__file__", str(tmp_path / "changed.py"))
    assert shards._recipe() != shards.RECIPE


def test_files_are_read_again_after_an_upgrade_of_chardet(monkeypatch):
    installed = shards.version
    monkeypatch.setattr(shards, "version", lambda name: "0" if name == "chardet" else installed(name))
    assert shards._recipe() != shards.RECIPE
