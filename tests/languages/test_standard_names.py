from dataclasses import replace

import pytest

from stenocode.languages import named


@pytest.mark.parametrize(
    ("name", "known"),
    [("python", "KeyError"), ("java", "IllegalStateException"), ("javascript", "isArray"), ("r", "as.character")],
)
def test_standard_names_are_words_and_no_keywords(name, known):
    language = named(name)
    assert known in language.standard_names
    assert [word for word in language.standard_names if not language.word.fullmatch(word)] == []
    assert language.standard_names.isdisjoint(language.keywords)


def test_a_language_without_a_list_has_none():
    assert replace(named("r"), name="other").standard_names == frozenset()
