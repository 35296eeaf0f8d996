"""The completion list, from the real engine. Many editors take its first item on Enter."""

import shutil

import pytest

from stenocode.server.client import Editor

RIVALS = "password = passage = Trueish = Nonesuch = breaker = totals = elsewhere = nullable = this_one = TRUEs = 1\n"


@pytest.fixture(scope="module")
def real(trained_home, tmp_path_factory):
    root = tmp_path_factory.mktemp("lists")
    shutil.copytree(trained_home / "models", root / "models")
    with Editor(root, env={"STENO_HOME": str(root)}) as editor:
        yield editor, root


@pytest.fixture
def opened(real):
    editor, root = real

    def open_at_caret(name, text):
        tab = editor.open(root / name, text.replace("^", ""))
        tab.move(text.index("^") if "^" in text else len(text))
        return tab

    yield open_at_caret
    for tab in list(editor.tabs.values()):
        tab.close()


@pytest.mark.parametrize(
    ("name", "text", "word"),
    [
        ("a.py", "pass", "pass"),
        ("a.py", "return True", "True"),
        ("a.py", "x = None", "None"),
        ("a.py", "total = 1\nreturn total", "total"),
        ("a.py", "total = total", "total"),
        ("a.py", "return total^\n\ntotal = 1\n", "total"),
        ("a.py", "t = 1\nreturn t", "t"),
        ("A.java", "} else", "else"),
        ("A.java", "Object x = null", "null"),
        ("a.js", "return this", "this"),
        ("a.js", "break", "break"),
        ("a.R", "x <- TRUE", "TRUE"),
        ("a.R", "total <- 1\ntotal", "total"),
    ],
)
def test_a_finished_word_heads_its_own_list(opened, name, text, word):
    first, *others = opened(name, RIVALS * 3 + text).complete()
    assert first == word and others and word not in others


def test_a_word_that_only_the_model_knows_is_finished_and_a_mere_start_is_not(opened):
    assert opened("a.py", "selfish = 1\ndef f(self").complete()[0] == "self"
    assert opened("a.py", RIVALS + "x = passw").complete()[0] == "password"


@pytest.mark.parametrize("name", ["a.py", "A.java", "a.js", "a.R"])
@pytest.mark.parametrize("end", ["0", "0.", "0.5", ".5", "1e", "1e-3", "0xf", "10L", "1_0", "0.^5", "...", '"a"'])
def test_no_list_opens_in_a_number_or_against_a_literal(opened, name, end):
    if (name, end) != ("a.R", "1_0"):
        assert opened(name, f"{RIVALS}timeout = {end}").complete() == []


@pytest.mark.parametrize(
    ("text", "taken"), [("cra^tes", "crates"), ("c^es", "crates"), ("^crates", "crates"), ("cra^other", "cratesother")]
)
def test_taking_a_word_from_inside_it_does_not_double_its_end(real, opened, text, taken):
    tab = opened("a.py", "x = f(crates)\n" * 5 + f"x = f({text})")
    items = real[0].server.request("textDocument/completion", tab.here())["items"]
    tab.apply(next(item["textEdit"] for item in items if item["label"] == "crates") | {"version": tab.version})
    assert tab.text.endswith(f"\nx = f({taken})")


def test_lists_at_two_places_before_any_edit(opened):
    tab = opened("a.py", RIVALS + "passw^\npassa")
    assert tab.complete()[0] == "password"
    tab.move(len(tab.text))
    assert tab.complete()[0] == "passage"
