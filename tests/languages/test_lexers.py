import random

import pytest

from stenocode.languages import LANGUAGES, named
from stenocode.languages.tokens import COMMENT, NEWLINE, NUMBER, OPERATOR, STRING, WORD
from tests import projects

FRAGMENTS = [
    *"\"'`\\/<>{}()[]#$%-*.=;\n\n\n \t\f\r\x00é😀\ud800\u2028",
    *['"""', "'''", 'f"', "f'''", "${", "/*", "*/", "//", 'r"(', ')"', 'R"--[', "%in%", "|>", "<div", "</a>", "/>"],
    *["return ", "name", "x.y", "1e-3", "0x1F", "\r\n"],
]


def of_kind(language, text, kind):
    return [token for found, token in named(language).lex(text) if found == kind]


def noise(seed):
    rng = random.Random(seed)
    return "".join(rng.choices(FRAGMENTS, k=rng.randrange(60)))


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_character_is_kept(language):
    for seed in range(1500):
        text = noise(seed)
        tokens = named(language).lex(text)
        assert "".join(token for _, token in tokens) == text
        assert all(token for _, token in tokens)


@pytest.mark.parametrize("language", LANGUAGES)
def test_lexing_can_stop_and_restart_after_any_newline(language):
    lex = named(language).lex
    for seed in range(600):
        text = noise(seed).replace("#!", "")
        tokens, offset = lex(text), 0
        for index, (kind, token) in enumerate(tokens):
            offset += len(token)
            if kind == NEWLINE:
                assert lex(text[:offset]) == tokens[: index + 1]
                assert lex(text[offset:]) == tokens[index + 1 :]


@pytest.mark.parametrize(
    ("language", "text", "strings", "words"),
    [
        ("python", 'x = f"{a["k"]!r} {{b}}" + c', ['f"{a["k"]!r} {{b}}"'], ["x", "c"]),
        ("python", "rb'\\'' + '''a\n'b''' # it's", ["rb'\\''", "'''a\n'b'''"], []),
        ("python", 'print("open\nnext', ['"open'], ["print", "next"]),
        ("python", 'if f"{open\nnext', ['f"{open'], ["if", "next"]),
        ("python", 'x = f"a {g(\r\n  b)} c" + d', ['f"a {g(\r\n  b)} c"'], ["x", "d"]),
        ("python", 'x = {1: f"{open\n}\ny = "z"', ['f"{open', '"z"'], ["x", "y"]),
        ("javascript", "if (f(a)) /b c/.test(d) <!-- e", ["/b c/"], ["if", "f", "a", "test", "d"]),
        ("javascript", "if (a) f(b) / c / d", [], ["if", *"afbcd"]),
        ("java", 'String s = """\n a "b"\n""" + \'"\';', ['"""\n a "b"\n"""', "'\"'"], ["String", "s"]),
        ("javascript", "t = `a ${b + `c${'}'}`} d` + e", ["`a ${b + `c${'}'}`} d`"], ["t", "e"]),
        ("javascript", "a = b / c / d; e = /[/']+\\//gi", ["/[/']+\\//gi"], list("abcde")),
        ("javascript", "f(<a b='c'>it's {d}<br/></a>, e)", ["'c'", "it's "], ["f", "a", "b", "d", "br", "a", "e"]),
        ("javascript", "r <b>a b</b>; r /a b/", ["a b", "/a b/"], ["r", "b", "b", "r"]),
        ("javascript", "if (a <b && c > d) e", [], ["if", *"abcde"]),
        ("javascript", "f = <T>(x) => y", [], ["f", "T", "x", "y"]),
        ("javascript", '`${s.replace(/"/g, \'""\')}` + a', ['`${s.replace(/"/g, \'""\')}`'], ["a"]),
        (
            "javascript",
            "`${/`{/.test(a) /* ` */ && <b>it's</b>}`; c",
            ["`${/`{/.test(a) /* ` */ && <b>it's</b>}`"],
            ["c"],
        ),
        ("javascript", "r /= 2; g /= 2\n  / a / b.in / c / d", [], ["r", "g", "a", "b", "in", "c", "d"]),
        ("javascript", "a = <b>c\nconst d = 1", ["c"], ["a", "b", "const", "d"]),
        ("python", "f\"{a # it's }\n:{b}'>9}\" + c", ["f\"{a # it's }\n:{b}'>9}\""], ["c"]),
        ("python", 'f"{f"{"""}\n"""}"}" + a', ['f"{f"{"""}\n"""}"}"'], ["a"]),
        ("typescriptreact", "re<a b='c'>it's</a>\nr<d\ne", ["'c'", "it's"], ["re", *"abarde"]),
        ("typescript", "a = <Foo>bar; b", [], ["a", "Foo", "bar", "b"]),
        ("typescriptreact", "a = <Foo>bar; b</Foo>", ["bar; b"], ["a", "Foo", "Foo"]),
        ("typescript", "a = b! / c / !/d/.e", ["/d/"], [*"abce"]),
        ("typescriptreact", "<T,>(a: T) => <B<C<T>> d='e'>f</B>", ["'e'", "f"], [*"TaTBCTdB"]),
        ("typescriptreact", "let a: <T>(b: T) => T = <U>(c)</U>", ["(c)"], ["let", *"aTbTTUU"]),
        ("go", "a := `b\\\n\\` + '\"' // c", ["`b\\\n\\`", "'\"'"], ["a"]),
        ("r", 'x <- r"-(a)"b)-" |> `my f`(y)', ['r"-(a)"b)-"', "`my f`"], ["x", "y"]),
        ("r", "read.csv(.data, na.rm, ...)", [], ["read.csv", ".data", "na.rm"]),
    ],
)
def test_strings_and_words(language, text, strings, words):
    assert (of_kind(language, text, STRING), of_kind(language, text, WORD)) == (strings, words)


def test_operators_numbers_and_comments():
    assert of_kind("r", "a %in% b |> c::d <<- 5 %% 2", OPERATOR) == ["%in%", "|>", "::", "<<-", "%%"]
    assert of_kind("python", "1e-3 + 0x1F + 1_000.5j + a[1].b", NUMBER) == ["1e-3", "0x1F", "1_000.5j", "1"]
    assert of_kind("java", "a /* b\n// c */ d // e\n/* open", COMMENT) == ["/* b\n// c */", "// e", "/* open"]


@pytest.mark.parametrize(
    ("language", "extension"), [("python", "py"), ("java", "java"), ("javascript", "js"), ("r", "R")]
)
def test_unfinished_code_lexes_like_the_finished_code(language, extension):
    text, lex = projects.made_up(extension, 0, parts=2), named(language).lex
    whole = lex(text)
    for end in range(len(text)):
        start = lex(text[:end])[:-3]
        assert start == whole[: len(start)]


@pytest.mark.parametrize("language", LANGUAGES)
def test_deep_nesting_needs_no_recursion(language):
    for unit in ("`${", 'f"{', "<a>", "("):
        assert len("".join(token for _, token in named(language).lex(unit * 5000))) == len(unit) * 5000
