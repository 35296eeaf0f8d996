"""`steno evaluate --commits`, on real git repositories."""

from pathlib import Path

import polars as pl
import pytest

from stenocode.cli.main import main
from stenocode.corpus import history
from tests import projects
from tests.corpus.repos import commit, git, stored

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
