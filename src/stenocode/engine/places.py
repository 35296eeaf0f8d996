"""Where a request is made, from what its caller gave, checked."""

import os
import re
from numbers import Integral
from typing import NamedTuple

from stenocode import languages
from stenocode.errors import StenoError
from stenocode.languages import Language

MAX_FILE_CHARS = 8_000_000
MAX_LINE_CHARS = 2_000
MOST_LINES = 50
_CLOSERS = re.compile(r"""(?:["'`]?[)\]};][)\]};:, ]*|["'`]?)(?:\n|\Z)""")
_NOT_IN_PATHS = re.compile(r"[\0\ud800-\udc7f\udd00-\udfff]")
AnyPath = str | os.PathLike[str] | None


class Place(NamedTuple):
    language: Language
    path: str | None
    above: str  # Whole lines. All line ends are LF.
    below: str

    @staticmethod
    def of_cursor(before: str, language: str, after: str, path: str | None) -> tuple["Place", str]:
        """With the line up to the cursor."""
        check_texts(before=before, after=after)
        above, line = _split(before)
        return Place(languages.named(language), path, above, plain(after)), _checked(line)

    @staticmethod
    def of_line(line: str, language: str, before: str, after: str, path: str | None) -> tuple["Place", str, str]:
        """With the indentation that `before` ends in, and the line without its line end."""
        check_texts(line=line, before=before, after=after)
        typed = line.rstrip("\r\n")
        if "\n" in typed or "\r" in typed:
            raise StenoError("This takes one line; pass the lines above it as `before`.")
        above, start = _split(before)
        above, indent = (above + start + "\n", "") if start.strip() else (above, start)
        _checked(indent + typed)
        return Place(languages.named(language), path, above, plain(after)), indent, typed

    def with_rest_of_line(self) -> "Place":
        """Below a typed line stand the next lines, unless it is what an editor has closed by itself."""
        return self if _CLOSERS.match(self.below) else self._replace(below=f"\n{self.below}")

    def after_line(self, line: str | None) -> "Place":
        return self if line is None else self._replace(above=f"{self.above}{line}\n")


def plain(text: str) -> str:
    text = text.removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _split(before: str) -> tuple[str, str]:
    """The whole lines, and the start of the current one."""
    text = plain(before)
    start = text.rfind("\n") + 1
    return text[:start], text[start:]


def _checked(line: str) -> str:
    if len(line) > MAX_LINE_CHARS:
        raise StenoError(f"The line has {len(line):,} characters; the limit is {MAX_LINE_CHARS:,}.")
    return line


def check_count(name: str, count: object, most: int | None = None) -> None:
    if not isinstance(count, Integral) or isinstance(count, bool) or count < 1 or (most and most < int(count)):
        raise StenoError(
            f"{name} is {count!r}; ask for a whole number, {f'from 1 to {most}' if most else '1 or more'}."
        )


def check_texts(**texts: str) -> None:
    for name, text in texts.items():
        if not isinstance(text, str):
            raise StenoError(f"`{name}` is of type {type(text).__name__}; the line and its code must be strings.")
    if (size := sum(map(len, texts.values()))) > MAX_FILE_CHARS:
        raise StenoError(f"The file has {size:,} characters; the limit is {MAX_FILE_CHARS:,}.")


def check_path(path: AnyPath) -> str | None:
    name = os.fspath(path) if isinstance(path, os.PathLike) else path
    if name is not None and (not isinstance(name, str) or _NOT_IN_PATHS.search(name)):
        raise StenoError(f"`path` is {path!r}; give the path of the file that is being typed in.")
    return name or None
