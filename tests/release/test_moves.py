"""A model follows its repository, and never a fork's changes."""

import shutil

import pytest

from stenocode.bundles import local_models, naming
from tests.corpus.repos import clone, commit, git, stored
from tests.release.helpers import defining, known, shop, teammate, with_remote

pytestmark = pytest.mark.usefixtures("on_prefect_server")


def personal(steno):
    return [(row["name"], row["version"]) for row in steno("models") if row["name"] != naming.BASE]


@pytest.mark.parametrize("change", ["add a remote", "change the remote", "drop the remote", "move the folder"])
@pytest.mark.parametrize("is_rebuilt", [False, True])
def test_a_checkout_keeps_its_model(base, steno, tmp_path, steno_home, closed_address, change, is_rebuilt):
    folder = shop(tmp_path / "shop", "zoo_first")
    if change in ("change the remote", "drop the remote"):
        git(folder, "remote", "add", "origin", f"http://{closed_address}/acme/shop.git")
    name = steno("personalize", folder)["name"]
    if change == "move the folder":
        folder = folder.rename(tmp_path / "store")
    elif change == "drop the remote":
        git(folder, "remote", "remove", "origin")
    else:
        git(folder, "remote", "add" if "add" in change else "set-url", "origin", f"http://{closed_address}/new/name")
    assert known(folder) == {"zoo_first"}
    if is_rebuilt:
        steno("personalize", commit(folder, defining("zoo_second")))
        assert personal(steno) == [(name, 1), (name, 2)] and known(folder) == {"zoo_first", "zoo_second"}
    assert steno("models", "remove", folder)["versions"] == [1, 2][: 1 + is_rebuilt]
    assert personal(steno) == [] and b"zoo_first" not in stored(steno_home)


def test_a_clone_of_the_new_remote_finds_the_model(base, steno, tmp_path):
    folder = shop(tmp_path / "shop", "zoo_first")
    name = steno("personalize", folder)["name"]
    _, remote = with_remote(folder)
    assert local_models.name_for(remote.as_uri()) == local_models.name_for(clone(remote, tmp_path / "clone")) == name


def test_a_folder_that_is_given_to_another_project_does_not_hand_on_its_model(base, steno, tmp_path):
    name = steno("personalize", folder := shop(tmp_path / "shop", "zoo_first"))["name"]
    shutil.rmtree(folder)
    with_remote(commit(folder, defining("zoo_other")))
    assert known(folder) == set() and steno("personalize", folder)["name"] != name


@pytest.mark.parametrize("old_address", ["redirects", "is gone"])
@pytest.mark.parametrize("form", ["url", "clone"])
def test_a_renamed_repository_is_one_model_for_the_team(team, github, steno, tmp_path, monkeypatch, old_address, form):
    shop(github.add("acme/shop", defining("zoo_first")))
    name = steno("personalize", f"{github.url}/acme/shop.git")["name"]
    commit(github.rename("acme/shop", "globex/store"), defining("zoo_second"))
    if old_address == "is gone":
        github.blocked["acme/shop"] = 404
    url = f"{github.url}/globex/store.git"
    with monkeypatch.context() as patch:
        early = teammate(url, tmp_path / "early", patch)
        steno("models", "pull", "--repo", early)
        assert known(early) == {"zoo_first"}
    steno("personalize", url if form == "url" else clone(url, tmp_path / "clone"))
    assert personal(steno) == [(name, 1), (name, 2)]
    monkeypatch.setenv("STENO_HOME", str(tmp_path / "late"))
    steno("models", "pull", "--repo", url)
    assert known(url) == known(f"{github.url}/acme/shop") == {"zoo_first", "zoo_second"}


def test_both_github_names_of_a_renamed_repository_are_one_model(base, github, steno):
    shop(github.add("acme/shop", defining("zoo_first")))
    name = steno("personalize", "github:acme/shop")["name"]
    commit(github.rename("acme/shop", "acme/store"), defining("zoo_second"))
    assert [steno("personalize", f"github:acme/{each}")["name"] for each in ("store", "shop")] == [name, name]


@pytest.mark.parametrize("is_new", [False, True], ids=["with commits of its own", "fresh at first"])
def test_a_fork_gets_a_model_of_its_own(base, github, steno, tmp_path, is_new):
    original = shop(github.add("acme/shop", defining("zoo_first")))
    github.add("me/shop")
    fork = shutil.copytree(original, github.root / "me/shop.git")
    urls = [f"{github.url}/{owner}/shop.git" for owner in ("acme", "me")]
    name = steno("personalize", urls[0])["name"]
    if is_new:
        steno("personalize", urls[1])
    commit(fork, defining("zoo_fork"))
    checkout = clone(urls[1], tmp_path / "fork")
    assert known(checkout) == {"zoo_first"}  # Until it has its own, it borrows the original's.
    if not is_new:
        assert "Nothing was learned" in steno("models", "remove", checkout, status=1)
    assert steno("personalize", checkout)["name"] != name
    assert (known(urls[0]), known(urls[1])) == ({"zoo_first"}, {"zoo_first", "zoo_fork"})
    steno("models", "remove", checkout)
    assert {each for each, _ in personal(steno)} == {name}


def test_projects_from_one_template_stay_apart_while_one_is_unreachable(base, github, steno):
    first = shop(github.add("acme/first", defining("zoo_template")))
    github.add("acme/second")
    commit(shutil.copytree(first, github.root / "acme/second.git"), defining("zoo_second"))
    commit(first, defining("zoo_first"))
    name = steno("personalize", f"{github.url}/acme/first.git")["name"]
    github.blocked["acme/first"] = 403
    assert steno("personalize", f"{github.url}/acme/second.git")["name"] != name


@pytest.mark.parametrize("change", ["set-url", "remove"])
def test_a_checkout_keeps_its_model_while_its_old_remote_still_answers(base, steno, tmp_path, steno_home, change):
    folder, old = with_remote(shop(tmp_path / "shop", "zoo_first"))
    name = steno("personalize", folder)["name"]
    new = clone(old, tmp_path / "new.git", "--bare")
    git(new, "remote", "remove", "origin")
    git(folder, "remote", change, "origin", *[new][: change == "set-url"])
    steno("personalize", commit(folder, defining("zoo_second")))
    assert personal(steno) == [(name, 1), (name, 2)]
    assert steno("models", "remove", folder)["versions"] == [1, 2]
    assert b"zoo_first" not in stored(steno_home)


def test_a_mistyped_name_is_not_the_checkout_that_it_was_typed_in(base, steno, tmp_path, monkeypatch):
    monkeypatch.chdir(folder := shop(tmp_path / "shop", "zoo_first"))
    steno("personalize", ".")
    for typed in ("steno-base", "acme/other", "zoo_first.py"):
        assert "Nothing was learned" in steno("models", "remove", typed, status=1)
    assert known(folder) == known(folder / "zoo_first.py") == known(folder / "unsaved.py") == {"zoo_first"}
    steno("personalize", inner := shop(folder / "inner", "zoo_inner"))
    shutil.rmtree(inner)
    assert steno("models", "remove", inner)["name"] != local_models.name_for(folder)
    assert [name for name, _ in personal(steno)] == [local_models.name_for(folder)]
