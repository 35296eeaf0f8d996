import os
import random

import pytest

from stenocode.corpus.build import build
from stenocode.repos import identity, ignore
from tests.corpus.repos import clone, code, commit, git, texts, write

NAMES = ["a", "B", "ab", "a.py", "c d", "é", "A]", "-", "b\\", "!a", "a "]
FILES = [f"{x}/{y}/{z}" for x in NAMES[:3] for y in NAMES[:3] for z in NAMES] + ["a.py", "a/a.py", "B/c d"]
FILES += ["x/a/B/a/B/a/ab/a.py", "x/B/a/a/ab/B"]
PARTS = [*NAMES, *["*", "**"] * 6, "***", "?", "??", "a*", "A", "b", "*.PY", "*a*b*", "c\\ d", "\\!a", "a\\ ", "b\\\\"]
PARTS += ["[ab]", "[!a]", "[B]", "[a-c]*", "[A-C]", "[b-a]", "[é]?", "?[]]", "[a-]", "[a", "[!]", "[a/]", "\\B", "#a"]
PARTS += ["[[:alpha:]]", "[[:upper:]]*", "[[:punct:]]", "[![:odd:]]", "[[:xdigit:]-]*", "[a\\]]", "[[:a]", "[+-a-c]"]


def ignored_by_git(work):
    listed = git(work, "ls-files", "-z", "--others", "--ignored", "--exclude-standard")
    return set(listed.split("\0")) & set(FILES)


@pytest.mark.parametrize("ignore_case", ["false", "true"])
def test_a_file_is_ignored_exactly_when_git_ignores_it(tmp_path, ignore_case, rounds=150, parts=PARTS):
    work = write(commit(tmp_path / "work", dict.fromkeys(FILES[::9], "")), dict.fromkeys(FILES, ""))
    git(work, "config", "core.ignoreCase", ignore_case)
    git(work, "config", "core.excludesFile", "local-rules")
    draw, counts = random.Random(0), set()

    def line():
        path = "/".join(draw.choices(parts, k=draw.choice([1, 1, 1, 2, 2, 3, 5])))
        end = draw.choice(["", "", "/", " "]) + draw.choice(["\n", "\r\n"])
        return draw.choice(["", "", "!"]) + draw.choice(["", "", "/"]) + path + end

    for _ in range(rounds):
        places = (".gitignore", "a/.gitignore", ".git/info/exclude", "local-rules")
        rules = {name: draw.choice(["", "\ufeff"]) + line() + line() for name in places}
        ours, expected = ignore.on_disk(write(work, rules)), ignored_by_git(work)
        assert {path for path in FILES if ours.ignores(path)} == expected, rules
        counts.add(len(expected))
    assert len(counts) > 20


def test_any_number_of_folder_wildcards_matches_without_going_back():
    rules = ignore.Rules({".gitignore": b"**/a/" * 40 + b"**/b.py"}.get)
    assert rules.ignores("a/x/" * 40 + "b.py") and not rules.ignores("a/" * 90 + "c.py")


@pytest.mark.parametrize("way", ["include", "global", "default", "worktree"])
def test_git_settings_count_wherever_they_are_written(tmp_path, monkeypatch, way):
    work = commit(tmp_path / "work", {"a.py": "a"})
    settings = f"[core]\nignoreCase\nexcludesFile = {tmp_path / 'rules'}\n"
    write(tmp_path, {"rules": "NOTES.py\n", "settings": settings, "xdg/git/ignore": "notes.py\n"})
    if way == "include":
        git(work, "config", "include.path", tmp_path / "settings")
    elif way == "global":
        monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "settings"))
    elif way == "default":
        monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "xdg"))
    else:
        git(work, "config", "extensions.worktreeConfig", "true")
        git(work, "worktree", "add", "-q", work := tmp_path / "second")
        git(work, "config", "--worktree", "include.path", tmp_path / "settings")
    write(work, {"notes.py": "private"})
    assert set(texts(build([work]))) == {"a.py"} and ignore.is_ignored(work / "notes.py")


def test_tracked_files_are_kept_unless_a_stenoignore_covers_them(tmp_path):
    tracked = {"lib/core.py": code(1), "local_settings.py": code(2)}
    rules = {".gitignore": "lib/\nlocal_*\n", "lib/.stenoignore": "keys.py\n", "lib/keys.py": code(3)}
    work = write(commit(tmp_path / "all" / "work", tracked | rules), {"lib/new.py": "a", "lib/out/x.py": "b"})
    for source in (work, clone(work, tmp_path / "bare.git", "--bare")):
        assert texts(build([source])) == tracked
    assert [identity.checkout_of(work / folder) for folder in ("lib", "lib/out")] == [work, None]
    assert ignore.is_ignored(work / "lib/new.py") and not ignore.is_ignored(work / "lib/core.py")
    git(work, "add", "-f", "lib/new.py")
    assert not ignore.is_ignored(work / "lib/new.py")


def test_a_folder_of_checkouts_follows_each_ones_rules(tmp_path):
    work = commit(tmp_path / "all" / "work", {".gitignore": "a.py\n", "a.py": "a", "b.py": "b"})
    write(work, {".git/info/exclude": "/c.py\n", "c.py": "c", "d.py": "d", "../.stenoignore": "b.py\n"})
    assert set(texts(build([tmp_path / "all"]))) == {"work/a.py", "work/d.py"}


def test_rule_files_that_git_cannot_read_ignore_nothing(tmp_path):
    work = commit(tmp_path / "work", {"a/.gitignore": "ab\n".encode("utf-16"), "rules": "ab\n"})
    write(work, dict.fromkeys(FILES, ""))
    (work / ".gitignore").symlink_to("rules")
    os.mkfifo(work / "B" / ".stenoignore")
    assert {path for path in FILES if ignore.on_disk(work).ignores(path)} == ignored_by_git(work) == set()


def test_asking_what_is_tracked_runs_nothing_of_the_repository(tmp_path):
    work = commit(tmp_path / "work", {".gitignore": "a.py\n", ".gitattributes": "* filter=x\n", "a.py": "a"})
    trap = f"#!/bin/sh\ntouch {tmp_path / 'ran'}\n"
    write(work, {".git/hooks/post-index-change": trap, "a.py": "changed"})
    (hook := work / ".git/hooks/post-index-change").chmod(0o755)
    for setting in ("core.fsmonitor", "filter.x.clean", "core.pager", "pager.ls-files", "pager.config"):
        git(work, "config", setting, hook)
    assert texts(build([work])) == {"a.py": "changed"} and not (tmp_path / "ran").exists()
    git(work, "ls-files")
    assert (tmp_path / "ran").exists()


def test_accents_match_however_they_are_composed():
    assert ignore.Rules({".gitignore": "priv\u00e9/".encode()}.get).ignores("prive\u0301/a.py")


def test_one_file_on_disk(tmp_path):
    work = commit(tmp_path / "work", {".gitignore": "build/\n", "src/.stenoignore": "keys.py\n", "src/keys.py": ""})
    write(tmp_path, {".gitignore": "*.py\n"})
    (work / "link.py").symlink_to("src/keys.py")
    found = [ignore.is_ignored(work / path) for path in ("build/new/a.py", "src/keys.py", "link.py", "src/a.py")]
    assert found == [True, True, True, False]
    assert ignore.is_ignored(tmp_path / "loose" / "a.py")
