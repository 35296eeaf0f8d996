import json

import pytest

from stenocode.server.client import Editor
from stenocode.telemetry.stats import stats
from tests.server.samples import LINE, OPENING, PYTHON, TYPED, at_once, events, settle
from tests.server.scripted import COMMAND

HEAD = "return self.ledger_"
REST = LINE.removeprefix(HEAD)


@pytest.fixture
def logged(editor, shared):
    def read(kind=None):
        for tab in list(editor.tabs.values()):
            tab.close()
        settle(editor)
        return events(shared[2], kind)

    return read


@pytest.mark.parametrize(
    ("act", "outcome", "inserted"),
    [
        (lambda tab: tab.accept(), "accepted", len(REST)),
        (lambda tab: (tab.type(REST[:-1]), tab.suggest(), tab.accept()), "accepted", 1),
        (lambda tab: (tab.accept(5), tab.type("!")), "partly_accepted", 5),
        (lambda tab: (tab.accept(5), tab.type(REST[5:])), "partly_accepted", 5),
        (lambda tab: (tab.accept(), swap(tab, REST, "")), "cancelled", 0),
        (lambda tab: (tab.accept(5), swap(tab, REST[:5], "")), "cancelled", 0),
        (lambda tab: (tab.accept(), tab.backspace(len(REST) + 1)), "cancelled", 0),
        (lambda tab: (tab.accept(), tab.backspace(3)), "partly_accepted", len(REST) - 3),
        (lambda tab: (tab.accept(), tab.edit(0, 3, "")), "accepted", len(REST)),
        (lambda tab: tab.type(REST + "\n"), "typed_through", 0),
        (lambda tab: tab.type("tx"), "ignored", 0),
        (lambda tab: tab.backspace(), "ignored", 0),
        (lambda tab: tab.dismiss(), "cancelled", 0),
    ],
)
def test_outcomes_of_a_suggestion(editor, root, logged, act, outcome, inserted):
    tab = editor.open(root / "a.py", PYTHON + OPENING + HEAD)
    assert tab.suggest() == REST
    act(tab)
    assert [(event["outcome"], event.get("inserted_chars", 0)) for event in logged()] == [(outcome, inserted)]


def test_an_event_describes_the_typing_and_holds_no_code(editor, root, logged):
    tab = editor.open(root / "payroll.py", PYTHON + OPENING)
    editor.advance(60)
    tab.complete()
    for key in "return self.ledger_total(x":
        editor.advance(0.2)
        tab.type(key)
    tab.backspace()
    editor.advance(0.75)
    tab.suggest()
    event = logged()[-1]
    expected = {"chars_per_second": 5, "pause_ms": 750, "last_action": "delete", "previous_action": "type"}
    expected |= {"recent_deletes": 1, "typed_chars": 26, "scope": "call", "follows": "nothing", "simulated": True}
    assert {name: event[name] for name in expected} == expected
    assert event["model"].startswith("steno-base/") and 0 < event["probability"] <= 1 and event["latency_ms"] > 0
    assert not any(word in json.dumps(event) for word in ("payroll", "ledger", "amount", root.name))


def test_completions_and_hard_rules_are_logged(editor, root, logged):
    tab = editor.open(root / "a.py", PYTHON + OPENING + HEAD)
    tab.complete()
    tab.edit(tab.cursor - len("ledger_"), tab.cursor, "ledger_total")
    tab.type(" # why")
    tab.move(tab.cursor - len("why"))
    tab.suggest()
    first, second = logged()
    assert (first["kind"], first["outcome"], first["inserted_chars"]) == ("complete", "accepted", 5)
    assert (second["outcome"], second["stopped_by"], second["scope"]) == ("not_generated", "rule", "comment")


def test_stats_count_every_key_and_nothing_that_was_undone_or_only_listed(model_home, project):
    with Editor(project, command=COMMAND) as editor:
        tab = editor.open(project / "a.py", PYTHON + OPENING + HEAD)
        assert "ledger_total" in tab.complete() and tab.suggest(explicit=True) == REST  # The list is closed unseen.
        for word in ("total", "(amount", ", currency"):
            tab.edit(tab.cursor, tab.cursor, word)
        tab = editor.open(project / "b.py", PYTHON + OPENING + HEAD)
        tab.suggest(explicit=True)
        tab.accept()
        swap(tab, REST, "")
    figures = stats()
    assert (figures["keystrokes_saved"], figures["typed_chars"] + figures["inserted_chars"]) == (19, 22)
    assert [figures["kinds"][kind]["accepted"] for kind in ("suggest", "complete")] == [1, 0]


def test_a_word_that_the_editor_says_came_from_the_list_is_the_lists(editor, root, logged):
    tab = editor.open(root / "a.py", PYTHON + OPENING + HEAD)
    item = editor.server.request("textDocument/completion", tab.here())["items"][0]
    tab.suggest()
    tab.apply(item["textEdit"] | {"version": tab.version})
    editor.server.request("workspace/executeCommand", item["command"])
    assert [(event["outcome"], event.get("inserted_chars")) for event in logged()] == [
        ("accepted", 5),
        ("ignored", None),
    ]


def swap(tab, old, new):
    start = tab.text.rindex(old)
    tab.edit(start, start + len(old), new)


@pytest.mark.parametrize(
    ("act", "outcome", "repaired"),
    [
        (lambda tab: tab.type("x\n"), "kept", None),
        (lambda tab: (tab.edit(0, 0, "\n\n"), swap(tab, "currency)", "currency, 2) + rate")), "kept", None),
        (lambda tab: (tab.edit(0, 0, "\n\n"), swap(tab, "return", "raise")), "repaired", ["r -> return"]),
        (lambda tab: swap(tab, LINE + "\n", TYPED), "repaired", ["r -> return", "s -> (a name)"]),
        (lambda tab: swap(tab, f"    {LINE}\n", ""), "repaired", None),
    ],
)
def test_an_expansion_is_kept_or_repaired(editor, root, logged, act, outcome, repaired):
    tab = editor.open(root / "a.py", PYTHON + OPENING + TYPED)
    tab.expand()
    act(tab)
    [event] = logged("expand")
    assert (event["outcome"], event.get("repaired")) == (outcome, repaired)
    assert outcome != "kept" or event["inserted_chars"] == len(LINE) - len(TYPED)


def test_cycling_is_a_repair(editor, root, logged):
    tab = editor.open(root / "a.py", PYTHON + OPENING + TYPED)
    tab.expand()
    tab.cycle()
    assert [event["outcome"] for event in logged()] == ["repaired"]


def test_requests_overtaken_by_typing_are_dropped_without_running_the_model(editor, root, logged):
    tab = editor.open(root / "a.py", PYTHON + OPENING)
    tab.complete()
    numbers = []
    with at_once(editor):
        for key in "x = (" * 8 + HEAD:
            tab.type(key)
            params = tab.here() | {"context": {"triggerKind": 2}}
            numbers.append(editor.server.ask("textDocument/inlineCompletion", params))
    answers = [editor.server.answer(number) for number in numbers]
    stale = [event for event in logged("suggest") if event.get("stopped_by") == "stale"]
    assert any(not event.get("generated") for event in stale) and answers.count([]) >= len(stale)


def test_the_default_gate_hides_unlikely_suggestions_but_never_explicit_ones(model_home, project):
    with Editor(
        project, env={"STENO_TELEMETRY": "off"}, command=COMMAND
    ) as editor:  # Without telemetry, no request explores.
        tab = editor.open(
            project / "a.py",
            "".join(f"x = name_{letter}{letter}({number})\n" for number, letter in enumerate("abcdefghijklmnop"))
            + "x = ",
        )
        assert tab.suggest() is None and tab.suggest(explicit=True)
    assert not (model_home / "telemetry").exists()


def test_characters_add_up_and_a_terminated_server_loses_none(model_home, project):
    with Editor(project, command=COMMAND) as editor:
        tab = editor.open(project / "a.py", PYTHON + OPENING)
        tab.type(HEAD)
        tab.suggest(explicit=True)
        tab.accept()
        tab.edit(tab.cursor, tab.cursor, f"\n\n{OPENING}")  # Pasted.
        tab.type(TYPED)
        tab.expand()
        tab.type("abc")
        settle(editor)
        editor.server.process.terminate()
        editor.server.process.wait(30)
    logged = events(model_home)
    assert sum(event.get("typed_chars", 0) for event in logged) == len(HEAD + TYPED + "\nabc")
    assert sum(event.get("inserted_chars", 0) for event in logged) == len(REST) + len(LINE) - len(TYPED)
    assert not any(event.get("simulated") for event in logged)


def test_the_setting_turns_telemetry_off_at_once(model_home, project):
    with Editor(project, {"telemetry": False}, command=COMMAND) as editor:
        tab = editor.open(project / "a.py", "# ")
        tab.suggest()
        assert not (model_home / "telemetry").exists()
        for value in (True, False):
            editor.server.notify("workspace/didChangeConfiguration", {"settings": {"stenocode": {"telemetry": value}}})
            tab.suggest()
    assert len(events(model_home)) == 1
