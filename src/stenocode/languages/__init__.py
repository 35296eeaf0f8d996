"""One lexer per language, used by training and serving alike."""

from stenocode.errors import StenoError
from stenocode.languages.java import JAVA
from stenocode.languages.javascript import JAVASCRIPT
from stenocode.languages.python import PYTHON
from stenocode.languages.r import R
from stenocode.languages.tokens import Language

__all__ = ["BY_EXTENSION", "LANGUAGES", "Language", "named"]

LANGUAGES = {language.name: language for language in (PYTHON, JAVA, JAVASCRIPT, R)}
BY_EXTENSION = {extension: language for language in LANGUAGES.values() for extension in language.extensions}


def named(name: str) -> Language:
    if (language := LANGUAGES.get(str(name).lower())) is None:
        raise StenoError(f"{name!r} is not a supported language; choose one of {', '.join(LANGUAGES)}.")
    return language
