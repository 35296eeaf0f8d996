"""The R paper's preprocessing, for all languages. Training and serving both run this code.

Comments and the literal contents of R vectors go, strings and long numbers become `str0` and `num0`, and a rare name
becomes `varK`. A user's own name that looks like a placeholder is always replaced too, so the two never meet.
"""

import re
import zlib
from collections import Counter
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from stenocode import languages, storage
from stenocode.errors import StenoError
from stenocode.languages.tokens import COMMENT, INNER_NEWLINE, NEWLINE, NUMBER, SPACE, STRING, WORD, Token

FILE = "substitution.json"
FORMAT = 1
STRING_PLACEHOLDER, NUMBER_PLACEHOLDER = "str0", "num0"
_PLACEHOLDER = re.compile(r"(?:var|str|num)[0-9]+")
_GENERATED = re.compile(rf"{_PLACEHOLDER.pattern}|(?<=\bc\()(?=\))")
_SLOTS = 100
_BRACKETS = frozenset("()[]{}")


@dataclass(frozen=True)
class Substitution:
    common: Mapping[str, frozenset[str]] | None = None
    """The names that stay, by language. With None, all names do."""
    _latest: dict[str, "Masked"] = field(default_factory=dict, init=False, compare=False, repr=False)

    @classmethod
    def fit(cls, files: Iterable[tuple[str, str, str]], names: int = 2000) -> "Substitution":
        """Keep each language's most widely used names, from (repository, language, text) rows."""
        counts: dict[tuple[str, str], Counter[str]] = {}
        for repository, language, text in files:
            words = (word for kind, word in languages.named(language).lex(text) if kind == WORD)
            counts.setdefault((repository, language), Counter()).update(words)
        spread: dict[str, dict[str, float]] = {}
        for (_, language), counted in counts.items():
            scores = spread.setdefault(language, {})
            for word, count in counted.items():
                scores[word] = scores.get(word, 0) + count**0.5  # The root keeps one repository from filling the list.
        ranked = {language: sorted(scores, key=lambda w: (-scores[w], w)) for language, scores in spread.items()}
        return cls({language: frozenset(words[:names]) for language, words in ranked.items()})

    @classmethod
    def load(cls, path: Path) -> "Substitution":
        stored = storage.read_json(path)
        if stored["format"] > FORMAT:
            raise StenoError(f"{path} was written by a newer Stenocode; upgrade to use this model.")
        common = stored["common"]
        return cls(None if common is None else {language: frozenset(words) for language, words in common.items()})

    def save(self, path: Path) -> None:
        common = None if self.common is None else {language: sorted(words) for language, words in self.common.items()}
        storage.write_json(path, {"format": FORMAT, "common": common})

    def open(self, context: str, language: str) -> "Masked":
        """While the user types down a file, only the new lines are masked."""
        definition = languages.named(language)
        known = self._latest.get(definition.name)
        if known is None or not known.leads_to(context):
            known = Masked(definition, None if self.common is None else self.common.get(definition.name, ()))
        self._latest[definition.name] = masked = known.extended(context)
        return masked


class Masked:
    """A masked context. Cut at a line start, a context's masked text is a prefix of the whole's."""

    def __init__(self, language: languages.Language, common: Container[str] | None) -> None:
        self._language, self._common = language, common
        self._masks: dict[str, str] = {}
        self._originals: dict[str, str] = {}
        self._last = "\n"  # The last token written.
        self._in_vector = self._after_comment = False
        self._space = ""  # Held back until it is known that no comment follows.
        self._settled = self._masked_settled = ""  # The finished lines. The fields above are the state after them.
        self._tail = self._masked_tail = ""  # The unfinished line, which is lexed again with whatever continues it.
        self._named = self  # The state after the tail.

    @property
    def context(self) -> str:
        return self._masked_settled + self._masked_tail

    def leads_to(self, context: str) -> bool:
        return context.startswith(self._settled) and not self._settled.endswith("\r")

    def extended(self, context: str) -> "Masked":
        """The masked form of a context that this one leads to."""
        new, tokens = self._fork(), self._language.lex(context[len(self._settled) :])
        restart = next((at + 1 for at in reversed(range(len(tokens))) if tokens[at][0] == NEWLINE), 0)
        new._masked_settled += new._write(tokens[:restart])
        new._tail = "".join(text for _, text in tokens[restart:])
        new._settled = context[: len(context) - len(new._tail)]
        new._named = named = new._fork()
        named._named = named  # Or each context would keep all those before it alive.
        new._masked_tail = named._write(tokens[restart:]) + named._space
        return new

    def line(self, text: str) -> str:
        """Mask text that continues the context. The result is empty if all of it is removed."""
        fork = self._fork()
        whole = fork._write(self._language.lex(self._tail + text)) + fork._space
        if whole.startswith(self._masked_tail):
            return whole[len(self._masked_tail) :]
        fork = self._named._fork()  # The context ends inside a token, which is too late to mask anew.
        fork._space = ""
        return fork._write(self._language.lex(text)) + fork._space

    def restore(self, text: str) -> str:
        """Map generated text back, and cut it before the first placeholder that has no original."""
        parts, position = [], 0
        for match in _GENERATED.finditer(text):
            if not match[0] and not self._language.vector_call:
                continue
            parts.append(text[position : match.start()])
            if match[0] not in self._named._originals:
                return "".join(parts)
            parts.append(self._named._originals[match[0]])
            position = match.end()
        return "".join(parts) + text[position:]

    def _fork(self) -> "Masked":
        fork = object.__new__(Masked)  # copy.copy takes longer than masking a line does.
        fork.__dict__.update(self.__dict__)
        fork._masks, fork._originals = dict(self._masks), dict(self._originals)
        return fork

    def _name(self, word: str) -> str:
        known = self._common is None or len(word) == 1 or word in self._language.keywords or word in self._common
        if known and not _PLACEHOLDER.search(word):
            return word
        # K comes from the name, not from the order of first use, so any window of a file reads much like any other.
        slot = zlib.crc32(word.encode(errors="replace")) % _SLOTS
        free = (f"var{(slot + step) % _SLOTS}" for step in range(_SLOTS if len(self._originals) < _SLOTS else 0))
        mask = next((mask for mask in free if mask not in self._originals), f"var{len(self._originals)}")
        self._originals[mask] = word
        return mask

    def _write(self, tokens: list[Token]) -> str:
        out: list[str] = []
        masks, quote = self._masks, self._language.name_quote
        for kind, text in tokens:
            if kind == COMMENT:
                self._space, self._after_comment = "", True
                continue
            if self._in_vector and kind != WORD and text not in _BRACKETS and text[0] != quote:
                continue
            if kind == SPACE:
                self._space += text
                continue
            if kind in (NEWLINE, INNER_NEWLINE):
                text, self._space = "" if self._after_comment and self._last == "\n" else "\n", ""
            elif kind == WORD or (text[0] == text[-1] == quote and "\n" not in text):
                text = masks.get(text) or masks.setdefault(text, self._name(text))
            elif kind == STRING:
                text = STRING_PLACEHOLDER
            elif kind == NUMBER and len(text) > 1:
                text = NUMBER_PLACEHOLDER
            if text:
                touches = not self._space and self._last[-1].isalnum() and text[0].isalnum()  # As in `return"a"`.
                out.append((" " if touches else self._space) + text)
                self._in_vector = text == "(" and self._last == self._language.vector_call
                self._last = text
            self._space, self._after_comment = "", False
        return "".join(out)
