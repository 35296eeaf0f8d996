"""The lines that a commit's author typed, each in its place: the new file above it, and only old lines below."""

import random
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import accumulate

from stenocode.corpus.history import Commit
from stenocode.datasets.code_lines import Row, code_rows
from stenocode.languages import LANGUAGES
from stenocode.languages.tokens import COMMENT, SPACE
from stenocode.privacy.secrets import MARKER

_PER_FILE = 8
_CHARS = range(5, 101)
_LAYOUT = re.compile(r"""[\s"'`,;\\]+""")  # What a formatter changes.


@dataclass(frozen=True)
class AddedLine:
    commit: str
    path: str
    language: str
    text: str  # The new file.
    row: Row
    old_rows: frozenset[int]  # The numbers, from 0, of the new file's lines that the old one had.

    @property
    def above(self) -> str:
        return self.text[: self.row.offset]

    @property
    def below(self) -> str:
        lines, own = self.text.split("\n"), self.above.count("\n")
        return "\n".join(lines[number] for number in sorted(self.old_rows) if number > own)


def _bare(text: str) -> str:
    return _LAYOUT.sub("", text)


def _earlier(commit: Commit, key: tuple[str, str]) -> list[str]:
    """The file's old lines. One that was renamed has those of the deleted file that holds most of its own."""
    if key in commit.old:
        return commit.old[key].split("\n")
    lines = set(commit.new[key].split("\n"))
    deleted = [text.split("\n") for other, text in commit.old.items() if other not in commit.new and other[1] == key[1]]
    best = max(deleted, key=lambda old: len(lines.intersection(old)), default=[])
    return best if 2 * len(lines.intersection(best)) > len(lines) else []


def _removed(commit: Commit) -> set[str]:
    """The lines that a file has lost, without their layout."""
    found: set[str] = set()
    for key, text in commit.old.items():
        found |= set(map(_bare, Counter(text.split("\n")) - Counter(commit.new.get(key, "").split("\n"))))
    return found


def _typed_rows(old: list[str], new: list[str], removed: set[str]) -> tuple[set[int], set[int]]:
    """The numbers of the new lines that were typed, and of those that stayed. The others moved or were reformatted."""
    typed, stayed = set(), set[int]()
    changes = SequenceMatcher(None, old, new).get_opcodes()
    moved = removed | {_bare(line) for kind, start, end, _, _ in changes if kind != "equal" for line in old[start:end]}
    for kind, start, end, first, last in changes:
        if kind == "equal":
            stayed.update(range(first, last))
        else:
            replaced = _bare("".join(old[start:end]))
            typed |= {at for at in range(first, last) if (line := _bare(new[at])) not in moved and line not in replaced}
    return typed, stayed


def _is_measured(row: Row) -> bool:
    starts_with_code = not row.goes_on and next(kind for kind, _ in row.tokens if kind != SPACE) != COMMENT
    return starts_with_code and len(row.text.strip()) in _CHARS and MARKER not in row.text


def _trimmed(row: Row) -> Row:
    """Spaces at the end are no part of the cost, so an answer without them is not wrong."""
    return replace(row, tokens=row.tokens[:-1]) if row.tokens[-1][0] == SPACE else row


def of(commit: Commit) -> Iterator[AddedLine]:
    removed = _removed(commit)
    for (path, language), text in commit.new.items():
        typed, stayed = _typed_rows(_earlier(commit, (path, language)), lines := text.split("\n"), removed)
        starts = list(accumulate((len(line) + 1 for line in lines), initial=0))
        offsets, old_rows = {starts[number] for number in typed}, frozenset(stayed)
        rows = [row for row in code_rows(text, LANGUAGES[language]) if row.offset in offsets and _is_measured(row)]
        chosen = random.Random(f"{commit.id} {path}").sample(rows, min(len(rows), _PER_FILE))
        for row in sorted(chosen, key=lambda row: row.offset):
            yield AddedLine(commit.id, path, language, text, _trimmed(row), old_rows)


def runs_of(path: str, language: str, text: str) -> Iterator[list[AddedLine]]:
    """A file's lines in short runs, each as if a commit had added it. They come in a fixed random order."""
    rows = list(filter(_is_measured, code_rows(text, LANGUAGES[language])))
    starts = range(0, len(rows), _PER_FILE)
    for first in random.Random(path).sample(starts, len(starts)):
        run = rows[first : first + _PER_FILE]
        old_rows = frozenset(range(text.count("\n", 0, run[-1].offset) + 1, text.count("\n") + 1))
        yield [AddedLine("", path, language, text, _trimmed(row), old_rows) for row in run]
