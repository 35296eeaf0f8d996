"""What a shared registry gets, and what stays with the owner of a working tree."""

import shutil

import numpy as np
import pytest
from mlflow.exceptions import MlflowException
from mlflow.protos.databricks_pb2 import PERMISSION_DENIED

import stenocode
from stenocode.bundles import local_models, naming
from stenocode.engine.counts import tables
from stenocode.engine.counts.symbols import symbols
from stenocode.languages import named
from stenocode.registry import versions
from stenocode.server.client import Editor
from tests import projects, varied_code
from tests.corpus.repos import clone, commit, git, stored, write
from tests.release.helpers import defining, known, shop, teammate, with_remote

pytestmark = pytest.mark.usefixtures("on_prefect_server")
PRIVATE = {"zoo_branch", "zoo_unpushed", "zoo_staged", "zoo_untracked"}


@pytest.fixture
def busy(tmp_path):
    """A checkout with every kind of private code, on a branch that lacks a published file."""
    checkout, remote = with_remote(shop(tmp_path / "shop", "zoo_published", "zoo_deleted"))
    commit(checkout, defining("zoo_unpushed"))
    git(checkout, "switch", "-qc", "private")
    commit(checkout, defining("zoo_branch") | {"zoo_deleted.py": None})
    git(checkout, "push", "-q", "origin", "private")
    git(write(checkout, defining("zoo_staged")), "add", ".")
    return write(checkout, defining("zoo_untracked")), remote


def assert_nothing_private(team):
    held = stored(team)
    assert [name for name in PRIVATE if name.encode() in held] == []


def test_the_team_gets_the_default_branch_and_the_owner_everything(team, busy, steno, tmp_path, monkeypatch):
    checkout, remote = busy
    assert steno("models", "refresh", checkout)[0]["status"] == "promoted"  # What the hook runs.
    assert known(checkout) == {"zoo_published", "zoo_deleted", *PRIVATE}
    with Editor(checkout) as editor:
        assert editor.open(checkout / "new.py", "x = zoo_untr").complete()[0] == "zoo_untracked"
        steno("personalize", write(checkout, defining("zoo_latest")))
        assert editor.open(checkout / "newer.py", "x = zoo_lat").complete()[0] == "zoo_latest"
    assert_nothing_private(team)
    assert [row["version"] for row in steno("models") if row["name"] != naming.BASE] == [1]

    with monkeypatch.context() as patch:
        other = teammate(remote, tmp_path / "other", patch)
        steno("models", "pull", "--repo", other)
        assert known(other) == {"zoo_published", "zoo_deleted"}
        git(commit(other, defining("zoo_pushed")), "push", "-q")
        assert steno("personalize", other)["version"] == 2
    steno("models", "pull")
    assert known(checkout) >= {"zoo_pushed", *PRIVATE}
    assert steno("personalize", checkout)["status"] == "unchanged"  # Being behind takes nothing from the team.


@pytest.mark.parametrize("form", ["subfolder", "git folder", "file URL", "worktree", "clone", "worktree of a bare"])
def test_no_way_of_naming_a_checkout_publishes_it(team, busy, steno, tmp_path, form):
    checkout, remote = busy
    git(checkout, "worktree", "add", "-q", "-b", "side", tmp_path / "tree")
    git(tmp_path, "clone", "-q", "--bare", remote, tmp_path / "own.git")
    git(tmp_path / "own.git", "worktree", "add", "-q", tmp_path / "own", "private")
    source = {
        "subfolder": write(checkout / "sub", {"a.py": "x = 1\n"}),
        "git folder": checkout / ".git",
        "file URL": checkout.as_uri(),
        "worktree": tmp_path / "tree",
        "clone": clone(checkout, tmp_path / "again"),
        "worktree of a bare": tmp_path / "own",
    }[form]
    assert steno("personalize", source)["status"] == "promoted"
    assert known(remote) == {"zoo_published", "zoo_deleted"}
    assert_nothing_private(team)


def test_a_remote_that_does_not_answer_is_read_as_last_fetched_and_never_backwards(team, busy, steno, tmp_path):
    checkout, remote = busy
    ahead = clone(remote, tmp_path / "ahead")
    git(commit(ahead, defining("zoo_pushed")), "push", "-q")
    remote.rename(tmp_path / "away")
    assert steno("personalize", checkout)["version"] == 1 and steno("personalize", ahead)["version"] == 2
    result = steno("personalize", checkout)
    assert (result["status"], result["version"]) == ("local", 2) and "not ahead of the champion" in result["message"]
    assert_nothing_private(team)


@pytest.mark.parametrize("form", ["path", "URL"])
def test_a_remote_whose_head_leads_nowhere_gives_no_side_branch(team, busy, steno, form):
    checkout, remote = busy
    git(remote, "symbolic-ref", "HEAD", "refs/heads/master")  # As after `git init --bare` and a push of main.
    git(remote, "branch", "-m", "private", "experiment")
    source = remote if form == "path" else remote.as_uri()
    steno("personalize", source)
    assert known(remote) == {"zoo_published", "zoo_deleted"}
    git(remote, "branch", "-m", "main", "trunk")
    assert "no default branch" in steno("personalize", source, status=1)
    assert_nothing_private(team)


@pytest.mark.parametrize("is_answering", [True, False])
def test_a_bare_clone_with_worktrees_is_a_checkout(team, busy, steno, tmp_path, is_answering):
    own = clone(remote := busy[1], tmp_path / "own.git", "--bare")
    git(own, "worktree", "add", "-q", tmp_path / "own", "main")
    commit(tmp_path / "own", defining("zoo_unpushed"))
    if is_answering:
        assert steno("personalize", own)["status"] == "promoted"
    else:
        remote.rename(tmp_path / "away")
        assert "cannot be read" in steno("personalize", own, status=1)
    assert_nothing_private(team)


@pytest.mark.parametrize("kind", ["no remote", "never pushed", "no git"])
def test_what_was_never_published_serves_its_owner_alone(team, steno, tmp_path, steno_home, kind):
    folder = shop(tmp_path / "shop", "zoo_unpushed")
    if kind == "never pushed":
        git(tmp_path, "init", "-q", "--bare", "empty.git")
        git(folder, "remote", "add", "origin", tmp_path / "empty.git")
    elif kind == "no git":
        shutil.rmtree(folder / ".git")
    assert steno("personalize", folder)["status"] == "local"
    assert known(folder) == {"zoo_unpushed"} and known(None) == set()
    assert_nothing_private(team)
    steno("models", "remove", folder)
    assert known(folder) == set() and b"zoo_unpushed" not in stored(steno_home)


def test_a_member_who_may_only_read_still_gets_the_local_layer(team, busy, steno, monkeypatch):
    def refuse(*_, **__):
        raise MlflowException("Permission denied", PERMISSION_DENIED)

    monkeypatch.setattr("mlflow.start_run", refuse)
    assert steno("personalize", busy[0])["status"] == "local" and known(busy[0]) >= PRIVATE


def test_a_base_for_the_team_learns_only_what_is_published(team, busy, steno, tiny_weights, tmp_path):
    options = "--backbone", tiny_weights, "--effort", 1
    assert "holds the repository" in steno("train", tmp_path, *options, status=1)
    assert "has no remote" in steno("train", shop(tmp_path / "alone", "zoo_unpushed"), *options, status=1)
    assert "does not exist" in steno("train", busy[0] / "mistyped", *options, status=1)
    steno("train", busy[0], *options)
    assert b"zoo_published" in stored(team)
    assert_nothing_private(team)


def test_what_was_built_before_joining_a_team_stays_here(base, busy, steno, tiny_weights, tmp_path, monkeypatch):
    checkout, _ = busy
    steno("personalize", checkout)
    assert known(checkout) == {"zoo_published", *PRIVATE}  # With no shared registry, the working tree is learned.
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path}/team/mlflow.db")
    monkeypatch.chdir(write(tmp_path / "team", {}))
    public = projects.write_made_up(tmp_path / "public", ["py"], 4)
    config = f'[base]\nsources = ["{public}"]\nbackbone = "{tiny_weights}"\neffort = 1\n'
    monkeypatch.setenv("STENO_CONFIG", str(write(tmp_path, {"steno.toml": config}) / "steno.toml"))
    steno("personalize", checkout)
    assert {row["name"] for row in versions.listing()} == {naming.BASE, local_models.name_for(checkout)}
    held = stored(tmp_path / "team")
    assert b"zoo_published" in held and b"OrchardSummit" not in held  # A name of the base that was on this machine.
    assert_nothing_private(tmp_path / "team")


def test_the_homes_own_store_is_not_shared_under_another_name(base, busy, steno, steno_home, monkeypatch):
    steno("models")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{steno_home}/mlruns/mlflow.db")
    assert steno("personalize", busy[0])["local_layer"] is None and known(busy[0]) == {"zoo_published", *PRIVATE}


def test_a_subfolder_never_replaces_the_whole_repositorys_model(base, steno, tmp_path):
    folder = shop(tmp_path / "shop", "zoo_backend")
    steno("personalize", folder)
    steno("personalize", write(folder / "frontend", defining("zoo_frontend")))
    assert known(folder) == known(folder / "frontend") == {"zoo_backend", "zoo_frontend"}
    assert stenocode.load(folder).version.endswith("/2")


@pytest.mark.parametrize("seed", range(5))
def test_joined_counts_are_the_larger_of_each(seed):
    python = named("python")
    files = [symbols(python.lex(varied_code.module(f"p{index % 2}", f"{seed} {index}"))) for index in range(4)]
    first, second = (tables.count_files([part], python, 10**6) for part in (files[:3], files[1 + seed % 3 :]))

    def entries(table):
        words = [table.vocabulary[index] for index in (table.keys % 2**22).tolist()]
        return dict(zip(zip((table.keys >> 22).tolist(), words, strict=True), np.diff(table.cumulative), strict=True))

    joined, ones, others = tables.union(first, second), entries(first), entries(second)
    assert entries(joined) == {key: max(ones.get(key, 0), others.get(key, 0)) for key in ones | others}
    assert (np.diff(joined.keys.astype(object)) > 0).all()
    assert (joined.shorthands == tables.Table(joined.vocabulary, joined.keys, joined.cumulative).shorthands).all()
