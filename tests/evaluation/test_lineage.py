import shutil

from stenocode.bundles import lineage
from stenocode.corpus.build import build
from tests import projects


def test_a_copy_under_another_name_counts_as_learned_from(tmp_path):
    original = projects.write_made_up(tmp_path / "original", ["py"], 20)
    history = lineage.describe(build([str(original)]))
    copy = shutil.copytree(original, tmp_path / "copy")
    (copy / "part0.py").write_text("changed = True\n")
    assert lineage.learned_from(history, build([str(copy)]))
    assert not lineage.learned_from(history, build([str(projects.write_made_up(tmp_path / "other", ["py"], 20, 1))]))
