"""Finding credentials in code and replacing them, in time that is linear in the text."""

import re

from stenocode.languages import LANGUAGES
from stenocode.privacy import candidates, formats, values
from stenocode.privacy.search import Search
from stenocode.privacy.values import MARKER, Span

__all__ = ["MARKER", "find", "redact"]

_WHOLE_STRING = re.compile(r"[\"']([^\s\"']{6,200}+)(?=[\"'])")
_LINE = re.compile(r"\S(?:[^\r\n]*\S)?")


def _find(text: str, language: str | None) -> tuple[list[Span], list[Span]]:
    formed, random = formats.find(text.encode("ascii", "replace"))
    spans: list[Span] = []
    numbers: list[Span] = []
    found = candidates.scan(text)
    if not (formed or random or found.words or found.names or found.commands):
        return spans, numbers
    for name in [language] if language else [name for name, each in LANGUAGES.items() if each.telltale.search(text)]:
        search = Search(found, LANGUAGES[name]).run()
        spans += search.spans
        # `sk_test_predictions_all` has the form of a token, but outside strings and comments it is a variable.
        spans += [
            (first, last)
            for first, last in formed
            if not language or search.outline.piece_at(first) or not formats.is_wordy(text[first:last])
        ]
        spans += [span for span in random if not language or search.outline.piece_at(span[0])]
        numbers += search.numbers
    # A password that is named once is often used again under no name.
    if known := {value for first, last in spans if values.looks(value := text[first:last]) >= values.MIXED}:
        spans += [match.span(1) for match in _WHOLE_STRING.finditer(text) if match[1] in known]
    return spans, numbers


def find(text: str, language: str | None = None) -> list[Span]:
    """The start and end of each credential. They may overlap."""
    spans, numbers = _find(text, language)
    return sorted({*spans, *numbers})


def redact(text: str, language: str | None = None) -> str:
    """The text with each credential replaced by MARKER. Quotes and line breaks stay, and a number becomes a string.

    Without a language the text may be any fragment of code, and more is hidden.
    """
    spans, numbers = _find(text, language)
    marks = dict.fromkeys(numbers, f'"{MARKER}"') | dict.fromkeys(spans, MARKER)
    pieces, done = [], 0
    for first, last in sorted(marks, key=lambda span: (span[0], -span[1])):
        if first >= done:
            pieces += [text[done:first], _LINE.sub(marks[first, last], text[first:last])]
        elif last > done:
            pieces.append(re.sub(r"[^\r\n]+", "", text[done:last]))
        done = max(done, last)
    return "".join([*pieces, text[done:]])
