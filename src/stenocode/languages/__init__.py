"""One file per language, with its lexer and all its rules, for training and serving alike."""

from stenocode.errors import StenoError
from stenocode.languages.definition import Language
from stenocode.languages.java import JAVA
from stenocode.languages.javascript import JAVASCRIPT
from stenocode.languages.python import PYTHON
from stenocode.languages.r import R

__all__ = ["BY_ALIAS", "BY_EXTENSION", "LANGUAGES", "Language", "named"]

LANGUAGES = {language.name: language for language in (PYTHON, JAVA, JAVASCRIPT, R)}
BY_ALIAS = {alias: language for language in LANGUAGES.values() for alias in (language.name, *language.aliases)}
BY_EXTENSION = {extension: language for language in LANGUAGES.values() for extension in language.extensions}


def named(name: str) -> Language:
    if (language := LANGUAGES.get(str(name).lower())) is None:
        raise StenoError(f"{name!r} is not a supported language; choose one of {', '.join(LANGUAGES)}.")
    return language
