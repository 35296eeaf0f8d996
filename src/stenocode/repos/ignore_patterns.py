"""Git's path patterns, as regular expressions that a crawled file cannot make slow.

Git compares bytes, so here each character stands for one byte of a name.
"""

import os
import re
import string
import unicodedata
from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")

_NEVER = "(?!)"
_MEMBER = r"\[:([^\]]*):\]|(\\.|[^\\])(?:-(\\.|[^\\\]]))?"
_SET = rf"\[[!^]?+(?>{_MEMBER})(?:(?!\])(?>{_MEMBER}))*+\]"
_PIECE = re.compile(rf"\\.|\*+|{_SET}|\[.*|.", re.DOTALL)
_GRAPHIC = string.ascii_letters + string.digits + string.punctuation
_CLASSES = {
    "alnum": string.ascii_letters + string.digits,
    "alpha": string.ascii_letters,
    "blank": " \t",
    "cntrl": "".join(map(chr, (*range(32), 127))),
    "digit": string.digits,
    "graph": _GRAPHIC,
    "lower": string.ascii_lowercase,
    "print": _GRAPHIC + " ",
    "punct": string.punctuation,
    "space": " \t\n\r",
    "upper": string.ascii_uppercase,
    "xdigit": string.hexdigits,
}
_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


class Spelling(NamedTuple):
    """Which differences between two names do not count."""

    any_case: bool = False
    any_accents: bool = True  # macOS spells accents in file names differently from editors.

    def of_pattern(self, text: str) -> str:
        if text.isascii():
            return text
        return os.fsencode(unicodedata.normalize("NFC", text) if self.any_accents else text).decode("latin-1")

    def of_path(self, path: str) -> str:
        return self.of_pattern(path).translate(_LOWER) if self.any_case else self.of_pattern(path)


def _character_set(piece: str, any_case: bool) -> str:
    if not re.fullmatch(_SET, piece, re.DOTALL):
        return _NEVER
    negated = piece[1] in "!^"
    members = set()
    for name, low, high in re.findall(_MEMBER, piece[1 + negated : -1], re.DOTALL):
        if not low and name not in _CLASSES:
            return _NEVER
        span = "".join(map(chr, range(ord(low[-1]), ord(high[-1]) + 1))) if high else _CLASSES.get(name, "")
        # Git folds the case of ranges and classes, but not of a single member.
        members |= {*low[-1:], *span, *(span.translate(_LOWER) if any_case else "")}
    return f"(?!/)[{'^' * negated}{re.escape(''.join(sorted(members)))}]"


def _name(pieces: Sequence[str], any_case: bool) -> str:
    fixed = [""]
    for piece in pieces:
        if piece[0] == "*":
            fixed.append("")
        elif piece == "?":
            fixed[-1] += "[^/]"
        elif piece[0] == "[":
            fixed[-1] += _character_set(piece, any_case)
        elif piece[0] == "\\":
            fixed[-1] += re.escape(piece[1:]) or _NEVER
        else:
            fixed[-1] += re.escape(piece.translate(_LOWER) if any_case else piece)
    if len(fixed) == 1:
        return fixed[0]
    # The earliest place for each inner piece is always good enough, so there is no need to go back.
    return fixed[0] + "".join(f"(?>[^/]*?{part})" for part in fixed[1:-1]) + f"[^/]*{fixed[-1]}"


def _path(glob: str, any_case: bool) -> str:
    # Git compares the part before the first wildcard by itself, so a ** straight after it spans folders too.
    plain = re.split(r"[*?[\\]", glob, maxsplit=1)[0]
    names: list[list[str]] = [[]]
    for piece in (found[0] for found in _PIECE.finditer(glob, len(plain))):
        if piece in ("/", "\\/"):
            names.append([])
        else:
            names[-1].append(piece)
    runs = [""]  # The names between one **/ and the next.
    for number, name in enumerate(names, 1):
        spans_folders = len(name) == 1 and name[0].startswith("**")
        if number == len(names):
            runs[-1] += ".*" if spans_folders else _name(name, any_case)
        elif spans_folders:
            runs.append("")
        else:
            runs[-1] += f"{_name(name, any_case)}/"
    folders = "(?:[^/]*+/)*?"
    inner = "".join(f"(?>{folders}{run})" for run in runs[1:-1])
    return _name(plain, any_case) + runs[0] + (inner + folders + runs[-1] if runs[1:] else "")


class Patterns(Generic[T]):
    """The (pattern, value) lines of one file. The last line that matches decides."""

    def __init__(self, lines: Sequence[tuple[str, T]], spelling: Spelling) -> None:
        self.values = [value for _, value in lines]
        self._spelling = spelling
        groups: dict[tuple[bool, bool], list[tuple[int, str]]] = {}
        for index, (glob, _) in reversed(list(enumerate(lines))):
            bare = spelling.of_pattern(glob.removesuffix("/"))
            expression = _path(bare.removeprefix("/"), spelling.any_case)
            groups.setdefault(("/" in bare, glob.endswith("/")), []).append((index, expression))
        # The group that marks each line comes after it: one that is entered first would slow every attempt.
        self._groups = [
            (anchored, folders_only, re.compile("|".join(rf"{x}\Z()" for _, x in group), re.S), [i for i, _ in group])
            for (anchored, folders_only), group in groups.items()
        ]

    def match(self, path: str, is_folder: bool) -> T | None:
        path = self._spelling.of_path(path)
        name, last = path.rpartition("/")[2], -1
        for anchored, folders_only, pattern, indices in self._groups:
            if (is_folder or not folders_only) and (found := pattern.match(path if anchored else name)):
                last = max(last, indices[(found.lastindex or 1) - 1])
        return self.values[last] if last >= 0 else None
