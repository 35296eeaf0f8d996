"""Repositories to personalize, and ways to see what a model or a registry holds."""

import stenocode
from tests import projects
from tests.corpus.repos import clone, commit, git


def defining(*names):
    return {f"{name}.py": f"def {name}(amount):\n    return {name}(amount - 1) if amount else 0\n" for name in names}


def known(repo):
    """The made-up names that the model which serves it has counted."""
    table = stenocode.load(repo).model.knowledge["python"].tables.get("repository")
    return {word for word in table.vocabulary if word.startswith("zoo_")} if table else set()


def shop(folder, *names):
    return commit(projects.write_made_up(folder, ["py"], 14, seed=5), defining(*names))


def with_remote(folder):
    """A checkout whose bare remote is beside it, and has its commits."""
    git(folder.parent, "init", "-q", "--bare", "-b", "main", remote := folder.with_suffix(".git"))
    git(folder, "remote", "add", "origin", remote)
    git(folder, "push", "-q", "origin", "main")
    return folder, remote


def teammate(remote, folder, monkeypatch):
    """A fresh clone, and an empty home in use."""
    monkeypatch.setenv("STENO_HOME", str(folder.with_suffix(".home")))
    return clone(remote, folder)
