import pytest

import stenocode
from stenocode.server.client import Editor
from tests.engine import quality


def test_unseen_lines_come_out_right_through_the_real_server(model_home, project):
    with Editor(project) as editor:

        def answer(task, language, extension, above, typed):
            tab = editor.open(project / f"new.{extension}", above + typed)
            if task == "complete":
                found = next((word for word in tab.complete() if not typed.endswith(word)), None)
            else:
                found = tab.expand(task)
            tab.close()
            return found

        reached = quality.accuracy(answer, stenocode.load().abbreviations)
    assert quality.under(quality.FLOORS, reached) == {}


@pytest.mark.parametrize(
    ("typed", "expanded"),
    [
        ("if amount>tot", "if amount > total:\n        "),
        ("print(amt,tot", "print(amount, total)\n    "),
        ("ret amt", "return amount\n"),
    ],
)
def test_the_next_line_is_indented_for_the_ending_that_free_typing_has_added(model_home, project, typed, expanded):
    above = "def pay(amount, total):\n    "
    with Editor(project) as editor:
        tab = editor.open(project / "new.py", above + typed)
        tab.expand("free")
        assert tab.text == above + expanded


def test_an_editor_that_has_opened_the_next_line_is_told_what_it_lacks(model_home, project):
    text = "def pay(amount, total):\n    if amount>tot\n    "
    with Editor(project) as editor:
        here = editor.open(project / "new.py", text).here() | {"position": {"line": 1, "character": 0}}
        edit = editor.server.request("stenocode/expand", here | {"mode": "free", "advance": False})
    assert (edit["newText"], edit["indent"]) == ("    if amount > total:", "    ")
