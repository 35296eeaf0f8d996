import json
import random
import subprocess
import sys

import pytest

import stenocode
from stenocode import StenoError
from stenocode.datasets.code_lines import code_rows
from stenocode.engine import preferences, shortening
from stenocode.engine.engine import Engine, Switches
from stenocode.languages import named
from stenocode.languages.tokens import WORD
from tests import projects

LANGUAGES = [("python", "py"), ("java", "java"), ("javascript", "js"), ("r", "R")]
METHOD = "class Store:\n    def size(self):\n"


@pytest.fixture(scope="module")
def engine(trained_home):
    return Engine(trained_home / "models/steno-base/1")


def texts(candidates):
    return [candidate.text for candidate in candidates]


def test_letters_expand(engine):
    assert engine.expand("        r s.r.size()", before=METHOD)[0].text == "        return self.request.size()"


def test_spacing_strings_and_comments_are_kept(engine):
    assert engine.expand("\tr  's r'  # s r\r\n", before=METHOD)[0].text.endswith("  's r'  # s r\r\n")
    assert texts(engine.expand("r s", before='def f():\n    """Open\n')) == ["r s"]
    assert texts(engine.expand("r s", "java", before="/* open\n", mode="shorthand")) == ["r s"]


@pytest.mark.parametrize("typed", ["fd.afk(cols)", "frdb.addfk(cols)", "fresh.adfrk(cols)"])
def test_shorthand_knows_names_from_a_line_ago(engine, typed):
    before = "cols = []\nfresh_db.add_foreign_keys(cols)\n"
    assert engine.expand(typed, before=before, mode="shorthand")[0].text == "fresh_db.add_foreign_keys(cols)"


def test_lower_case_initials_and_new_names(engine):
    found = engine.expand(
        "  const zebraCrossing = document.gebi('a');", "javascript", "function f() {\n", mode="shorthand"
    )
    assert found[0].text == "  const zebraCrossing = document.getElementById('a');"


def test_names_below_the_cursor_and_in_open_files_count(engine):
    assert engine.complete("x = quok", after="\n\ndef quokka_count():\n    pass\n")[0].text == "quokka_count"
    engine.learn("other", "wombat_total = 1\n", "python")
    assert engine.complete("x = womb")[0].text == "wombat_total"
    engine.forget("other")
    assert "wombat_total" not in texts(engine.complete("x = womb"))


@pytest.mark.parametrize(("language", "extension"), LANGUAGES)
def test_decoders_respect_what_was_typed(engine, language, extension):
    rng, definition = random.Random(0), named(language)
    suggested = []
    text = projects.made_up(extension, "unseen") + "é = '😀\ud800' <|endoftext|>\n"
    for row in code_rows(text, definition):
        before = text[: row.offset]
        typed = "".join(t[: rng.randint(1, 3)].rstrip(".") if kind == WORD else t for kind, t in row.tokens)
        for mode in ("letters", "shorthand"):
            found = engine.expand(typed, language, before, mode=mode, k=5)
            chances = [candidate.probability for candidate in found]
            assert found and chances == sorted(chances, reverse=True) and sum(chances) <= 1 + 1e-6
            assert len(set(texts(found))) == len(found) <= 5
            for candidate in found:
                for (kind, short), (_, full) in zip(definition.lex(typed), definition.lex(candidate.text), strict=True):
                    assert short == full or (kind == WORD and shortening.matcher(short).match(f"\n{full}"))
        start = row.text[: rng.randrange(len(row.text))]
        prefix = next((t for kind, t in definition.lex(start)[-1:] if kind == WORD), "")
        for word in texts(engine.complete(before + start, language)):
            assert word != prefix and definition.word.fullmatch(word)
            assert not prefix or shortening.matcher(prefix).match(f"\n{word}")
        suggested += texts(filter(None, [engine.suggest(before + start, language, after=")", threshold=0)]))
    assert len(suggested) > 10
    assert [text for text in suggested if "\n" in text or text.count("(") != text.count(")")] == []


def test_the_backbone_proposes_words_and_the_cascade_spares_it(trained_home):
    engine = Engine(trained_home / "models/steno-base/1", Switches(cascade=False))
    assert engine.complete("  result <- read.csv(a, hea", "r")[0].text == "header"
    assert engine.backbone_runs == 1
    engine.switches = Switches()
    text = projects.made_up("java", "unseen")
    for row in (rows := code_rows(text, named("java"))):
        engine.expand(row.text.replace("return", "r").replace("public", "p"), "java", text[: row.offset])
    assert engine.backbone_runs < len(rows) / 4


def test_answers_do_not_depend_on_line_ends_or_earlier_requests(engine, trained_home):
    text = projects.made_up("py", "unseen", parts=20)
    engine.complete(text[:3000])
    fresh = Engine(trained_home / "models/steno-base/1").complete(text + "x = self.")
    again = engine.complete("\ufeff" + text.replace("\n", "\r\n") + "x = self.")
    assert texts(again)[0] == texts(fresh)[0]
    assert again[0].probability == pytest.approx(fresh[0].probability, abs=0.02)


@pytest.mark.parametrize("before", ["x = 1  # ret", 'x = "ret', '"""Doc\n', "'''\nret"])
def test_no_word_is_completed_in_comments_and_strings(engine, before):
    assert engine.complete(before) == []


def test_completion_matches_shorthand_and_prefers_a_real_name(engine):
    before = "task.schedule_retry_delay = 3\nfresh_db.add_foreign_keys(cols)\n"
    assert engine.complete(before + "task.srd")[0].text == "schedule_retry_delay"
    assert engine.complete(before + "fresh_db.addfk")[0].text == "add_foreign_keys"
    assert engine.complete(before + "fresh_db.ad")[0].text == "add_foreign_keys"


@pytest.mark.parametrize(
    ("start", "rest"), [("    return self.ledger_total(", "amount, currency)"), ("    ", "return self")]
)
def test_a_repeated_line_is_suggested(engine, start, rest):
    method = "def total_{}(self, amount, currency):\n"
    before = "".join(method.format(n) + "    return self.ledger_total(amount, currency)\n\n" for n in range(6))
    assert engine.suggest(before + method.format(6) + start).text.startswith(rest)


def test_long_lines_and_empty_input_are_answered(engine):
    assert engine.expand(" + ".join(["s.r"] * 300), mode="shorthand")[0].text.count("+") == 299
    assert texts(engine.expand("")) == [""]
    assert engine.complete("")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"language": "cobol"}, "cobol"),
        ({"mode": "morse"}, "morse"),
        ({"k": 0}, "1 or more"),
        ({"line": "a\nb"}, "one line"),
        ({"line": "a" * 2001}, "limit is 2,000"),
        ({"before": "\n" * 8_000_001}, "limit is 8,000,000"),
        ({"after": None}, "strings"),
    ],
)
def test_bad_requests(engine, arguments, message):
    with pytest.raises(StenoError, match=message):
        engine.expand(**{"line": "r x", **arguments})


def test_pinned_and_banned_words(model_home):
    engine = stenocode.load()
    assert "self" in engine.abbreviations("python")
    assert engine.expand("s.r.size()")[0].text == "self.request.size()"
    assert texts(engine.expand("total = x")) == ["total = x"]
    preferences.change("python", ["xebec"], ["self"], [])
    assert "xebec" in engine.abbreviations("python") and "self" not in engine.abbreviations("python")
    assert "total = xebec" in texts(engine.expand("total = x"))
    assert "self.request.size()" not in texts(engine.expand("s.r.size()", k=10))


def test_damaged_and_newer_bundles_are_refused(model_home):
    bundle = model_home / "models/steno-base/1"
    (bundle / "backbone/weights.bin").write_bytes(b"short")
    with pytest.raises(StenoError, match="damaged.*weights.bin"):
        stenocode.load()
    (bundle / "manifest.json").write_text(json.dumps({"format": 99}))
    (bundle / "published.json").unlink()  # A later release would have written its own.
    with pytest.raises(StenoError, match="upgrade"):
        stenocode.load()


def test_serving_imports_nothing_heavy(model_home):
    script = "import stenocode, sys; stenocode.load().suggest('x = '); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"torch", "prefect", "mlflow", "catboost", "polars"} & set(loaded)
