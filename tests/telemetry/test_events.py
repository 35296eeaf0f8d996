import dataclasses
import json

import pytest

from stenocode.cli.main import main
from stenocode.gates.gatekeeper import Gatekeeper
from stenocode.telemetry import consent, deletion, events, shapes, store
from stenocode.telemetry.events import Event
from tests.gates.world import Answer, stored, work

TOKEN = "ghp_" + "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8bC0dF1hJ3"


def written():
    return "".join(path.read_text() for path in events.folder().glob("*.jsonl"))


def type_private_things(keeper, **options):
    before = f'key = "{TOKEN}"\npayroll = payroll_of(zebra'
    event = keeper.begin("suggest", before, ", giraffe)", "python", model="steno-repo-acme-1a2b/3", **options)
    assert keeper.filter(event, Answer("_okapi", 0.9), 40)
    keeper.finish(event, "accepted", 6)
    event = keeper.begin("expand", before, "", "python", model="steno-base/1", **options)
    keeper.finish(event, "repaired", 12, [("r", "return"), ("zq", "zebra_quota")])


@pytest.mark.parametrize("opted_in", [False, True])
def test_no_code_path_or_name_is_written_by_default_or_from_an_ignored_file(opted_in, monkeypatch):
    monkeypatch.setattr(consent, "random_id", lambda: "0" * 12)  # A random one could hold one of the words.
    consent.save(consent.Consent(context=opted_in))
    type_private_things(Gatekeeper(), private=opted_in)
    for word in ("payroll", "zebra", "giraffe", "okapi", "acme", "zq", "ghp_"):
        assert word not in written()
    assert [row["repaired"] for row in stored()] == [None, ["r -> return", "z -> (a name)"]]
    assert stored()[0]["model"] == "steno-repo/3"


def test_the_opt_in_keeps_code_but_not_secrets():
    assert main(["telemetry", "context", "on"]) == 0
    type_private_things(Gatekeeper())
    first, second = stored()
    assert first["context"].endswith("payroll_of(zebra") and first["suggestion"] == "_okapi"
    assert second["repaired"][1] == "zq -> zebra_quota"
    assert TOKEN not in written()


def test_the_off_switch_stops_a_running_editor_and_outlives_a_delete():
    keeper = Gatekeeper()
    type_private_things(keeper)
    before = written()
    main(["telemetry", "off"])
    type_private_things(keeper)
    assert written() == before
    main(["telemetry", "delete"])
    type_private_things(keeper)
    assert [path.name for path in consent.folder().iterdir()] == ["settings.json"]


@pytest.mark.parametrize("way", ["variable", "editor", "damaged settings", "newer settings"])
def test_other_ways_to_be_off(way, monkeypatch):
    monkeypatch.setenv("STENO_TELEMETRY", "OFF" if way == "variable" else "")
    if "settings" in way:
        text = '{"ena' if "damaged" in way else '{"version": 9, "enabled": true, "context": true}'
        (consent.private_folder() / "settings.json").write_text(text)
    type_private_things(Gatekeeper(record=way != "editor"))
    assert not events.folder().exists() and not (consent.folder() / "user").exists()


def test_after_a_delete_a_running_editor_starts_as_a_new_person():
    keeper = Gatekeeper()
    type_private_things(keeper)
    old = stored()[0]
    waiting = keeper.begin("suggest", "x = ", "", "python", model="m/1")
    deletion.delete()
    keeper.finish(waiting, "ignored")
    assert stored() == []
    type_private_things(keeper)
    assert len(stored()) == 2
    assert all(row["user"] != old["user"] and row["session"] != old["session"] for row in stored())


def test_an_unwritable_folder_costs_only_the_events():
    consent.private_folder()
    events.folder().write_text("in the way")
    assert len(work(0, 5)) == 5


def test_every_field_has_a_column():
    with store.connect() as db:
        assert {field.name for field in dataclasses.fields(Event)} <= set(store.columns(db))


def test_a_score_that_is_not_a_number_still_gives_valid_json():
    assert "probability" not in json.loads(events.encode(Event("suggest", probability=float("nan"))))


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("def f():\r\n    g(a, b[0], na", ")\r\nmore", ("call", "name", "block", "close", 4, 2)),
        ('x = "it (is', "", ("string", "string", "nothing", "nothing", 0, 0)),
        ('x = "done" ', "\nif", ("top", "string", "nothing", "nothing", 0, 0)),
        ("a = 1  # so", "me", ("comment", "comment", "nothing", "name", 0, 0)),
        ("\tf(x)\n\treturn ", "", ("block", "keyword", "close", "nothing", 1, 0)),
    ],
)
def test_caret_shapes(before, after, expected):
    shapes.describe_caret(e := Event("suggest", "python"), before, after)
    assert (e.scope, e.previous_token, e.line_above, e.follows, e.indent_chars, e.word_chars) == expected


def test_stats_are_one_persons_with_simulated_typing_apart(capsys):
    work(1, 30, user="colleague")
    work(2, 30, simulated_user="robot")
    (consent.folder() / "user").write_text("me")
    keeper = Gatekeeper(gates="none")
    for outcome, inserted in [("accepted", 11), ("partly_accepted", 5), ("ignored", 0), ("cancelled", 0)]:
        keeper.typed(10)
        keeper.finish(keeper.begin("suggest", "", "", "r", model="m/1"), outcome, inserted)
    keeper.finish(keeper.begin("expand", "", "", "r", model="m/1"), "kept", 9)
    for words in ([("f", "for")], [("f", "for"), ("i", "if")]):
        keeper.finish(keeper.begin("expand", "", "", "r", model="m/1"), "repaired", 7, words)
    keeper.typed(35)
    keeper.close()
    main(["stats", "--json"])
    figures = json.loads(capsys.readouterr().out)
    assert (figures["keystrokes_saved"], figures["accept_rate"], figures["rocc"]) == (22, 0.5, 0.25)
    assert figures["most_repaired"][0] == {"abbreviation": "f -> for", "repairs": 2}
    assert figures["simulated"]["kinds"]["suggest"]["shown"] == 30
    main(["stats", "--everyone", "--json"])
    assert json.loads(capsys.readouterr().out)["kinds"]["suggest"]["shown"] == 34
    main(["stats"])
    assert "22 keystrokes saved" in capsys.readouterr().out
