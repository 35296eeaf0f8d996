import shutil
from pathlib import Path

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


def test_files_are_read_again_when_a_rule_or_a_lexer_changes(tmp_path, monkeypatch):
    for part in ("corpus", "languages", "privacy"):
        shutil.copytree(Path(shards.__file__).parent.parent / part, tmp_path / part)
    monkeypatch.setattr(shards, "__file__", str(tmp_path / "corpus" / "shards.py"))
    recipes = [shards._recipe()]
    for module in ("privacy/names.py", "languages/r.py", "corpus/filters.py"):
        (tmp_path / module).write_text("")
        recipes.append(shards._recipe())
    assert recipes[0] == shards.RECIPE and len(set(recipes)) == 4
