import random

import pytest

from stenocode.engine.reader import Reader
from stenocode.languages import LANGUAGES, fields, named
from stenocode.languages.tokens import STRING, WORD
from stenocode.server.syntax import Scanner
from tests import projects

EXTENSIONS = {"python": "py", "java": "java", "javascript": "js", "r": "R", "typescript": "js", "go": "js"}
EXTENSIONS["typescriptreact"] = "js"
SHARED = ['x = "a', "x = f(a", "x = f(a,", "x = [g(", 'x = f("a']
OWN = {
    "python": ['x = """a', "x = {a: 1", 'x = f"{a', "x = f'''{a", "x = '''"],
    "java": ['x = """'],
    "javascript": ["x = `a", "x = `a ${b", "x = `${b`;", "x = <a>b", '<a b="c', "x = <a><b c={d}"],
    "typescript": ["x = `a", "x = <A>b"],
    "go": ["x := `a"],
    "r": ["x <- 'a", 'x <- r"(a', "x <- `a"],
}
OWN["typescriptreact"] = OWN["javascript"]
TEXTS = {"python": '"""Its\ntext"""', "java": '"""\n  text"""', "r": '"its\ntext"'}


def view(language, above, line, below):
    """What the engine and the server make of a line."""
    cursor, around = Reader(language).read(above, line, below), Scanner(language).at(above, line, "", below)
    return cursor.line, cursor.opened, around.inside, around.brackets


@pytest.mark.parametrize("name", LANGUAGES)
def test_what_is_left_open_costs_only_its_statement(name):
    language, draw = named(name), random.Random(0)
    code = projects.made_up(EXTENSIONS[name], 0, parts=2).replace("'", '"')
    lines = (code + f"y = {TEXTS.get(name, '`its' + chr(10) + 'text`')};\n" + code).splitlines(keepends=True)
    for odd in SHARED + OWN[name]:
        for row in draw.sample(range(len(lines) - code.count("\n") + 2, len(lines)), 4):
            above, line, below = "".join(lines[:row]), lines[row].rstrip(), "".join(lines[row + 1 :])
            assert view(language, f"{odd}\n{above}", line, below) == view(language, above, line, below), (odd, row)


@pytest.mark.parametrize(
    ("name", "above", "below"),
    [
        ("python", 'x = """\ny = f(a)\n', '"""\nz = 1'),
        ("python", 'def f():\n    """Is being typed,\n    and has no end yet.\n', "    return 1\n"),
        ("javascript", "x = `\nconst a = 1;\n", "`;\ny = `b`;"),
        ("r", 'x <- "SELECT a\nFROM b\n', ""),
    ],
)
def test_a_string_over_several_lines_stays_one(name, above, below):
    line, _, inside, _ = view(named(name), above, "more text", below)
    assert (line, inside) == ([(STRING, "more text")], "string")


@pytest.mark.parametrize(
    ("name", "above", "line", "opened"),
    [
        ("python", "x = f(a,\n", "b", "("),
        ("python", "x = [a\n", "     for", "["),
        ("python", "f(a, g(b,\n       c), h(\n", "    True", "(("),
        ("javascript", "f(() => {\na();\n", "b", "({"),
        ("python", "x = f(a\n", "b", ""),
    ],
)
def test_a_statement_that_goes_on_keeps_its_brackets(name, above, line, opened):
    assert view(named(name), above, line, "")[1::2] == (opened, opened)


@pytest.mark.parametrize("odd", ["x = a);", "x = a];", "x = [\n    null,\n    ];"])
def test_a_stray_closer_leaves_the_blocks_open(odd):
    assert view(named("java"), f"class A {{\n  void f() {{\n    {odd}\n", "    y", "")[1::2] == ("{{", "{{")


@pytest.mark.parametrize(
    ("name", "odd", "statement"),
    [
        ("typescript", "`", "const c: Map<A, B> = d"),
        ("typescript", "`", "const { b, c } = d"),
        ("go", "`", "b, err := c"),
        ("python", '"""', "b[0] += 1"),
        ("python", '"""', "b: int = 1"),
    ],
)
def test_any_assignment_ends_an_open_string(name, odd, statement):
    assert view(named(name), f"a = {odd}text\n{statement}\n", "y", "") == ([(WORD, "y")], "", None, "")


@pytest.mark.parametrize(
    ("odd", "statement"),
    [("<a b={c", "const d = 1"), ("<a>{b.map(c", "if (d) e()"), ("<a b={() => {", "export const d = 1")],
)
def test_an_element_with_open_braces_ends_before_a_statement(odd, statement):
    lex = named("typescriptreact").lex
    rest = lex(f"{statement}\n}}\ny = 'z'\n")
    assert lex(f"x = {odd}\n{statement}\n}}\ny = 'z'\n")[-len(rest) :] == rest


@pytest.mark.parametrize("code", ["\nf(c)\n", "() => {\nconst c = 1\nreturn c\n}"])
def test_code_that_is_not_indented_stays_in_its_element(code):
    assert (STRING, "it's") in named("typescriptreact").lex(f"x = <a b={{{code}}}>it's</a>\n")


@pytest.mark.parametrize(
    ("name", "text", "last"),
    [
        ("python", 'f"a {b.c', (WORD, "c")),
        ("python", 'f"{a} b', (STRING, 'f"{a} b')),
        ("python", 'f"{a:b', (STRING, 'f"{a:b')),
        ("python", "f\"{a['b", (STRING, "'b")),
        ("typescript", "`${a.map((b) => `\n${c", (WORD, "c")),
    ],
)
def test_an_open_field_is_entered(name, text, last):
    tokens = fields.entered(named(name).lex(text), named(name))
    assert tokens[-1] == last and "".join(token for _, token in tokens) == text
