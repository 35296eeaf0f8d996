"""A working tree's code as it is on disk, chosen and cleaned as for a corpus, but with nothing stored."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from stenocode import settings
from stenocode.corpus import cleaning, filters, listing
from stenocode.corpus.listing import Entry
from stenocode.languages import LANGUAGES, Language
from stenocode.repos.identity import checkout_of

MOST_FILES = 50_000


def entries(root: Path) -> Iterator[list[Entry]]:
    """One list, as it grows by a folder."""
    with suppress(OSError):
        for found in listing.folder_by_folder(root, checkout_of(root), settings.home(), lambda _: 0):
            yield found.entries
            if len(found.entries) + len(found.dropped) > MOST_FILES:
                return


def smallest_first(found: list[Entry]) -> list[Entry]:
    return sorted(
        (each for each in found if each.size <= filters.LARGEST_FILE), key=lambda each: (each.size, each.path)
    )


def code(root: Path, entry: Entry) -> Iterator[tuple[Language, str]]:
    """Without its secrets."""
    for language, text in cleaning.clean(entry.path, listing.read_file(root / entry.path), frozenset(entry.lifted)):
        if language and isinstance(text, str):
            yield LANGUAGES[language], text
