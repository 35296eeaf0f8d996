import re

import pytest

from stenocode.corpus import credentials
from stenocode.corpus.identity import repository_id, slug
from tests.corpus.repos import clone, commit, git, write


@pytest.mark.parametrize(
    "source",
    [
        "github:Acme/Tool",
        "https://github.com/acme/tool",
        "HTTPS://www.GitHub.com:443/acme/tool.git/",
        "https://token@github.com/acme/tool.git",
        "https://me:p@ss/word@github.com/acme/tool?x=1",
        "git@github.com:acme/tool.git",
        "ssh://git@github.com:22/acme/tool",
    ],
)
def test_spellings_of_one_remote(source, monkeypatch):
    monkeypatch.delenv("GITHUB_API_URL")
    assert repository_id(source) == "github.com/acme/tool"


def test_clones_subfolders_and_worktrees_share_an_id(tmp_path):
    work = commit(tmp_path / "work", {"src/a.py": ""})
    git(work, "worktree", "add", "-q", tmp_path / "tree")
    places = [work, work / "src", work / ".git", tmp_path / "tree", clone(work, tmp_path / "clone"), work.as_uri()]
    assert {repository_id(place) for place in places} == {str(work)}
    git(work, "remote", "add", "origin", "https://token@example.invalid/Team/Tool.git")
    assert {repository_id(place) for place in places} == {"example.invalid/team/tool"}
    assert repository_id(write(tmp_path / "plain", {})) == str(tmp_path / "plain")


def test_slugs_are_readable_safe_and_distinct():
    slugs = [slug(id) for id in ("host/a-b/c", "host/a/b-c", "other/a/b-c", "/data/模型", "/", "/" + "x" * 500)]
    assert slugs[0].startswith("a-b-c-") and len(set(slugs)) == len(slugs)
    assert all(re.fullmatch(r"[a-z0-9-]{1,64}", name) for name in slugs)


@pytest.mark.parametrize(
    ("url", "clean", "login"),
    [
        ("https://me:a%40b@host:8/x", "https://host:8/x", ("me", "a@b")),
        ("https://me@corp:pw@host/x", "https://host/x", ("me@corp", "pw")),
        ("https://host:8/@team/x", "https://host:8/@team/x", None),
        ("me:pw@example.invalid/x", "https://example.invalid/x", ("me", "pw")),
        ("git@example.invalid:a/x", "git@example.invalid:a/x", None),
        ("ssh://git@host/x", "ssh://git@host/x", None),
        ("/folder/a@b?c", "/folder/a@b?c", None),
    ],
)
def test_credentials_come_out_of_a_url(url, clean, login):
    assert credentials.split(url) == (clean, login)
