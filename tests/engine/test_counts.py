import random
from collections import Counter

import pytest

from stenocode.engine import shortening
from stenocode.engine.counts.mixture import line_evidence
from stenocode.engine.counts.symbols import END_OF_LINE, VIEWS, symbols
from stenocode.engine.counts.tables import Table, count_files, count_occurrences
from stenocode.engine.format_1 import relations
from stenocode.engine.reader import Reader
from stenocode.languages import named
from tests import projects

PYTHON = named("python")


def count(table, above, symbol, view, language=PYTHON):
    return line_evidence([table], above, [symbol], language).counts[0, VIEWS.index(view), 0]


def test_counts_match_a_plain_counter_and_survive_storage(tmp_path):
    rng = random.Random(0)
    stream = rng.choices(["a", "bb", "é", " (", " )", END_OF_LINE], k=2000)
    count_occurrences([stream], PYTHON).save(tmp_path)
    table = Table.load(tmp_path)
    for (first, second, third), times in Counter(zip(stream, stream[1:], stream[2:], strict=False)).items():
        if END_OF_LINE not in (first, second):
            assert count(table, [first, second], third, (1, 2)) == times
    assert count(table, ["a", "a"], "unheard", (1, 2)) == 0


def test_the_callee_view_sees_across_other_arguments():
    r = named("r")
    table = count_occurrences([symbols(r.lex("plot(f(x), y, xlab = 1)\n"))], r)
    assert count(table, symbols(r.lex("plot(a[[1]], ")), "xlab", ("callee", "bracket", 1), r) == 1
    assert count(table, symbols(r.lex("mean(a[[1]], ")), "xlab", ("callee", "bracket", 1), r) == 0


def test_a_limit_on_entries_keeps_every_word():
    files = [symbols(PYTHON.lex(projects.made_up("py", seed))) for seed in range(20)]
    whole, small = count_files([files], PYTHON, 10**6), count_files([files], PYTHON, 2000)
    assert len(small.keys) <= 2000 < len(whole.keys)
    assert small.frequencies.all()
    assert count(small, ["self", " ."], "request", (1, 2)) == 20


@pytest.mark.parametrize(
    ("name", "short"),
    [("getElementById", "gEBI"), ("read_csv", "rc"), ("read.csv", "rc"), ("return", "re"), ("HTTPServer", "HS"),
     ("MAX_SIZE", "MS"), ("__init__", "in"), ("größe", "gr"), ("_1a", "_1a")],
)  # fmt: skip
def test_standard_shorthand(name, short):
    assert shortening.shorthand(name) == short


@pytest.mark.parametrize(
    ("typed", "relation"),
    [("afk", relations.STANDARD), ("addfk", relations.LEADING), ("a", relations.LEADING),
     ("adfgn", relations.SCATTERED), ("add_foreign_keys", relations.KEPT), ("fk", None),
     ("akf", None), ("aFK", None)],
)  # fmt: skip
def test_relations(typed, relation):
    assert relations.relation(typed, "add_foreign_keys") == relation


@pytest.mark.parametrize(("language", "extension"), [("python", "py"), ("javascript", "js"), ("r", "R")])
def test_a_reader_that_followed_edits_sees_what_a_new_one_sees(language, extension, monkeypatch):
    monkeypatch.setattr("stenocode.languages.incremental._PART_CHARS", 300)
    rng, warm = random.Random(0), Reader(named(language))
    lines = projects.made_up(extension, 0, parts=30).splitlines(keepends=True)
    for _ in range(150):
        edit = rng.choice(
            ["x = 1\n", "\n", "# note\n", '"""\n', "/* a\n", "`\n", "<div>\n", "'" + "long " * 40 + "'\n"]
        )
        at = rng.randrange(len(lines))
        lines[at : at + rng.randrange(2)] = [edit]
        at = rng.randrange(len(lines))
        request = "".join(lines[:at]), lines[at][: rng.randrange(len(lines[at]))], "".join(lines[at + 1 :])
        seen, fresh = warm.read(*request), Reader(named(language)).read(*request)
        assert (seen.line, seen.above, seen.below, seen.window) == (fresh.line, fresh.above, fresh.below, fresh.window)
        assert seen.file.keys.tolist() == fresh.file.keys.tolist()
        assert "".join(text for _, text in seen.line) == request[1]


@pytest.mark.parametrize("inner_lines", [0, 1, 19, 20, 21])
def test_a_reader_that_followed_the_typing_of_a_multi_line_f_string_sees_what_a_new_one_sees(inner_lines):
    lines = ["w = 0\n", 'x = f"a {g(\n', *["  b,\n"] * inner_lines, ')} c" + d\n', "y = 1\n"]
    warm = Reader(named("python"))
    for at in [*range(len(lines) + 1), *reversed(range(len(lines))), len(lines)]:
        request = "".join(lines[:at]), "z", ""
        seen, fresh = warm.read(*request), Reader(named("python")).read(*request)
        assert (seen.line, seen.above, seen.window) == (fresh.line, fresh.above, fresh.window)
