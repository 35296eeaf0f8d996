import random

from stenocode.corpus import ignore
from tests.corpus.repos import commit, git, write


def test_patterns_agree_with_git(tmp_path):
    names = ["a", "b", "ab", "a.py", "c d"]
    files = [f"{x}/{y}/{z}" for x in names[:3] for y in names[:3] for z in names] + ["a.py", "a/a.py", "b/c d"]
    work = commit(tmp_path / "work", dict.fromkeys(files, ""))
    parts = [*names, "*", "**", "?", "a*", "*.py", "[ab]", "[!a]", "[a-c]*", "*a*b*", "c\\ d", "[[:alpha:]]"]
    draw = random.Random(0)

    def line():
        path = "/".join(draw.choices(parts, k=draw.choice([1, 1, 2, 3])))
        return draw.choice(["", "", "!"]) + draw.choice(["", "", "/"]) + path + draw.choice(["", "", "/", " "]) + "\n"

    for _ in range(150):
        rules = {name: line() + line() + line() for name in (".gitignore", "a/.gitignore")}
        write(work, rules)
        expected = git(work, "check-ignore", "--no-index", "--stdin", input="\n".join(files), check=False)
        ours = ignore.on_disk(work)
        assert [path for path in files if ours.ignores(path)] == expected.splitlines(), rules


def test_accents_match_however_they_are_composed():
    assert ignore.Rules({".gitignore": "priv\u00e9/".encode()}.get).ignores("prive\u0301/a.py")


def test_one_file_on_disk(tmp_path):
    work = commit(tmp_path / "work", {".gitignore": "build/\n", "src/.stenoignore": "keys.py\n", "src/keys.py": ""})
    write(tmp_path, {".gitignore": "*.py\n"})
    (work / "link.py").symlink_to("src/keys.py")
    found = [ignore.is_ignored(work / path) for path in ("build/new/a.py", "src/keys.py", "link.py", "src/a.py")]
    assert found == [True, True, True, False]
    assert ignore.is_ignored(tmp_path / "loose" / "a.py")
