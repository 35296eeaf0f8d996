"""Suggestions and previews, by the shipped rankers."""

import random

import pytest

from stenocode import StenoError
from stenocode.datasets.code_lines import code_rows
from stenocode.datasets.drawn_habits import DrawnHabit
from stenocode.engine.engine import Engine, Switches
from stenocode.engine.model import Model
from stenocode.engine.requests import respond
from stenocode.engine.suggestion.stopping import Stop, best
from stenocode.evaluation.trials import without
from stenocode.languages import named
from stenocode.privacy.secrets import MARKER
from tests import projects

REPORT = """def report(frame, ledger):
    frame["unit_price"] = frame["unit_price"].round(2)
    log.warning("The ledger has no open entries")
    totals = ledger.running_totals(frame, strict=True)  # noqa: E731
    if totals.largest_amount > ledger.credit_limit:
        raise ValueError(totals)
"""


@pytest.fixture(scope="module")
def tiny(trained_home):
    return Engine(Model.load(trained_home / "models/steno-base/1"))


@pytest.fixture
def engine(tiny):
    """It has only the files to go by, since the tiny model's names and backbone know nothing of real code."""
    return Engine(without(tiny.model, "corpus"), Switches(backbone=False))


def taken(engine, before, typed, after=""):
    """The line after taking each suggestion in turn."""
    while offer := engine.suggest(before + typed, after=after):
        typed += offer.text
    return typed


@pytest.mark.parametrize(
    ("typed", "start"),
    [
        ('    print(frame["un', '    print(frame["unit_price"]'),
        ('    log.warning("The le', '    log.warning("The ledger has no open entries")'),
        ("    x = 1  # no", "    x = 1  # noqa: E731"),
        ('    print(f"{ledger.cr', '    print(f"{ledger.credit_limit'),
    ],
)
def test_strings_and_comments_go_on_as_they_did_before(engine, typed, start):
    assert taken(engine, REPORT * 2, typed).startswith(start)


def test_a_quote_that_the_editor_has_closed_is_not_offered_again(engine):
    assert taken(engine, REPORT, '    print(frame["un', after='"])\n') == '    print(frame["unit_price'


def test_no_comment_is_started(engine):
    assert "#" not in taken(engine, REPORT * 3, "    totals = ledger.running_totals(frame, st")


def test_text_comes_from_open_files_until_they_are_forgotten(engine):
    engine.learn("other", REPORT, "python")
    assert taken(engine, "", 'log.warning("The le').startswith('log.warning("The ledger has no open')
    engine.forget("other")
    assert "ledger" not in taken(engine, "", 'log.warning("The le')


@pytest.mark.parametrize("where", ["above", "far above", "below", "far below", "open"])
@pytest.mark.parametrize("backbone", [False, True])
def test_no_secret_is_offered(tiny, where, backbone):
    engine, filler = Engine(tiny.model, Switches(backbone=backbone)), "total = total + 1\n" * 300
    code = 'connect(user="ann", password="Xk9vLq2mPz7w")\n' * 4
    before = {"above": code, "far above": code + filler}.get(where, "")
    after = "\n" + {"below": code, "far below": filler + code}.get(where, "")
    engine.learn("other", code * (where == "open"), "python")
    start = 'connect(user="ann", password="Xk9'
    offers = [engine.suggest(before + start[:size], after=after, threshold=0) for size in range(1, len(start) + 1)]
    offers += [engine.preview(start[:size], before=before, after=after) for size in range(1, len(start) - 2)]
    texts = [each.text for each in offers if each]
    assert any("password" in text or "assword" in text for text in texts)
    assert [text for text in texts if "Lq2m" in text or MARKER[:4] in text] == []


@pytest.mark.parametrize(
    ("language", "before", "typed", "after", "secret"),
    [
        ("python", 'password = "Xk9vLq2mPz7w"\n', "print(xk9vl", "", "Lq2m"),
        ("r", "", 'message("suns', '")\npassword <- "sunshine"\n', "hine"),
        ("python", 'password = "kettle42x"\n' + "n = n + 1\n" * 300 + 'use("kettle42x")\n' * 3, 'use("k', "", "ettle"),
        ("python", "", 'connect(password="Xk9vLq2mPz7w", user=X', "", "9vL"),
        ("python", "", 'connect(password="Xk9vLq2mPz7w", note="X', "", "9vL"),
        ("python", 'x = "kettle42"\n', "user=ket", '\npassword = "kettle42"\n', "tle42"),
        ("python", 'password = "kettle42"\n' + 'x = "a kettle42 b"\n' * 3, 'x = "a ket', "", "tle42"),
    ],
    ids=["as shorthand", "below a string", "used again", "on the line", "copied", "named below", "inside a string"],
)
def test_no_secret_is_offered_by_a_way_round(engine, language, before, typed, after, secret):
    preview = engine.preview(typed, language, before, after)
    assert secret not in repr(
        [engine.suggest(before + typed, language, after, 0), engine.complete(before + typed, language, after)]
    )
    texts = [preview.text, *(text for doubt in preview.doubts for text in doubt.alternatives)] if preview else []
    assert all(text.count(secret) <= typed.count(secret) and not text.startswith("Xk9") for text in texts)


def test_a_long_string_is_not_cut_in_the_middle_of_its_secret(engine):
    url = (
        "postgresql+psycopg2://reporting_service_account:Xk9vLq2mPz7w@db.internal.example.com:5432/reporting?sslmode=on"
    )
    window = engine.cursor(f'DB = "{url}"\n', "python", "").window
    assert "reporting_service_account" in window and "Xk9" not in window


def test_the_line_after_a_brace_may_stand_under_it(engine):
    before = "".join(f"func {name}() {{\n}}\n\n" for name in ("one", "two", "three", "four"))
    assert engine.suggest(f"{before}func five() ", "go", lines=4).text.startswith("{\n}")


def test_the_text_of_an_element_is_no_shorthand(engine):
    before = "const world_count = 1;\nconst a = (\n  <p>\n"
    for typed in ("    Hello wor", "    wor", "    wor and"):
        found = engine.preview(typed, "javascript", before, "  </p>\n);\n")
        assert found is None or found.text.startswith(typed)


def test_a_line_is_not_made_a_copy_of_the_next(engine):
    line = "    totals = ledger.running_totals(frame)"
    assert engine.suggest(f"{line}\nx = 1\n" * 4 + line[:-9], after=f"\n{line}\n") is None


HANDLER = "def {}(request):\n    with open_session(request) as session:\n        session.commit()\n    return done\n\n"
HANDLERS = "".join(map(HANDLER.format, ("create", "update", "delete", "rename", "archive", "restore")))


def test_a_suggestion_runs_on_over_lines_with_their_indentation(engine):
    before = HANDLERS + "def publish(request):\n    with open_session(request) as se"
    assert engine.suggest(before).text == "ssion:"
    assert engine.suggest(before, lines=2).text == "ssion:\n        session.commit()"
    assert engine.suggest(before, lines=3).text == "ssion:\n        session.commit()\n    return done"


def test_it_stops_before_the_line_that_follows(engine):
    before = HANDLERS + "def publish(request):\n    with open_session(request) as se"
    assert engine.suggest(before, after="\n    return done\n", lines=5).text == "ssion:\n        session.commit()"
    assert engine.suggest(before, after="\n        session.flush()\n", lines=5).text.count("return") == 0


def test_an_offer_stops_where_going_on_would_risk_more_keys_than_it_saves():
    word, sure, unsure = Stop(12, 0.9, 12), Stop(14, 0.89, 14), Stop(30, 0.55, 30)
    assert best([word, sure, unsure], [word, sure, unsure]) == sure
    letter, rest = Stop(1, 0.9, 1), Stop(12, 0.4, 12)
    assert best([letter, rest], [letter, rest]) == rest


@pytest.mark.parametrize(
    ("typed", "start"),
    [
        ("    t=led.rt", "    totals = ledger.running_totals"),
        ("    if tot.lam", "    if totals.largest_amount > ledger"),
        ("    ret led.crl", "    return ledger.credit_limit"),
        ('    log.warn("The le', '    log.warning("The ledger'),
    ],
)
def test_a_preview_expands_the_line_and_its_unfinished_word_and_carries_on(engine, typed, start):
    assert engine.preview(typed, before=REPORT * 2).text.startswith(start)


def test_a_preview_keeps_a_new_name_and_names_it_as_a_doubt(engine):
    found = engine.preview("ret zq", before=REPORT + "    ")
    assert found.text == "return zq"
    assert [found.text[each.start : each.end] for each in found.doubts][-1:] == ["zq"]
    assert engine.preview("    zq", before=REPORT) is None


def test_a_preview_leaves_what_the_editor_has_closed(engine):
    typed = "    totals=ledger.rt(fr,str"
    assert engine.preview(typed, before=REPORT * 2).text.endswith("strict=True)")
    assert engine.preview(typed, before=REPORT * 2, after=")\n").text.endswith("strict=True")


@pytest.mark.parametrize(
    ("language", "extension"), [("python", "py"), ("java", "java"), ("javascript", "js"), ("r", "R")]
)
def test_any_start_of_a_line_gets_a_preview_that_is_well_formed(tiny, language, extension):
    rng, definition = random.Random(1), named(language)
    text, offered = projects.made_up(extension, "unseen") + "é = '😀\ud800' <|endoftext|>\n", 0
    for row in code_rows(text, definition)[::3]:
        before, after = text[: row.offset], text[row.offset + len(row.text) :]
        typed = DrawnHabit.draw(rng).type_line(row.tokens, definition, set(), definition.word.findall(text), rng)
        for size in sorted(rng.sample(range(len(typed) + 1), 2)):
            if found := tiny.preview(typed[:size], language, before, after):
                offered += 1
                assert 0 <= found.probability <= 1 and "\n" not in found.text and found.text != typed[:size]
                assert all(found.text[each.start : each.end] == each.text for each in found.doubts)
    assert offered > 3


def test_rows_ask_for_previews_and_for_more_lines(engine):
    (found,) = respond(engine, {"task": "preview", "line": "    ret led.crl", "before": REPORT, "path": "a.py"})
    assert found["text"].startswith("    return ledger.credit_limit") and "doubts" in found
    before = HANDLERS + "def publish(request):\n    with open_session(request) as se"
    assert "\n" in respond(engine, {"task": "suggest", "before": before, "lines": 2.0})[0]["text"]


@pytest.mark.parametrize(
    ("arguments", "message"), [({"lines": 0}, "from 1 to 50"), ({"lines": 51}, "from 1 to 50"), ({"path": 3}, "`path`")]
)
def test_bad_requests(engine, arguments, message):
    with pytest.raises(StenoError, match=message):
        engine.suggest("x = ", **arguments)
