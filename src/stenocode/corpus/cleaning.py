"""From a file's bytes to its code, with the secrets hidden."""

from collections.abc import Iterator

from stenocode import decoding
from stenocode.corpus import filters
from stenocode.languages import BY_EXTENSION, embedded, notebooks
from stenocode.privacy import secrets
from stenocode.repos.ignore import Drop


def clean(path: str, data: bytes | None, lifted: frozenset[str]) -> Iterator[tuple[str | None, str | Drop]]:
    """For each language in a file, its code or the reason to drop it."""
    if data is None:
        yield None, Drop("missing")
        return
    text, extension = decoding.decode(data), filters.extension(path)
    if drop := filters.not_text(text):
        yield None, drop
        return
    if own := BY_EXTENSION.get(extension) if extension else embedded.script_language(text):
        code = {own.name: text}
    else:
        try:
            code = notebooks.code_by_language(text, extension) if text.strip() else {}
        except ValueError:
            yield None, Drop("malformed")
            return
    if not code:
        yield None, Drop("empty")
    for language, text in code.items():
        yield language, filters.by_content(text, language, lifted) or secrets.redact(text, language)
