import re

import pytest

from stenocode.repos import credentials
from stenocode.repos.identity import repository_id, slug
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
        "ssh://git@ssh.github.com:443/acme/tool.git",
        "git@work:acme/tool.git",
        "ssh://git@github.com-work/acme/tool.git",
        "hub:acme/tool",
    ],
)
def test_spellings_of_one_remote(source, monkeypatch, tmp_path):
    aliases = "Host work *-work\n  HostName ssh.github.com\n  Port 443\n"
    write(tmp_path, {".ssh/config": aliases, "git": '[url "https://github.com/"]\ninsteadOf = hub:\ninsteadOf = gh:\n'})
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "git"))
    monkeypatch.delenv("GITHUB_API_URL")
    assert repository_id(source) == "github.com/acme/tool"


@pytest.mark.parametrize(
    "spellings",
    [
        """https://acme@dev.azure.com/acme/Big%20Shop/_git/tool git@ssh.dev.azure.com:v3/acme/Big%20Shop/tool
        acme@vs-ssh.visualstudio.com:v3/acme/Big%20Shop/tool https://acme.visualstudio.com/Big%20Shop/_git/tool
        https://acme.visualstudio.com/DefaultCollection/Big%20Shop/_git/tool""",
        "https://dev.azure.com/acme/_git/tool git@ssh.dev.azure.com:v3/acme/tool/tool",
        "https://me@bitbucket.org/acme/tool.git ssh://git@altssh.bitbucket.org:443/acme/tool.git",
        "https://code.example.invalid/scm/SHOP/tool.git ssh://git@code.example.invalid:7999/shop/tool.git",
        "https://gitlab.com/acme/group/tool ssh://git@altssh.gitlab.com:443/acme/group/tool.git",
    ],
)
def test_each_services_forms(spellings):
    urls = spellings.split()
    assert len(set(map(repository_id, urls))) == 1
    assert not {repository_id(urls[0])} & {repository_id(url.replace("tool", "other")) for url in urls}


def test_a_bare_clone_that_becomes_the_remote_gives_both_one_id(tmp_path):
    work = commit(tmp_path / "work", {"a.py": ""})
    git(work, "remote", "add", "origin", bare := clone(work, tmp_path / "bare.git", "--bare"))
    assert {repository_id(place) for place in (work, bare, clone(bare, tmp_path / "third"))} == {str(bare)}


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
