import pytest

from stenocode.engine.decoders.cuts import cuts
from stenocode.languages import named


@pytest.mark.parametrize(
    ("language", "line", "text", "rest", "allowed"),
    [
        ("python", "x = self.re", "quest.size()", "", ["quest", "quest.", "quest.size", "quest.size()"]),
        ("python", "print(", "len(a))", ")", ["len", "len(a)"]),
        ("python", "print(", "len(a))", "", ["len", "len(a)", "len(a))"]),
        ("python", "f(", 'a + "b"', '")', ["a", "a +"]),
        ("python", "x = [a", ")", "", []),
        ("python", "x = ", 'y + "open', "", ["y", "y +"]),
        ("python", "x = ", "y  # why", "", ["y"]),
        ("python", "x = ", "a.b.b.b.b.b", "", ["a", "a.", "a.b"]),
        ("python", 'f("a', 'b c\\n")', "", ["b", "b c", "b c\\n", 'b c\\n"', 'b c\\n")']),
        ("python", 'f("a', 'b c")', '")', ["b", "b c"]),
        ("python", "x  # no", "qa: E1", "", ["qa", "qa:", "qa: E1"]),
        ("python", 'f("a', " b c", ' c")', [" b"]),
        ("python", 'f"{a', "b}", '}"', ["b"]),
        ("python", '"""Doc', 's."""', '"""', ["s", "s."]),
        ("python", "print(f", '"Total is', "", []),
        ("javascript", "/* no-con", "sole */", " */", ["sole"]),
        ("javascript", "x = 1; /", "/ why", "", []),
        ("java", "int a = ", "b;", ";", ["b"]),
        ("java", "if (a", ") {", "", [")", ") {"]),
        ("java", "if (a", ") {\n  b;\n}", "", [")", ") {", ") {\n  b", ") {\n  b;", ") {\n  b;\n}"]),
        ("r", "x <- ", "mean(y,", "", ["mean"]),
    ],
)
def test_cuts(language, line, text, rest, allowed):
    assert [text[:end] for end in sorted(cuts(named(language), line, text, rest))] == allowed
