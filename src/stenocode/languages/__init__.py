"""One file per language, with its lexer and all its rules, for training and serving alike."""

from importlib import import_module

from stenocode.errors import StenoError
from stenocode.languages.definition import Language

__all__ = ["BY_ALIAS", "BY_EXTENSION", "COUNTED", "LANGUAGES", "TITLES", "Language", "named"]

_FILES = "python", "java", "javascript", "typescript", "go", "r"

LANGUAGES: dict[str, Language] = {
    each.name: each for file in _FILES for each in import_module(f"{__name__}.{file}").DEFINED
}
COUNTED = {name: language for name, language in LANGUAGES.items() if not language.dialect_of}
"""Those that have counts of their own."""
BY_ALIAS = {alias: language for language in LANGUAGES.values() for alias in (language.name, *language.aliases)}
BY_EXTENSION = {extension: language for language in LANGUAGES.values() for extension in language.extensions}
TITLES = " or ".join(", ".join(language.title for language in COUNTED.values()).rsplit(", ", 1))


def named(name: str) -> Language:
    if (language := LANGUAGES.get(str(name).lower())) is None:
        raise StenoError(f"{name!r} is not a supported language; choose one of {', '.join(LANGUAGES)}.")
    return language
