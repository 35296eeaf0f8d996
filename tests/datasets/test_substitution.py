import json
import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from stenocode import languages
from stenocode.engine.backbone.substitution import Substitution
from stenocode.errors import StenoError
from stenocode.languages.tokens import WORD

NAMES = Substitution(dict.fromkeys(languages.LANGUAGES, frozenset({"print", "c", "size", "var1", "my_var2"})))
LITERALS = Substitution()
seeded = settings(max_examples=150, derandomize=True, deadline=None, database=None)
substitutions = st.sampled_from([NAMES, LITERALS])
each_language = st.sampled_from(sorted(languages.LANGUAGES))
words = st.sampled_from(["var1", "var0", "str0", "num0", "my_var2", "var", "if", "x", "print", "größe", "var17"])
words |= st.from_regex(r"[a-z][a-z_0-9]{1,8}", fullmatch=True)
joints = st.sampled_from([" ", " = ", "(", ")", ", ", "\n", "\n    ", "[7]", " + ", "."])
plain_code = st.lists(st.tuples(words, joints).map("".join), max_size=150).map("".join)
litter = st.sampled_from(['"', "'", '"""', "`", "#", "//", "/*", "*/", "c(", "12", "\r\n", "${", "}", "<a>", "\\", "f"])
any_code = st.lists(words | joints | litter, max_size=40).map("".join)


@pytest.mark.parametrize(
    ("language", "code", "masked"),
    [
        ("python", '# why\ndef f(a):  # note\n    """Doc\n    """\n    return a + 25 - 1\n', None),
        (
            "java",
            "/**\n * Doc\n */\nint n = 0x1F; // note\n  s = \"a\" + 'b';\n",
            "int n = num0;\n  s = str0 + str0;\n",
        ),
        ("javascript", 'return"a" + `b${c}`.match(/d/)\r\n', "return str0 + str0.match(str0)\n"),
        ("r", 'x <- c(1, -2.5,\n  "a")\ny <- c(x, 10)\n', "x <- c()\ny <- c(x, num0)\n"),
        ("r", "d$`a b` <- abc(1, 2)\n", "d$`a b` <- abc(1, 2)\n"),
    ],
)
def test_comments_and_literals(language, code, masked):
    assert LITERALS.open(code, language).context == (masked or "def f(a):\n    str0\n    return a + num0 - 1\n")


def test_a_rare_name_keeps_one_placeholder_and_comes_back():
    masked = NAMES.open("total = size\n", "python")
    placeholder = masked.context.split()[0]
    assert re.fullmatch(r"var\d+", placeholder)
    assert masked.line("print(total)\n") == f"print({placeholder})\n"
    assert masked.restore(f"print({placeholder})") == "print(total)"


def test_restoring_cuts_at_a_placeholder_with_no_original():
    masked = NAMES.open("total = 1\n", "r")
    assert masked.restore("print(str0)") == "print("
    assert masked.restore("x <- num0 + 1") == "x <- "
    assert masked.restore("x <- c()") == "x <- c("
    assert masked.restore(masked.line("x <- unseen")) == "x <- "
    assert LITERALS.open("", "python").restore("c()") == "c()"


def test_a_line_continues_an_open_string_or_comment():
    assert LITERALS.open('x = """one\n', "python").line('two""" + y\n') == " + y\n"
    assert LITERALS.open("/* one\n", "java").line(" two */\n") == ""
    assert LITERALS.open("x = ", "python").line('"a"') == "str0"


def test_more_names_than_slots():
    code = "".join(f"name_{index} = 1\n" for index in range(350))
    masked = NAMES.open(code, "python")
    assert "name_" not in masked.context
    assert masked.restore(masked.context) == code


@seeded
@given(substitutions, each_language, plain_code)
def test_round_trip(substitution, language, code):
    code = re.sub(r" +\n", "\n", code).replace("c(", "c (")
    masked = substitution.open(code, language)
    assert masked.restore(masked.context) == code


@seeded
@given(substitutions, each_language, any_code, any_code)
def test_no_placeholder_reaches_the_user(substitution, language, context, generated):
    restored = substitution.open(context, language).restore(generated)
    own = {word for kind, word in languages.named(language).lex(context) if kind == WORD or word[0] == "`"}
    for found in re.findall(r"(?:var|str|num)[0-9]+", restored):
        assert any(found in word for word in own)


@seeded
@given(substitutions, each_language, any_code, any_code)
@example(NAMES, "r", "`\\", "`")
def test_a_context_and_its_next_line_mask_as_the_whole_does(substitution, language, above, line):
    masked = substitution.open(above + "\n", language)
    before = masked.context
    assert before + masked.line(line) == substitution.open(above + "\n" + line, language).context
    assert masked.line(line) == masked.line(line) and masked.context == before


@seeded
@given(substitutions, each_language, any_code, any_code)
def test_an_earlier_context_changes_nothing(substitution, language, first, more):
    earlier = substitution.open(first, language)
    kept, later = earlier.context, substitution.open(first + more, language)
    fresh = Substitution(substitution.common).open(first + more, language)
    assert (later.context, later.line(first), later.restore(kept)) == (
        fresh.context,
        fresh.line(first),
        fresh.restore(kept),
    )
    assert earlier.context == kept


def test_common_names_are_those_that_many_repositories_use():
    files = [("a", "python", "shared\n" * 9 + "local\n" * 30), ("b", "python", "shared\n" * 9)]
    assert Substitution.fit(files, names=1).common == {"python": {"shared"}}


def test_storing(tmp_path):
    path = tmp_path / "substitution.json"
    for substitution in (NAMES, LITERALS):
        substitution.save(path)
        assert Substitution.load(path) == substitution
    path.write_text(json.dumps({"format": 2}))
    with pytest.raises(StenoError, match="newer"):
        Substitution.load(path)
