"""Previews, marks, choices, and what is learned from them."""

import json
import random

import pytest

from stenocode.engine import user_habits
from stenocode.languages import named
from stenocode.server import alignment
from stenocode.server.client import Editor
from tests.server.samples import LINE, OPENING, PYTHON, events, settle
from tests.server.scripted import BLOCK, COMMAND


@pytest.fixture
def free(model_home, project):
    with Editor(project, {"simulatedUser": "tester", "gates": "none"}, command=COMMAND) as editor:
        yield editor


def marked(editor, tab):
    settle(editor)
    return [tab.text[tab.offset(each["range"]["start"]) : tab.offset(each["range"]["end"])] for each in tab.hints]


def test_a_preview_is_taken_with_one_key_and_its_doubt_stays_marked(free, project, model_home):
    tab = free.open(project / "a.py", PYTHON + OPENING)
    tab.type("ret s")
    offer = tab.offer()
    assert (offer["text"], offer["isPreview"], offer["doubts"]) == (f"    {LINE}", True, [[16, 28]])
    assert tab.suggest() is None  # An editor that cannot show one gets none.
    tab.offer()
    tab.take()
    assert tab.text.endswith(OPENING + LINE) and marked(free, tab) == ["ledger_total"]
    assert free.saved == len(LINE) - len("ret s") - 1
    [taken] = [event for event in events(model_home, "suggest") if event["outcome"] == "accepted"]
    assert (taken["suggestion_start"], taken["inserted_chars"]) == ("preview", free.saved + 1)
    tab.type(" + 1\n" * 30)
    tab.move(tab.text.rindex("ledger_total") + 3)
    assert marked(free, tab) == ["ledger_total"] and "self.ledger_tally(amount, currency) + 1" in tab.cycle()
    assert marked(free, tab) == []


def test_a_suggestion_of_several_lines_is_taken_whole_or_in_parts(free, project, model_home):
    tab = free.open(project / "a.py", "with")
    assert tab.suggest() == BLOCK
    tab.accept(len(" ledger:"))
    assert tab.suggest() == BLOCK[8:]
    tab.accept(len("\n    ledger.open()"))
    assert tab.suggest() == "\n    ledger.close()"
    tab.accept()
    tab.type("\n")
    settle(free)
    assert free.saved == len(" ledger:\nledger.open()\nledger.close()") - 3
    assert events(model_home, "suggest")[0]["outcome"] == "accepted"


def test_a_word_that_cannot_be_told_stays_and_marks_last_until_touched_or_confirmed(free, project):
    tab = free.open(project / "a.py", "")
    tab.type("x = cfg + zq")
    assert tab.expand() == "x = configure + zq" and marked(free, tab) == ["configure", "zq"]
    assert "zinc_queue" in tab.hints[1]["message"]
    tab.edit(0, 0, "import a\n")
    tab.edit(tab.text.index("x ="), tab.text.index(" ="), "total")
    assert marked(free, tab) == ["configure", "zq"]
    tab.move(tab.text.index("zq"))
    assert tab.command("stenocode.keepGuess", tab.here()) and marked(free, tab) == ["configure"]
    tab.edit(tab.text.index("ure"), tab.text.index(" +"), "")
    assert marked(free, tab) == [] and not tab.command("stenocode.keepGuess", tab.here())
    assert free.saved == len("config") - len("cfg") - 1


def test_the_alternatives_key_goes_round_the_word_at_the_cursor(free, project):
    tab = free.open(project / "a.py", "")
    tab.type("x = cfg + zq")
    tab.expand()
    tab.move(5)
    answer = free.server.request("stenocode/cycle", tab.here())
    assert (answer["choices"], answer["chosen"]) == (["configure", "config", "cfg"], 1)
    tab.apply(answer)
    assert [tab.cycle() for _ in range(3)] == ["x = cfg + zq", "x = configure + zq", "x = config + zq"]
    assert marked(free, tab) == ["zq"] and free.saved == len("config") - len("cfg") - 4
    tab.move(tab.text.index("zq"))
    params = {"textDocument": {"uri": tab.uri}, "range": dict.fromkeys(("start", "end"), tab.position(tab.cursor))}
    fixes = free.server.request("textDocument/codeAction", params | {"context": {"diagnostics": [], "triggerKind": 2}})
    assert [fix["title"] for fix in fixes] == ["Change to zinc_queue", "Keep zq"]
    free.server.request("workspace/executeCommand", fixes[0]["command"])
    assert tab.text == "x = config + zinc_queue\n"


def test_a_line_is_expanded_in_place_with_its_cursor(free, project):
    tab = free.open(project / "a.py", "f('😀', l(a), b)\nnext\n")
    tab.move(tab.text.index("(a"))
    tab.apply(free.server.request("stenocode/expand", tab.here() | {"stay": True}))
    assert (tab.text[: tab.cursor], tab.text[tab.cursor :]) == ("f('😀', len", "(a), b)\nnext\n")
    tab.edit(len(tab.text), len(tab.text), "t 1")
    tab.command("stenocode.expandLineInPlace", tab.here())
    assert tab.text.endswith("next\nreturn 1")


def test_a_word_that_was_repaired_once_is_right_the_next_time(model_home, project, steno):
    above = "".join(f"{name} = load({name})\n" for name in ["config_group"] * 6 + ["color_flag"])
    with Editor(project) as editor:
        tab = editor.open(project / "a.py", above)
        tab.type("print(cfg")
        wrong = tab.expand()
        meant = "color_flag" if wrong != "print(color_flag)" else "config_group"
        tab.edit(len(above) + len("print("), len(tab.text) - 2, meant)
        tab.move(len(tab.text))
        tab.type("x")
        tab.edit(len(above), len(tab.text), "print(cfg")
        assert tab.expand() == f"print({meant})"
        assert steno("habits")["words"] == {"cfg": [meant]}

        editor.server.notify("workspace/didChangeConfiguration", {"settings": {"stenocode": {"learning": False}}})
        tab.edit(len(above), len(tab.text), "print(cfg")
        assert tab.expand() == wrong
    assert "Nothing was learned of 'other'" in steno("habits", "--forget", "other", status=1)
    assert steno("habits", "--forget", meant)["words"] == {}
    assert steno("habits", "--clear") == {"words": {}, "ways": {}} and not user_habits.path().exists()


@pytest.mark.parametrize(("name", "options"), [("private.py", {}), ("a.py", {"learning": False})])
def test_nothing_is_learned_from_an_ignored_file_or_when_it_is_off(model_home, project, name, options):
    (project / ".gitignore").write_text("private.py\n")
    with Editor(project, options, command=COMMAND) as editor:
        tab = editor.open(project / name, "x = cfg + zq")
        tab.expand()
        tab.move(5)
        assert tab.cycle() == "x = config + zq"
    assert not user_habits.path().exists()


def test_an_undone_line_and_another_word_teach_nothing(model_home, project):
    with Editor(project, command=COMMAND) as editor:
        for later in ("r s.size(l)", "return self.size(amount)"):
            tab = editor.open(project / "a.py", "r s.size(l)")
            tab.expand()
            tab.edit(0, len(tab.text) - 1, later)
            tab.close()
    assert json.loads(user_habits.path().read_text())["words"] == {}


def test_a_rewritten_line_an_undo_and_half_a_repair_teach_nothing(free, project):
    tab = free.open(project / "a.py", "x = cfg + zq")
    for steps in (
        ["", "y = config_file + z"],
        ["y = config_file + z"],
        ["x = cfg + zq"],
        ["x = confg + zq", "x = configure + zq"],
    ):
        tab.edit(0, len(tab.text), "x = cfg + zq")
        tab.expand()
        for line in steps:
            tab.edit(0, len(tab.text) - 1, line)
            tab.save()
        tab.move(len(tab.text))
        tab.type("a")
    assert tab.complete() is not None and user_habits.load().words == {}


def test_marks_and_the_count_follow_undo_redo_breaks_and_pastes(free, project):
    tab = free.open(project / "a.py", "x = cfg + zq")
    tab.expand()
    expanded = tab.text
    tab.edit(0, len(tab.text), "x = cfg + zq")
    assert (marked(free, tab), free.saved) == ([], -1)
    tab.edit(0, len(tab.text), expanded)
    assert (marked(free, tab), free.saved) == (["configure", "zq"], len("configure") - len("cfg") - 2)
    tab.edit(4, 4, "(\n    ")
    assert marked(free, tab) == ["configure", "zq"]
    tab.edit(10, 19, "pasted_name\n" * 100)
    assert "configure" not in marked(free, tab) and free.saved <= len("configure") - len("cfg") - 2


def test_damaged_habits_are_left_out(model_home, project):
    user_habits.path().parent.mkdir()
    user_habits.path().write_text("{")
    with Editor(project) as editor:
        assert "amount" in editor.open(project / "a.py", PYTHON + "amo").complete()
    assert user_habits.path().read_text() == "{"


def test_a_pause_and_a_language_switch_leave_only_a_new_line(free, project):
    tab, other = free.open(project / "a.py", "ret s"), free.open(project / "b.js", "ret s")
    assert tab.command("stenocode.togglePause") is True
    assert (tab.offer(), tab.complete(), tab.status["isOn"]) == (None, [], False)
    assert tab.command("stenocode.togglePause") is False
    free.server.notify(
        "workspace/didChangeConfiguration", {"settings": {"stenocode": {"languages": {"python": False}}}}
    )
    assert other.offer() and tab.offer() is None and (other.status["isOn"], tab.status["isOn"]) == (True, False)
    tab.edit(0, len(tab.text), "t 1")
    tab.expand()
    assert tab.text == "t 1\n"
    free.server.notify(
        "workspace/didChangeConfiguration", {"settings": {"stenocode": {"languages": {"c": True}, "delay": -1}}}
    )
    settle(free)
    assert ["'languages' must be" in free.messages[0], "'delay' must be" in free.messages[1]] == [True, True]


def test_a_key_within_the_delay_calls_off_the_offer(model_home, project):
    with Editor(project, {"delay": 500}, command=COMMAND) as editor:
        tab = editor.open(project / "a.py", "ret s")
        number = editor.server.ask("stenocode/offer", tab.here())
        tab.type("e")
        assert editor.server.answer(number) is None and tab.offer()
    assert len(events(model_home, "suggest")) == 1


def test_beside_another_server_only_the_likeliest_words_are_listed(free, project):
    tab = free.open(project / "a.py", "ab1 = ab2 = ab3 = ab4 = ab")
    assert len(tab.complete()) >= 4
    free.server.notify("stenocode/beside", tab.here() | {"isBeside": True})
    assert [word for word in tab.complete() if word != "ab"] == ["ab1", "ab2"]


def test_the_tutorial_has_the_users_own_lines_and_no_string(model_home, project):
    code = PYTHON + 'connect(address, password="Xk9vLq2mPz7w")\n' * 4
    with Editor(project) as editor:
        tab = editor.open(project / "a.py", code)
        page = editor.server.request("stenocode/tutorial", tab.here() | {"keys": {"expand": "Alt+J"}})
        lines = page["text"].split("\n")
        assert "Alt+J" in page["text"] and LINE in page["text"] and "Xk9" not in page["text"]
        practice = editor.open(project / "b.py", page["text"])
        practice.move(practice.offset({"line": page["line"], "character": 0}))
        practice.type(lines[page["line"] - 2].lstrip("# "))
        assert practice.expand() == LINE
        assert "return" in editor.server.request("stenocode/letters", tab.here())["r"]


def test_the_first_suggestion_in_a_large_file_comes_from_the_rows_around(model_home, project):
    with Editor(project) as editor:
        tab = editor.open(
            project / "a.py", "quokka.weigh(scale)\n" * 9 + PYTHON * 200 + OPENING + "return self.ledger_"
        )
        assert tab.suggest() == "total(amount, currency)"
        tab.type("\nquokka.")
        assert tab.suggest().startswith("weigh")


@pytest.mark.parametrize("seed", range(40))
def test_pieces_are_aligned_in_order_and_by_kind(seed):
    rng, language = random.Random(seed), named("python")
    old, new = ("".join(rng.choices(["a", "bb", " ", "(", ")", ".", "é", "1"], k=rng.randrange(12))) for _ in range(2))
    pairs = sorted(alignment.aligned(old, new, language).items())
    assert [now for _, now in pairs] == sorted({now for _, now in pairs})
    for then, now in pairs:
        texts = old[slice(*then)], new[slice(*now)]
        assert texts[0] == texts[1] or all(map(language.word.fullmatch, texts))
    assert all(then == now for then, now in alignment.aligned(old, old + " + z", language).items())
