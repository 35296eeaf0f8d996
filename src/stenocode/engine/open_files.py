"""The other files that a person has open."""

import sys
from functools import cached_property

from stenocode.engine.counts.symbols import file_symbols
from stenocode.engine.retrieval.index import Index, prepare
from stenocode.languages import Language
from stenocode.privacy.secrets import redact

FILE_SYMBOLS = 40_000  # Counted above the window, and as many again from other open files.
_LEARNED_CHARS = 300_000


class OpenFile:
    def __init__(self, text: str, language: Language, path: str | None) -> None:
        self._text, self.language, self.path = text[:_LEARNED_CHARS], language, path
        self.symbols = list(map(sys.intern, file_symbols(self._text, language)[:FILE_SYMBOLS]))

    @cached_property
    def index(self) -> Index:
        return Index([prepare(self.path, redact(self._text, self.language.name), self.language)])
