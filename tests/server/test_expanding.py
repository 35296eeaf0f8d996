"""The expand and cycle keys change the line that they were pressed on, in the same way whenever the answer comes."""

import os
import random
import re

import pytest

from stenocode.errors import StenoError
from stenocode.server.client import Tab
from stenocode.server.connection import Connection
from tests.server.samples import OPENING, PYTHON, TYPED, at_once
from tests.server.scripted import COMMAND

EXPAND, CYCLE = "stenocode.expandLine", "stenocode.nextExpansion"


def press(editor, tab, key):
    """A key in an editor that closes brackets, passes over them unseen, and sends commands with no position."""
    if key in (EXPAND, CYCLE):
        return editor.server.ask("workspace/executeCommand", {"command": key})
    if key in "({":
        tab.edit(tab.cursor, tab.cursor, "()" if key == "(" else "{}")
        tab.move(tab.cursor - 1)
    elif key == ")":
        tab.move(tab.cursor + 1)
    else:
        tab.type(key)
    return None


@pytest.mark.parametrize("seed", range(8))
def test_commands_give_the_same_text_however_far_the_typing_is_ahead(editor, root, seed):
    chance, keys = random.Random(seed), []
    for line in chance.choices(["d f(q):", "n = l(q)", "n = l(q", "i q:", "q = {", "t q", "r s.size()", "qq = 2"], k=6):
        keys += [*line, EXPAND, *[CYCLE] * (line.startswith("r") * chance.randint(0, 2))]
    keys += "end"

    def typed(bursts):
        tab = editor.open(root / "a.py", "x = 1\n\nlast = 2\n")
        tab.move(6)
        for burst in bursts:
            with at_once(editor):
                numbers = [press(editor, tab, key) for key in burst]
            for number in filter(None, numbers):
                editor.server.answer(number)
        return tab.text

    prompt = typed([key] for key in keys)
    assert prompt.count("\n") == 9 + keys.count("{") and re.search(r"\n *end(\n *})*\nlast = 2\n$", prompt)
    cuts = [0, *sorted(chance.sample(range(len(keys)), 5)), len(keys)]
    assert typed([keys]) == typed(keys[low:high] for low, high in zip(cuts, cuts[1:], strict=False)) == prompt


def test_a_command_applies_at_the_line_column_and_file_that_it_names(editor, root):
    tab = editor.open(root / "sub" / "a.py", "x = '😀' + l()\nt 1\n")
    editor.open(root / "b.py").type("t 2")
    editor.server.request("workspace/executeCommand", {"command": EXPAND, "arguments": [1, 13, "sub/a.py"]})
    assert [each.text for each in editor.tabs.values()] == ["x = '😀' + len(\n    \n)\nt 1\n", "t 2"]
    with pytest.raises(StenoError, match="a line, a column and a file"):
        editor.server.request("workspace/executeCommand", {"command": EXPAND, "arguments": [0, 1]})
    assert tab.version == 2


def test_a_line_is_read_as_it_stood_at_the_key(editor, root):
    tab = editor.open(root / "a.py", "x = 1\ny = q\n")
    params = {"textDocument": {"uri": tab.uri}, "position": {"line": 1, "character": 0}, "advance": False}
    prompt, at_key = editor.server.request("stenocode/expand", params)["newText"], {"text": tab.text, "line": 1}
    with at_once(editor):
        number = editor.server.ask("stenocode/expand", params)
        tab.type("more = 2")
        tab.edit(0, 0, "\n")
    params["position"]["line"] = 2
    assert editor.server.answer(number)["newText"] == prompt != "y = q"
    assert editor.server.request("stenocode/expand", params | {"atKey": at_key})["newText"] == prompt
    assert editor.server.request("stenocode/expand", params)["newText"] != prompt


def test_only_the_line_at_the_cursor_is_cycled(editor, root):
    tab = editor.open(root / "a.py", PYTHON + OPENING + TYPED)
    tab.expand()
    tab.type(f"x = 1\n{TYPED}")
    tab.expand()
    text = tab.text
    for place in (0, text.index("x = 1")):
        tab.move(place)
        assert tab.cycle() is None
    tab.move(len(PYTHON + OPENING) + 2)
    tab.cycle()
    assert tab.text == text.replace(OPENING + "return", OPENING + "raise")


def test_a_line_whose_brackets_were_opened_up_can_be_cycled(editor, root):
    tab = editor.open(root / "a.py", "r s.f()")
    tab.move(len(tab.text) - 1)
    tab.expand()
    tab.type("a=1")
    tab.cycle()
    assert tab.text == "raise self.f(\n    a=1\n)"


def test_saving_or_leaving_a_file_does_not_make_it_evidence_for_itself(editor, root):
    """What `q` becomes tells all that the engine knows."""

    def expanded(interlude):
        tab = editor.open(root / "own.py", PYTHON)
        tab.type("x = q")
        interlude(tab)
        line = tab.expand()
        editor.open(root / "own.py", "").close()
        return line

    def leave(tab):
        editor.open(root / "other.py", "").close()

    assert expanded(lambda tab: None) == expanded(Tab.save) == expanded(leave) != "x = q"


def test_typing_on_in_another_file_does_not_make_it_evidence_either(editor, root):
    tab, other = editor.open(root / "a.py", "x = q\n"), editor.open(root / "b.js")
    params = tab.here() | {"position": {"line": 0, "character": 0}, "advance": False}
    prompt = editor.server.request("stenocode/expand", params)
    other.type("a")
    with at_once(editor):
        number = editor.server.ask("stenocode/expand", params)
        other.type("b")
    assert editor.server.answer(number) == prompt


@pytest.mark.parametrize(
    "text",
    [
        "!ls -l -t",
        "  !ls -l",
        "files = !ls -l",
        "a, b = %sx ls -l",
        "%ls -l",
        "%%time -l",
        "!ls \\\n  -a \\\n  -l",
        "\n%%bash\nls -l",
        "pip install -t x",
        "ls -l",
        "!cat a |\n  wc -l",
        "# Count\n%%bash\nwc -l",
        "?l",
        "l??",
    ],
)
def test_commands_to_a_notebooks_kernel_are_left_alone(editor, root, text):
    tab = editor.open(root / "a.ipynb", text, "python")
    assert tab.complete() == [] and tab.suggest(explicit=True) is None
    tab.expand()
    assert tab.text.rstrip() == text


@pytest.mark.parametrize("text", ["x = (a\n  != l)", "x = (a\n  % l)", "ls = l", "!ls\nl", "%%time\nl"])
def test_python_that_looks_like_such_a_command_is_expanded(editor, root, text):
    assert "len" in editor.open(root / "a.ipynb", text, "python").expand()


def test_requests_before_initialize_and_after_shutdown_are_refused(model_home, project):
    server = Connection(COMMAND, os.environ, lambda *_: None, 120)
    start = {"processId": None, "rootUri": None, "capabilities": {}}
    here = {"textDocument": {"uri": "untitled:a"}, "position": {"line": 0, "character": 0}}

    def refused(code, *requests):
        for request in [("textDocument/completion", here), ("textDocument/completion", 3), ("no/such", {}), *requests]:
            with pytest.raises(StenoError, match=code):
                server.request(*request)

    try:
        refused("-32002", ("shutdown",), ("stenocode/expand", here))
        server.request("initialize", start)
        with pytest.raises(StenoError, match="-32600"):
            server.request("initialize", start)
        server.request("shutdown")
        refused("-32600", ("shutdown",), ("initialize", start))
        server.notify("exit")
        assert server.process.wait(120) == 0
    finally:
        server.process.kill()
