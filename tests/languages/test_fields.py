import ast
import random

import pytest

from stenocode.languages import LANGUAGES, named


def code_in(language, string):
    return [string[start:end] for start, end in named(language).fields(string)]


@pytest.mark.parametrize(
    ("language", "string", "code"),
    [
        ("python", 'f"{a} {{b}} {c!r} {d = } {e:>{f}.{g}} {{{h}}}"', ["a", "c", "d ", "e", "f", "g", "h"]),
        ("python", 'f"{a != b} {c[1:2]} {f(d=1)} {(e := 1)}"', ["a != b", "c[1:2]", "f(d=1)", "(e := 1)"]),
        ("python", r'f"\N{DASH} \\N{a} \{b}"', ["a", "b"]),
        ("python", r'Rf"\N{a}"', ["a"]),
        ("python", 't"{a["}"]} {f"{b["k"]:{c}}"} {d}"', ['a["}"]', 'f"{b["k"]:{c}}"', "d"]),
        ("python", "f'''{a # it's }\n}\n{b:%H:%M's}'''", ["a # it's }\n", "b"]),
        ("python", 'f"{a} {b.c(', ["a", "b.c("]),
        ("python", '"{a}"', []),
        ("javascript", r"`${a} \${b} $c {d} \\${e}`", ["a", "e"]),
        ("javascript", "`${f({a: '}'})}\n${b ? `${c}}` : d}`", ["f({a: '}'})", "b ? `${c}}` : d"]),
        ("javascript", "`${a.replace(/['}]/g, b)} ${c /* } */}`", ["a.replace(/['}]/g, b)", "c /* } */"]),
        ("javascript", "`${a} ${b", ["a", "b"]),
        ("javascript", "'${a}'", []),
        ("java", '"${a}"', []),
        ("r", '"{a}"', []),
    ],
)
def test_the_code_in_a_string(language, string, code):
    assert code_in(language, string) == code


def expressions(joined):
    for part in joined.values:
        if isinstance(part, ast.FormattedValue):
            yield ast.dump(part.value)
            if part.format_spec:
                yield from expressions(part.format_spec)


def test_fields_are_those_that_python_finds():
    rng = random.Random(0)
    texts = ["a", " ", "{{", "}}", ":", "!", "=", "'", "#", r"\n", r"\\", r"\N{BULLET}"]
    values = ["a", " b.c ", "d['}:']", "e != f", "g <= h", "i(j=1)", "(lambda: k)", " {1: 2}[l]", "f'{m!r:{n}}'"]
    tails = ["", "=", "!r", " = !s", ":>9", ":#x", ":{o}", "!a:{p}.{q[0]}f", ":=^9"]
    for _ in range(500):
        parts = [rng.choice([rng.choice(texts), f"{{{rng.choice(values)}{rng.choice(tails)}}}"]) for _ in range(5)]
        string = f'{rng.choice(["f", "F", "rf"])}"{"".join(parts)}"'
        found = [ast.dump(ast.parse(code.strip(), mode="eval").body) for code in code_in("python", string)]
        assert found == list(expressions(ast.parse(string, mode="eval").body)), string


@pytest.mark.parametrize("language", LANGUAGES)
def test_spans_are_in_order_whatever_the_text(language):
    rng = random.Random(0)
    pieces = [*"{}{}()[]'\"`\\/:!=#\n a", "${", 'f"', "'''", "\\N{", "/*"]
    for _ in range(2000):
        string = rng.choice(['f"', "rf'''", "`", ""]) + "".join(rng.choices(pieces, k=rng.randrange(25)))
        offsets = [0, *(offset for span in named(language).fields(string) for offset in span), len(string)]
        assert offsets == sorted(offsets)
