import polars as pl
import pytest

from stenocode.datasets import cases, documents
from stenocode.datasets.cases import Sample, Words
from stenocode.datasets.code_lines import events
from stenocode.languages import named
from tests import projects


def lexed(*texts):
    rows = [("repo", f"{index}.py", "python", text) for index, text in enumerate(texts)]
    return documents.lex(pl.DataFrame(rows, schema=["repository", "path", "language", "text"], orient="row"))


def test_the_typists_follow_the_method():
    text = 'fresh_db = read_csv(xs)\n# return it\n"""return\nit"""\nx=1\nreturn fresh_db, xs, "return"\n'
    drawn = cases.draw(lexed(text), Sample(10, 0, 0, ("letters", "shorthand")), Words({"return"}, {"read_csv"}))
    assert drawn.filter(task="letters")["typed"].to_list() == ["fresh_db = read_csv(xs)", 'r fresh_db, xs, "return"']
    assert drawn.filter(task="shorthand")["typed"].to_list() == ["fresh_db = rc(xs)", 're fd, xs, "return"']
    assert all(text.startswith(before + truth) for before, truth in drawn.select("before", "truth").rows())


def test_samples_are_capped_per_file_and_repeatable():
    files = lexed(*(projects.made_up("py", seed) for seed in range(30)))
    drawn = cases.draw(files, Sample(110, 600, 7, ("letters",)), Words(()))
    assert dict(drawn["task"].value_counts().rows()) == {"letters": 110, "complete": 600, "suggest": 7}
    assert drawn.group_by("path", "task").len()["len"].max() == 20
    assert (drawn.filter(task="complete")["typed"] != "").mean() == pytest.approx(0.45, abs=0.06)
    assert drawn.equals(cases.draw(files[::-1], Sample(110, 600, 7, ("letters",)), Words(())))


def test_r_events_fall_in_rceds_groups():
    text = "library(dplyr)\nres <- df %>%\n  head(aa, bb = cc$dd, c(ee, ff = 1))\nplot(stats::sd)"
    assert {event.word: event.group for event in events(text, named("r"))} == {
        "library": "new-line function", "dplyr": "library", "res": "new-line variable", "df": "after <-",
        "head": "after %>%", "aa": "function positional argument", "bb": "function keyword argument", "cc": "after =",
        "dd": "after $", "ee": "c() positional argument", "ff": "c() keyword argument", "plot": "new-line function",
        "stats": "function positional argument", "sd": "after ::",
    }  # fmt: skip


def test_the_text_below_is_what_an_editor_would_send():
    text = projects.made_up("py", 0)
    [document] = documents.lex(pl.DataFrame({"repository": "a", "path": "a.py", "language": "python", "text": text}))
    drawn = cases.draw([document], cases.Sample(5, 5, 0, ("letters",), with_below=True), cases.Words(()))
    for task, before, truth, after in drawn.select("task", "before", "truth", "after").rows():
        rest = text[len(before) + len(truth) :].partition("\n")[0]
        assert before + truth + (rest if task == "complete" else "\n") + after == text
    assert set(drawn["task"]) == {"letters", "complete"}
