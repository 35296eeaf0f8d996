import pytest

from stenocode.engine.decoders.cuts import cuts
from stenocode.languages import named


@pytest.mark.parametrize(
    ("language", "line", "text", "rest", "allowed"),
    [
        ("python", "x = self.re", "quest.size()", "", ["quest", "quest.size", "quest.size()"]),
        ("python", "print(", "len(a))", ")", ["len", "len(a)"]),
        ("python", "print(", "len(a))", "", ["len", "len(a)", "len(a))"]),
        ("python", "f(", 'a + "b"', '")', ["a"]),
        ("python", "x = [a", ")", "", []),
        ("python", "x = ", 'y + "open', "", ["y"]),
        ("python", "x = ", "y  # why", "", ["y"]),
        ("python", "x = ", "a.b.b.b.b.b", "", ["a", "a.b"]),
        ("java", "int a = ", "b;", ";", ["b"]),
        ("java", "if (a", ") {", "", [")", ") {"]),
        ("r", "x <- ", "mean(y,", "", ["mean"]),
    ],
)
def test_cuts(language, line, text, rest, allowed):
    assert [text[:end] for end in sorted(cuts(named(language), line, text, rest))] == allowed
