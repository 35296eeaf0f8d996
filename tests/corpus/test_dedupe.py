import random
from itertools import combinations

import polars as pl
import pytest

from stenocode.corpus import build as building
from stenocode.corpus import minhash, shards, splits
from stenocode.corpus.build import build
from tests.corpus.repos import clone, code, commit, project, reasons, texts, write


def edited(text, lines, seed=0):
    rows = text.splitlines(keepends=True)
    return code(f"edit{seed}", lines) + "".join(rows[lines:])


def families(*folders):
    """The folders' names, grouped."""
    grouped = {}
    for repository in build(folders).repositories:
        grouped.setdefault(repository.family, []).append(repository.source.rpartition("/")[2])
    return sorted(map(sorted, grouped.values()))


def test_each_cluster_keeps_one_member_whatever_the_order(tmp_path):
    text = code(1, 100)
    first = write(tmp_path / "a", {"deep/er/x.py": text, "y.py": edited(text, 3), **project("a")})
    second = write(tmp_path / "b", {"z.py": edited(text, 3).replace("\n", "\r\n"), "far.py": edited(text, 30, 1)})
    snapshot = build([first, second])
    assert len({"deep/er/x.py", "y.py", "z.py"} & set(texts(snapshot))) == 1 and "far.py" in texts(snapshot)
    assert sum(snapshot.dropped.values()) == 2
    assert build([second, first]).digest == snapshot.digest
    alone = build([first])
    assert alone.why("x.py") == [
        {"repository": str(first), "path": "deep/er/x.py", "reason": "near_duplicate", "detail": f"of {first}/y.py"}
    ]
    assert "z.py" in texts(build([second]))


def test_short_files_and_shared_licence_headers_do_not_merge(tmp_path):
    header = "/*\n" + "".join(f" * licence words {index} and more of them\n" for index in range(200)) + " */\n"
    files = {f"C{index}.java": f"{header}package a.b;\nclass C{index} {{}}\n" for index in range(5)}
    files |= {
        "a.py": "x = 1\n",
        "b.py": "x == 1\n",
        "c.py": "()\n",
        "d.py": "[]\n",
        "a.R": "x = 1\n",
        "e.py": "x = 1\n",
    }
    assert reasons(build([write(tmp_path / "a", files)])) == {"e.py": "duplicate"}


def test_pairs_on_either_side_of_the_threshold_agree_with_their_true_similarity(tmp_path):
    draw, files, alike = random.Random(0), {}, set()
    for index in range(150):
        text = code(index, 100)
        files[f"{index}a.py"], files[f"{index}b.py"] = text, edited(text, draw.randrange(8, 15), index)
        words = [minhash.words(files[f"{index}{side}.py"]) for side in "ab"]
        first, second = ({tuple(w[at : at + 5]) for at in range(len(w) - 4)} for w in words)
        if len(first & second) >= 0.8 * len(first | second):
            alike.add(f"{index}b.py")
    dropped = set(reasons(build([write(tmp_path / "a", files)])))
    assert 50 < len(alike) < 120 and dropped <= alike and len(dropped) >= 0.97 * len(alike)


def test_a_bucket_larger_than_the_comparison_window_is_one_cluster(tmp_path):
    files = {f"{index}.py": edited(code(0, 100), 1, index) for index in range(200)}
    assert list(texts(build([write(tmp_path / "a", files)]))) == ["0.py"]


def test_a_dropped_file_is_near_the_one_that_is_kept(tmp_path):
    lines = code(0, 400).splitlines(keepends=True)
    files = {f"{index * 7 % 30}.py": "".join(lines[index * 8 :][:100]) for index in range(30)}
    files |= {f"copies/{path}": text for path, text in files.items()}
    snapshot = build([write(tmp_path / "a", files)])
    kept = {path: minhash.shingles(text) for path, text in texts(snapshot).items()}
    for path, detail in snapshot.verdicts().drop_nulls("reason").select("path", "detail").collect().rows():
        assert minhash.jaccard(minhash.shingles(files[path]), kept[detail.rpartition("/")[2]]) >= 0.8
    assert len(kept) >= 10 and all(minhash.jaccard(*pair) < 0.8 for pair in combinations(kept.values(), 2))


def restyled(text):
    """Another naming style and added types, which leave no run of five words as it was."""
    return text.replace("name_", "name").replace("call_", "Call").replace(" = ", ": Final[int] = ")


def test_an_old_release_joins_its_restyled_repository(tmp_path):
    old = {f"shop/part{index}.py": code(index) for index in range(30)}
    new = {f"src/{path}": restyled(edited(text, 8, path)) for path, text in list(old.items())[1:]}
    repository = commit(tmp_path / "repository", new | project("later", 8) | project("test", 50, "tests"))
    namesake = write(tmp_path / "namesake", {path: restyled(code(path)) for path in old})
    found = families(write(tmp_path / "release", old), repository, namesake)
    assert found == [["namesake"], ["release", "repository"]]


@pytest.mark.parametrize("style", [str, restyled])
def test_a_bare_template_does_not_join_the_projects_that_were_made_from_it(tmp_path, style):
    template = project("template", 10, "config") | {"manage.py": code("manage")}
    made = {path: style(text) for path, text in template.items()}
    folders = [write(tmp_path / name, made | project(name, count)) for name, count in (("a", 4), ("b", 5), ("c", 6))]
    assert families(*folders, write(tmp_path / "template", template)) == [["a", "template"], ["b"], ["c"]]


def test_forks_are_found_by_history_and_by_content(tmp_path):
    origin = commit(tmp_path / "origin", project("a"))
    rewritten = commit(clone(origin, tmp_path / "rewritten"), {path: code(path) for path in project("a")})
    (rewritten / ".git" / "config").write_text("")
    commit(origin, project("later", 2))
    copy = write(tmp_path / "copy", {f"pkg/{path}": edited(text, 1) for path, text in project("a").items()})
    other = commit(tmp_path / "other", project("b"))
    assert families(origin, rewritten, copy, other) == [["copy", "origin", "rewritten"], ["other"]]


def test_a_shared_library_does_not_join_projects(tmp_path):
    library = project("lib", 30, "deps/lib")
    folders = [write(tmp_path / name, library | project(name, 4)) for name in "ab"]
    folders += [write(tmp_path / "c", project("lib", 30, "lib") | project("c", 40))]
    assert families(*folders) == [["a"], ["b"], ["c"]]


def test_a_shared_template_does_not_join_projects_even_with_its_root_commit(tmp_path):
    folders = [commit(commit(tmp_path / name, project("template", 6)), project(name, 6)) for name in "ab"]
    assert families(*folders) == [["a"], ["b"]]


def test_a_large_template_does_not_join_projects_whose_own_files_have_the_same_names(tmp_path):
    template = project("template", 8, "config") | {"manage.py": code("manage")}
    folders = [write(tmp_path / n, template | {f"app{i}.py": code(f"{n}{i}", 90) for i in range(3)}) for n in "ab"]
    assert families(*folders) == [["a"], ["b"]]


def test_a_template_does_not_join_projects_that_wrote_their_code_into_its_files(tmp_path):
    template = project("template", 20, "config") | {"models.py": code(1, 90), "views.py": code(2, 90)}
    grown = ({path: template[path] + code(n + path, 300) for path in ("models.py", "views.py")} for n in "ab")
    assert families(*(write(tmp_path / n, template | own) for n, own in zip("ab", grown, strict=True))) == [
        ["a"],
        ["b"],
    ]


def test_a_copy_stays_in_the_family_when_some_files_are_heavily_edited(tmp_path):
    files = project("a", 9) | {f"top{index}.py": code(index, 90) for index in range(3)}
    copy = files | {f"top{index}.py": edited(code(index, 90), 30, index) for index in range(3)}
    assert families(write(tmp_path / "a", files), write(tmp_path / "b", copy)) == [["a", "b"]]


def test_splits_hold_as_the_corpus_grows_and_overlap_is_measured(tmp_path, monkeypatch):
    monkeypatch.setattr(splits, "TEST_SHARE", 0.5)
    common = {"common.py": code("common")}
    folders = [commit(tmp_path / f"r{index}", project(f"r{index}") | common) for index in range(8)]
    before = build(folders)
    places = {r.id: (r.family, r.split) for r in before.repositories}
    tested = sum(split == "test" for _, split in places.values())
    assert 0 < tested < 8
    assert before.overlap["test_files_also_in_train"] == tested and before.overlap["shingles_also_in_train"] == 0
    assert before.scan().filter(pl.col("path") == "common.py").collect()["split"].to_list() == ["train"]
    copies = [commit(tmp_path / f"a{index}", project(f"r{index}")) for index in range(8)]
    after = {r.id: (r.family, r.split) for r in build([*copies, *folders]).repositories}
    assert all(after[str(f)] == after[str(c)] == places[str(f)] for f, c in zip(folders, copies, strict=True))


def test_many_shards_in_many_processes_give_the_same_corpus(tmp_path, monkeypatch):
    folder = write(tmp_path / "a", project("a", 20) | {"z.py": edited(code("a0"), 1)})
    expected = build([folder])
    monkeypatch.setenv("STENO_HOME", str(tmp_path / "second"))
    monkeypatch.setenv("STENO_WORKERS", "2")
    monkeypatch.setattr(shards, "SHARD_BYTES", 10_000)
    monkeypatch.setattr(building, "_BYTES_WORTH_PROCESSES", 0)
    snapshot = build([folder])
    assert snapshot.digest == expected.digest and snapshot.scan().collect().equals(expected.scan().collect())
    assert snapshot.dropped == {"near_duplicate": 1}
