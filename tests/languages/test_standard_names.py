import pytest

from stenocode.languages import named


@pytest.mark.parametrize(
    ("name", "known"),
    [
        ("python", "KeyError"),
        ("java", "IllegalStateException"),
        ("javascript", "isArray"),
        ("r", "as.character"),
        ("typescript", "Partial"),
        ("typescriptreact", "useState"),
        ("go", "Errorf"),
    ],
)
def test_standard_names_are_words_and_no_keywords(name, known):
    language = named(name)
    assert known in language.standard_names
    assert [word for word in language.standard_names if not language.word.fullmatch(word)] == []
    assert language.standard_names.isdisjoint(language.keywords)
