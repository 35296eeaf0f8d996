"""Free typing, by the shipped rankers."""

import ast
import random
import re

import pytest

from stenocode.datasets.code_lines import code_rows
from stenocode.datasets.drawn_habits import DrawnHabit
from stenocode.engine import preferences
from stenocode.engine.engine import Engine, Switches
from stenocode.engine.requests import respond
from stenocode.evaluation.trials import without
from stenocode.languages import named
from stenocode.languages.tokens import COMMENT, STRING
from tests import projects

PYTHON = """class Ledger:
    def add_entry(self, entry_name, amount, config):
        self.running_total = self.running_total + amount
        self.entries.append(Entry(entry_name, amount=amount))
        if amount > config.largest_amount:
            raise ValueError(entry_name)
"""
JAVASCRIPT = """function addEntry(ledger, entryName, amount) {
  const settings = { amount: amount, name: entryName };
  if (amount > ledger.largestAmount) {
    throw new Error(entryName);
  }
"""
JAVA = """class Ledger {
    private final List<String> entryNames = new ArrayList<>();

    void addEntry(String entryName, int amount) {
        entryNames.add(entryName);
"""
R = "add_entry <- function(ledger, entry_name, amount) {\n  running_total <- sum(ledger$amounts, na.rm = TRUE)\n"
ABOVE = {"python": PYTHON, "javascript": JAVASCRIPT, "java": JAVA, "r": R}
INDENT = {"python": " " * 8, "javascript": "  ", "java": " " * 8, "r": "  "}


@pytest.fixture(scope="module")
def tiny(trained_home):
    return Engine(trained_home / "models/steno-base/1")


@pytest.fixture(scope="module")
def engine(tiny):
    """It has only the file to go by, since the tiny model's names and backbone know nothing of real code."""
    return Engine(without(tiny.model, "corpus"), Switches(backbone=False))


def read(engine, typed, language="python", after="", before=None, mode="free", k=1):
    before = ABOVE[language] if before is None else before
    found = engine.expand(INDENT[language] + typed, language, before, after, mode, k)
    return [each.text.strip() for each in found] if k > 1 else found[0].text.strip()


@pytest.mark.parametrize(
    "word", ["running_total", "runningtotal", "runn", "rt", "runtot", "rnngttl", "running_t", "runnign_total"]
)
def test_a_word_may_be_shortened_in_any_way(engine, word):
    assert read(engine, f"return self.{word} + amount") == "return self.running_total + amount"


@pytest.mark.parametrize(
    ("language", "typed", "meant"),
    [
        ("python", "if amt>cfg.largam", "if amount > config.largest_amount:"),
        ("python", "s.entries.app(entry(en,amount=amt", "self.entries.append(Entry(entry_name, amount=amount))"),
        ("python", "raise keyerror(en", "raise KeyError(entry_name)"),
        ("python", 'print("no such entry', 'print("no such entry")'),
        ("python", "print(len(entn  # en, amt", "print(len(entry_name))  # en, amt"),
        ("python", 'ret f"en {entn!r}: {amt:>8d} {{amt}}"', 'return f"en {entry_name!r}: {amount:>8d} {{amt}}"'),
        ("javascript", "ret `en ${ledg.largam}`;", "return `en ${ledger.largestAmount}`;"),
        ("javascript", "const other={amount:amt,name:en", "const other = { amount: amount, name: entryName };"),
        ("javascript", "if(amt<ledg.la){", "if (amount < ledger.largestAmount) {"),
        (
            "javascript",
            "ret <Row name={en}amount={amt+1}>en</Row>;",
            "return <Row name={entryName} amount={amount + 1}>en</Row>;",
        ),
        ("python", 'print(f"{amt}', 'print(f"{amount}")'),
        ("java", "list<str>copy=new arraylist<>(ens", "List<String> copy = new ArrayList<>(entryNames);"),
        ("java", "thr new illegalargex(entryname", "throw new IllegalArgumentException(entryName);"),
        ("java", "int half=amt>>1;", "int half = amount >> 1;"),
        ("r", "rt<-max(ledg$amts,narm=true", "running_total <- max(ledger$amounts, na.rm = TRUE)"),
    ],
)
def test_words_spaces_and_closers_come_back(engine, language, typed, meant):
    assert read(engine, typed, language) == meant


def test_spaces_follow_the_file(engine):
    tight = "".join(f"part{n}=paste(left,right,sep=mark)\n" for n in range(12))
    loose = tight.replace("=", " = ").replace(",", ", ")
    typed = "whole=paste(left,right,sep=mark"
    assert engine.expand(typed, "r", tight, mode="free")[0].text == f"{typed})"
    assert engine.expand(typed, "r", loose, mode="free")[0].text == "whole = paste(left, right, sep = mark)"


@pytest.mark.parametrize("end", ["", ";"])
def test_semicolons_follow_the_file(engine, end):
    before = "".join(f"const part{n} = load(source, {n}){end}\n" for n in range(12))
    assert engine.expand("const whole=load(src", "javascript", before, mode="free")[0].text.endswith(f"(source){end}")


@pytest.mark.parametrize(
    ("language", "typed", "after"),
    [
        ("python", "print(amount", ")\n"),
        ("python", "print(amount", "            + 1\n        )\n"),
        ("python", "print(", "            amount,\n        )\n"),
        ("python", "print(amount", " + 1)\n"),
        ("python", "if amount", ":\n"),
        ("javascript", "ledger.addEntry(amount)", ";\n"),
        ("javascript", "ledger.addEntry(amount)", "    .then(done);\n"),
    ],
)
def test_nothing_is_added_that_follows_the_cursor_or_would_cut_the_statement(engine, language, typed, after):
    assert read(engine, typed, language, after) == typed
    assert not [
        text for text in read(engine, typed, language, after, k=10) if re.match(f"{re.escape(typed)}[);:]", text)
    ]


@pytest.mark.parametrize("mode", ["free", "shorthand"])
@pytest.mark.parametrize("line", ["df = pd.DataFrame(rows)", "fn = amount", "typ = type(amount)", "for k in config:"])
def test_a_new_name_stays(engine, mode, line):
    before = f"def compare(diff_fields, fname, rows):\n    return type(fname)\n\n\n{PYTHON}"
    assert read(engine, line, before=before, mode=mode) == line


@pytest.mark.parametrize("mode", ["free", "shorthand"])
@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("if amount is none:", "if amount is None:"),
        ("ret true", "return True"),
        ("raise keyerror(x)", "raise KeyError(x)"),
    ],
)
def test_capitals_come_back(engine, mode, typed, meant):
    assert read(engine, typed, mode=mode) == meant


@pytest.mark.parametrize("mode", ["free", "shorthand", "letters"])
def test_a_counter_is_no_keyword(engine, mode):
    line = "for (let i = 0; i < n; i++) {"
    assert engine.expand(line, "javascript", mode=mode)[0].text == line


def test_keywords_outside_the_set_are_readings(model_home):
    preferences.change("python", ["import", "for", "return"], ["in", "raise"], [])
    engine = Engine(model_home / "models/steno-base/1", Switches(backbone=False))
    assert read(engine, "f key i self.items():", mode="letters") == "for key in self.items():"
    assert 'raise ValueError("no spec")' in read(engine, 'r ValueError("no spec")', mode="letters", k=3)


def test_an_operator_of_two_signs_is_not_split(engine):
    assert all("**" in text for text in read(engine, "half<-amount**2", "r", k=5))


def test_a_line_that_cannot_be_made_to_parse_is_not_trusted(engine):
    assert engine.expand("        amount = = config", before=PYTHON, mode="free")[0].probability < 0.2


@pytest.mark.parametrize("line", ["self.records = [record]", "def add(self, record, records):"])
def test_a_new_name_one_key_from_a_known_one_is_no_slip(engine, line):
    assert read(engine, line, before=f"{PYTHON}        record = amount\n") == line


def test_a_field_is_no_keyword(engine):
    assert read(engine, 'print(f"{ret}")') != 'print(f"{return}")'


def test_what_is_seen_below_does_not_depend_on_the_length_of_the_file(engine):
    statement = "            amount,\n            config,\n        )\n"
    for size in range(990, 1030, 5):
        assert "print(amount,)" not in read(engine, "print(amount,", after=statement.ljust(size, "\n"), k=10)


def test_names_past_a_long_docstring_below_are_known(engine):
    after = f'    """{"Words. " * 400}"""\n' + "x = 1\n" * 300 + "def count_the_quokkas():\n    pass\n"
    assert read(engine, "return ctq()", after=after, mode="shorthand") == "return count_the_quokkas()"


def test_doubts_name_the_word_and_its_alternatives(engine):
    before = "def area(left_width, left_weight):\n"
    found = engine.expand("return lw", before=before + "    ", mode="free")[0]
    (doubt,) = found.doubts
    assert found.probability < 0.8 and found.text[doubt.start : doubt.end] == doubt.text
    assert {doubt.text, doubt.alternatives[0]} == {"left_width", "left_weight"} and "lw" in doubt.alternatives
    assert engine.expand("    return left_width", before=before, mode="free")[0].doubts == ()
    row = {"task": "expand", "line": "    return lw", "before": before, "mode": "free"}
    assert respond(engine, row)[0]["doubts"] == [
        {"start": doubt.start + 4, "end": doubt.end + 4, "text": doubt.text, "alternatives": list(doubt.alternatives)}
    ]


def is_within(short, full):
    letters = iter(full)
    return all(letter in letters for letter in short)


@pytest.mark.parametrize(("name", "extension"), [("python", "py"), ("java", "java"), ("javascript", "js"), ("r", "R")])
def test_any_typing_gets_a_sound_answer(tiny, name, extension):
    rng, language, text = random.Random(0), named(name), projects.made_up(extension, "unseen", 3)
    for row in code_rows(text, language):
        typed = DrawnHabit.draw(rng).type_line(row.tokens, language, text, text, rng)
        at = rng.randrange(len(typed))
        damaged = typed[:at] + rng.choice([*"()[]{}\"'`#/\\$._é😀\ud800\t", "", 'f"{', "/*"]) + typed[at + 1 :]
        for line in (typed, damaged):
            found = tiny.expand(line, name, text[: row.offset], mode="free", k=5)
            chances = [each.probability for each in found]
            assert chances == sorted(chances, reverse=True) and 0 < sum(chances) <= 1 + 1e-6
            signs = [each for each in line if not (each.isalnum() or each in "_.$")]
            for each in found:
                has_new_bracket = each.text.count("(") > line.count("(")  # Which may stand in place of a space.
                assert is_within([sign for sign in signs if not (has_new_bracket and sign.isspace())], each.text)
                assert each.text.startswith(line[: len(line) - len(line.lstrip())])
                assert all(each.text[doubt.start : doubt.end] == doubt.text for doubt in each.doubts)
            prose = [piece for kind, piece in language.lex(line) if kind in (STRING, COMMENT) and "{" not in piece]
            assert line is damaged or all(piece in found[0].text for piece in prose)


def test_the_first_reading_of_a_python_line_parses(tiny):
    rng, language, text, tried = random.Random(1), named("python"), projects.made_up("py", "unseen", 4), 0
    for row in code_rows(text, language):
        above, below = text[: row.offset], text[row.offset + len(row.text) :]
        typed = DrawnHabit.draw(rng).type_line(row.tokens, language, text, text, rng)
        ast.parse(above + tiny.expand(typed, before=above, after=below[1:], mode="free")[0].text + below)
        tried += typed != row.text
    assert tried > 20


@pytest.mark.parametrize(
    ("language", "typed", "meant"),
    [
        ("python", "retself.runtot", "return self.running_total"),
        ("python", "ifnotamount", "if not amount:"),
        ("python", "forentryinself.entries", "for entry in self.entries:"),
        ("javascript", "constlimit=ledger.largam;", "const limit = ledger.largestAmount;"),
        ("java", "privatestringentryname;", "private String entryName;"),
        ("python", "raise valerr entry_name", "raise ValueError(entry_name)"),
        ("javascript", "if amt>ledger.largam", "if (amount > ledger.largestAmount) {"),
    ],
)
def test_a_missing_space_between_words_and_a_missing_bracket_come_back(engine, language, typed, meant):
    assert read(engine, typed, language) == meant


@pytest.mark.parametrize(
    "line", ["format_amount(amount)", "returned = amount", "print(iface)", "index_of(entry_name)", "defrost()"]
)
def test_a_new_name_that_starts_like_a_keyword_stays_whole(engine, line):
    assert read(engine, line) == line


def test_a_bracket_that_comes_back_is_closed(engine):
    found = read(engine, "console.log amount", "javascript", k=10)
    assert "console.log(amount);" in found and "console.log(amount" not in found


def test_a_name_in_a_field_is_read_as_it_is_elsewhere_on_the_line(engine):
    for each in read(engine, 'self.entries.extend(f"{a}={c!r}" for (a, c) in self.entries)', mode="shorthand", k=2):
        assert ("{a}" in each) >= ("(a," in each) and ("{c!r}" in each) >= (" c)" in each)
