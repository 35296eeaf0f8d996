"""`steno evaluate --commits`, on real git repositories."""

import json
from pathlib import Path

import polars as pl
import pytest

from stenocode.bundles import lineage, local_models
from stenocode.cli.main import main
from stenocode.corpus import history, store
from stenocode.corpus.build import build
from stenocode.evaluation import findings, retyping
from tests import projects
from tests.corpus.repos import clone, commit, git, stored, write

SMALL = "--lines", 12, "--suggestions", 1


@pytest.fixture
def shop(tmp_path):
    """Its second commit adds a name and a secret, and its third uses that name."""
    folder = commit(projects.write_made_up(tmp_path / "shop", ["py"], 6), {})
    commit(folder, {"zoo.py": 'def feed_the_okapi(food):\n    password = "Juniper6Kettle"\n    return len(food)\n'})
    vendored = {"node_modules/pad/index.js": "const padded = pad(text);\n"}
    return commit(folder, {"part0.py": "feed_the_okapi([])\n" + (folder / "part0.py").read_text(), **vendored})


def cases(result):
    return pl.read_parquet(Path(result["report"]).with_name("lines.parquet"))


def test_added_lines_are_retyped_and_nothing_of_the_commits_is_known(model_home, shop, steno):
    result = steno("evaluate", shop, "--commits", 2, *SMALL)
    shorthand = cases(result).filter(task="shorthand")
    assert set(shorthand["truth"]) == {"def feed_the_okapi(food):", "    return len(food)", "feed_the_okapi([])"}
    [used] = shorthand.filter(path="part0.py").to_dicts()
    assert used["typed"] == "feed_the_okapi([])" and used["after"].startswith("import os")
    figures = result["evaluation"]["figures"]["python"]
    assert figures["shorthand"]["keys_saved"]["n"] == 3 and figures["reader"]["keys_saved"]["n"] == 1
    assert "Keys saved" in Path(result["report"]).read_text() and b"Juniper6Kettle" not in stored(
        model_home / "reports"
    )
    assert not list(model_home.glob("corpus/*/*")) and not list(model_home.glob("work/*"))

    later = steno("evaluate", shop, "--commits", 1, *SMALL, "--typist", "shorthand")
    assert cases(later)["typed"].to_list() == ["fto([])"]
    assert later["evaluation"]["figures"]["python"]["shorthand"]["accuracy"]["value"] == 1


def test_a_url_a_bare_clone_and_a_worktree_give_their_own_commits(shop, tmp_path):
    git(tmp_path, "clone", "-q", "--bare", shop, tmp_path / "bare")
    git(shop, "worktree", "add", "-q", "--detach", tmp_path / "older", "HEAD~")
    for source, path in ((shop.as_uri(), "part0.py"), (tmp_path / "bare", "part0.py"), (tmp_path / "older", "zoo.py")):
        with history.opened(str(source), 1) as past:
            assert [list(each.new) for each in past.commits] == [[(path, "python")]]
            assert path == "part0.py" or "zoo.py" not in past.before.scan().collect()["path"]


def test_a_short_history_is_retyped_as_far_as_it_goes(model_home, shop, capsys):
    assert main(["evaluate", str(shop), "--commits", "50", "--suggestions", "0", "--typist", "hurried"]) == 0
    assert capsys.readouterr().out.splitlines()[4].split()[:3] == ["python", "hurried", "3"]


def test_what_cannot_be_retyped_is_named(model_home, shop, tmp_path, steno):
    plain = projects.write_made_up(tmp_path / "plain", ["py"], 2)
    young = commit(projects.write_made_up(tmp_path / "young", ["py"], 2), {})
    commit(shop, {"README.md": "A shop.\n"})
    for source, count, message in (
        (plain, 1, "is not a git repository"),
        (tmp_path / "missing", 1, "does not exist"),
        (young, 1, "fewer than two commits"),
        (shop, 1, "added no line of code"),
        (shop, 2001, "the limit is 2,000"),
    ):
        assert message in steno("evaluate", source, "--commits", count, status=1)


def retyped(steno, *arguments):
    result = steno("evaluate", *arguments, "--suggestions", 0, "--typist", "shorthand")
    return sorted(cases(result)["truth"]), result["evaluation"]["method"]


def test_a_commit_counts_once_however_many_sources_have_it(model_home, shop, tmp_path, steno):
    sources = shop, f"{shop}/", clone(shop, tmp_path / "copy")
    assert retyped(steno, *sources, "--commits", 1)[0] == ["feed_the_okapi([])"]


def test_a_subfolder_gives_only_its_own_lines(model_home, shop, steno):
    commit(shop, {"api/a.py": "inside = 1\n", "api2/b.py": "beside = 2\n", "c.py": "above = 3\n"})
    assert retyped(steno, shop / "api", "--commits", 1)[0] == ["inside = 1"]
    assert retyped(steno, shop / "api", shop / "api2", "--commits", 1)[0] == ["beside = 2", "inside = 1"]


def test_a_partial_clone_without_the_old_files_is_refused(model_home, shop, tmp_path, steno):
    git(shop, "config", "uploadpack.allowFilter", "true")
    partial = clone(shop.as_uri(), tmp_path / "partial", "--filter=blob:none")
    assert "partial clone" in steno("evaluate", partial, "--commits", 1, status=1)


def test_a_file_that_was_there_but_unread_was_not_typed(shop):
    cell = {"cell_type": "code", "source": ["total = sum(rows)"]}
    notebook = json.dumps({"cells": [cell], "metadata": {"kernelspec": {"language": "python"}}, "nbformat": 4})
    commit(shop, {"n.ipynb": notebook[:-1], "old.py": "kept = 1\n", ".gitattributes": "old.py linguist-vendored\n"})
    commit(shop, {"blank.py": ""})
    commit(shop, {"n.ipynb": notebook, ".gitattributes": None, "blank.py": "filled = 1\n"})
    with history.opened(str(shop), 1) as past:
        assert [list(each.new) for each in past.commits] == [[("blank.py", "python")]]


def test_a_history_that_starts_without_code_keeps_the_bases_counts(model_home, tmp_path, steno):
    folder = commit(commit(tmp_path / "new", {"README.md": "New.\n"}), {"a.py": "okapi = feed(3)\n"})
    assert not retyping.read_commits(str(folder), 1, local_models.find(), 5, set()).in_corpus
    lines, method = retyped(steno, folder, "--commits", 1)
    assert lines == ["okapi = feed(3)"] and findings.SEEN not in method


def test_a_copy_of_the_newest_code_in_the_base_is_recognized(model_home, tmp_path):
    folder = commit(tmp_path / "grown", {"first.py": "okapi = feed(3)\n"})
    commit(projects.write_made_up(folder, ["py"], 6), {})
    learned = lineage.describe(build([projects.write_made_up(tmp_path / "copy", ["py"], 6)]))
    with history.opened(str(folder), 1) as past:
        assert lineage.learned_from(learned, past.after) and not lineage.learned_from(learned, past.before)


def test_a_clone_that_a_kill_has_left_goes_with_the_next_run_of_any_kind(shop, steno_home):
    left = write(steno_home / "work" / store.HISTORY, {"files/clone/HEAD": ""})
    build([shop])
    assert not left.exists()
    with history.opened(shop.as_uri(), 1) as past:
        build([shop])
        assert len(list(past.commits)) == 1
