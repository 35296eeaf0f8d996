from dataclasses import replace

import pytest

from stenocode.datasets import habits
from stenocode.datasets.code_lines import code_rows
from stenocode.datasets.habits import HABITS
from stenocode.engine.shortening import matcher
from stenocode.languages import named
from stenocode.languages.tokens import WORD
from tests import projects


@pytest.mark.parametrize(
    ("language", "line", "typed"),
    [
        ("python", "    if total > len(rows[0]):", "    if total>len(rows[0"),
        ("python", "    x = None  # A (note)", "    x=none  # A (note)"),
        ("python", '    "a b", sep)', '    "a b",sep)'),
        ("java", "    for (int i = 0; i < n; i++) {", "    for(int i=0;i<n;i++){"),
        ("javascript", "  send({ ok: a - -b });", "  send({ok:a- -b"),
        ("javascript", "  });", "  })"),
        ("r", "keep <- x < -1", "keep<-x< -1"),
    ],
)
def test_a_hurried_typist_leaves_out_what_can_be_put_back(language, line, typed):
    whole_words = replace(HABITS["hurried"], ways={habits._whole: 1})
    assert whole_words.type_line(named(language).lex(line), named(language), lambda word: True, "") == typed


@pytest.mark.parametrize(("name", "extension"), [("python", "py"), ("java", "java"), ("javascript", "js"), ("r", "R")])
def test_a_careful_typist_shortens_known_words_and_nothing_else(name, extension):
    language, shortened = named(name), 0
    for row in code_rows(projects.made_up(extension, 0), language):
        assert HABITS["careful"].type_line(row.tokens, language, lambda word: False, row.text) == row.text
        typed = HABITS["careful"].type_line(row.tokens, language, lambda word: True, row.text)
        for (kind, short), (_, full) in zip(language.lex(typed), row.tokens, strict=True):
            assert short == full or (kind == WORD and matcher(short).match(f"\n{full}"))
            shortened += short != full
    assert shortened > 30
