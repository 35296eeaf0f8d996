import random
import re

import pytest

from stenocode.languages import LANGUAGES
from stenocode.server.buffers import MOST_CHARACTERS, Buffer, Point
from stenocode.server.documents import Cell, OpenFile
from stenocode.server.expansions import ring
from stenocode.server.indentation import opening
from stenocode.server.options import Options
from stenocode.server.syntax import Scanner

PIECES = ["a", "bc", " ", "\n", "\r\n", "\f", "\u2028", "\x85", "é", "😀", "日本", "\t"]


def cut(text):
    start = text.rfind("\n") + 1
    return text[:start], text[start:]


def editor_position(text, encoding):
    *above, line = re.split(r"\r?\n", text)
    return len(above), len(line.encode(f"{encoding}-le" if encoding != "utf-8" else encoding)) * 8 // int(encoding[4:])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
def test_random_edits_keep_the_copy_exact(encoding):
    chance, pieces = random.Random(1), []
    buffer = Buffer("file:///a.py", "", 0, encoding)
    for _ in range(2000):
        low = chance.randint(0, len(pieces))
        high = min(len(pieces), low + chance.choice([0, 0, 1, 5]))
        new = chance.choices(PIECES, k=chance.randint(0, 3))
        start, end = (buffer.point(*editor_position("".join(pieces[:at]), encoding)) for at in (low, high))
        pieces[low:high] = new
        if chance.random() < 0.1:
            buffer.replace_all("".join(pieces))
        else:
            buffer.replace(start, end, "".join(new))
        assert buffer.lines == re.split(r"\r?\n", "".join(pieces)) == buffer.redacted()


def test_positions_outside_the_text_or_inside_a_character_are_clamped():
    buffer = Buffer("file:///a.py", "a😀\ud83db\nc", 0)
    assert [buffer.point(0, units).column for units in (1, 2, 3, 4, 99)] == [1, 1, 2, 3, 4]
    assert buffer.point(7, 0) == Point(1, 1)


def test_a_buffer_past_the_limit_holds_nothing_until_it_fits_again():
    buffer = Buffer("file:///a.py", "x = 1\n", 0)
    buffer.replace(Point(0, 0), Point(0, 0), "y" * MOST_CHARACTERS)
    assert buffer.skipped and not buffer.redacted()
    buffer.replace_all("x = 2")
    assert buffer.lines == ["x = 2"]


def test_a_private_key_stays_hidden_through_edits_near_it():
    body = "\n".join(random.Random(row).randbytes(32).hex() for row in range(50))
    begin, end = (f"-----{word} RSA PRIVATE" + " KEY-----" for word in ("BEGIN", "END"))
    buffer = Buffer("file:///a.py", "x = 1\n" * 300, 0)
    buffer.redacted()
    buffer.replace(Point(10, 0), Point(10, 0), f'pem = """{begin}\n{body}\n{end}"""\n')
    for row in (0, 30, 150, 170):
        buffer.replace(Point(row, 0), Point(row, 0), "a")
        assert buffer.redacted()[11:61] == [""] * 50


@pytest.mark.parametrize("name", LANGUAGES)
def test_scanning_on_from_an_earlier_text_equals_scanning_afresh(name, monkeypatch):
    monkeypatch.setattr("stenocode.server.syntax._MARK_CHARACTERS", 10)
    chance, text = random.Random(2), ""
    pieces = ["f(", ")", "{", "}", "[", "]", "\n", "\n", "x ", '"', '"""', "# ", "// ", "/*", "*/", "`", "\\", "1,"]
    pieces += ['f"{', "${", "<a>", "</a>", "y = "]
    scanner = Scanner(LANGUAGES[name])
    for _ in range(1500):
        text = text[: chance.randint(0, len(text))] if chance.random() < 0.05 else text + chance.choice(pieces)
        assert scanner.at(*cut(text)) == Scanner(LANGUAGES[name]).at(*cut(text)), text


@pytest.mark.parametrize(
    ("name", "text", "scope"),
    [
        ("python", 'x = """a\nb', "string"),
        ("python", 'x = "a" ', "top"),
        ("python", "f(a,\n  b", "call"),
        ("python", "x = 1 # (", "comment"),
        ("java", "class A {\nint", "block"),
        ("java", "/* a\n b", "comment"),
        ("javascript", "const a = {b", "braces"),
        ("r", "x[1, ", "index"),
        ("python", 'f"a {b', "top"),
        ("typescriptreact", "(\n  <a>\n    ", "call"),
        ("typescriptreact", "(\n  <a>\n    b", "string"),
    ],
)
def test_scope(name, text, scope):
    assert Scanner(LANGUAGES[name]).at(*cut(text)).scope(text.rpartition("\n")[2]) == scope


@pytest.mark.parametrize(
    ("name", "text", "opened"),
    [
        ("python", "  x = 1^", "\n  "),
        ("python", "if a:\n\tb\nif c: # why^", "\n\t"),
        ("python", "if a:\n  if b:\n    return c^", "\n  "),
        ("python", "f(x^)", "\n"),
        ("python", "x = dict(^)", "\n    \n)"),
        ("python", "  x = f([^])", "\n      \n  ])"),
        ("python", "x = {^}", "\n    \n}"),
        ("python", "f(a, ^)", "\n    \n)"),
        ("python", "f(g()^)", "\n"),
        ("python", "x = 1  # f(^)", "\n"),
        ("python", 'f("(^)")', "\n"),
        ("javascript", "run(() => {^});", "\n  \n});"),
        ("go", "switch a {\ncase 1:^", "\n\t"),
        ("typescriptreact", "const a = <b c={() => d}>^", "\n  "),
        ("typescriptreact", "let a: B<C>^", "\n"),
        ("typescriptreact", "const a = <b>c</b>^", "\n"),
        ("r", "x[1, ^]", "\n"),
        ("java", "class A {\n  void f() {^}", "\n    \n  }"),
        ("r", "x %>%^", "\n  "),
        ("r", "x %>%\n  f() %>%^", "\n  "),
        ("r", "x %>%\n  f()^", "\n"),
    ],
)
def test_the_next_line_is_indented_as_enter_would(name, text, opened):
    caret, text = Point(0, 0).after(text.partition("^")[0]), text.replace("^", "")
    cell = Cell(Buffer("untitled:a", text, 0), name)
    found, _ = opening(OpenFile("untitled:a", None, [cell]), cell, caret)
    assert f"\n{found.indent(cell.buffer.lines[-1])}{found.closing}" == opened


def test_the_ring_ends_at_what_was_typed():
    assert ring("r", ["return", "r", "raise"]) == ["return", "raise", "r"]
    assert ring("r", ["r", "return"]) == ["r", "return"]


def test_a_chunk_sees_the_chunks_of_its_language_and_no_prose():
    text = "Title\n```{r}\na <- 1\n```\nprose\n```{python}\nb = 2\n```\n```{r x}\nc <- a\nd\n```\n```{r}\ne"
    cell = Cell(Buffer("file:///a.qmd", text, 0), "markdown")
    document = OpenFile("file:///a.qmd", None, [cell])
    place = document.place(cell, Point(9, 2))
    assert (place.language.name, place.above, place.line, place.below) == ("r", "a <- 1\n", "c <- a", "d\ne")
    assert [row for row in range(14) if document.place(cell, Point(row, 0))] == [2, 6, 9, 10, 13]
    cell.buffer.replace(Point(8, 4), Point(8, 5), "python")
    assert document.place(cell, Point(9, 0)).above == "b = 2\n"


def test_the_remembered_context_equals_a_fresh_one():
    chance, cell = random.Random(3), Cell(Buffer("file:///a.py", "a\nb\nc", 0), "python")
    buffer, document = cell.buffer, OpenFile("file:///a.py", None, [cell])
    for _ in range(2000):
        start, end = (buffer.point(row, chance.randint(0, 2)) for row in [chance.randint(0, 2)] * 2)
        buffer.replace(start, end, chance.choice(["x", "y", "", "\n" * (len(buffer.lines) < 30)]))
        if chance.random() < 0.5:
            caret = buffer.point(chance.randint(0, 2), 1)
            assert "".join(document.place(cell, caret).sides()).rstrip("\n") == "\n".join(buffer.lines).rstrip("\n")


def test_bad_settings_are_named_and_a_doubtful_telemetry_value_means_off():
    options, complaints = Options().updated({"mode": "fast", "telemetry": "off", "highlight": False, "colour": 1})
    assert options == Options(telemetry=False, highlight=False)
    assert [name in text for name, text in zip(("mode", "telemetry", "colour"), complaints, strict=True)] == [True] * 3
