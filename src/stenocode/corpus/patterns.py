"""Git's path patterns, as regular expressions that a crawled file cannot make slow."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Generic, TypeVar

T = TypeVar("T")

_MOST_FOLDER_WILDCARDS = 3
_PIECE = re.compile(r"\\.|\[[!^]?+\]?+(?:\[:\w+:\]|\\.|[^\]]){0,200}+\]|.", re.DOTALL)
_CLASSES = {"alnum": "a-zA-Z0-9", "alpha": "a-zA-Z", "digit": "0-9", "lower": "a-z", "upper": "A-Z", "space": r"\s"}


def _character_set(piece: str) -> str:
    negated = piece[1] in "!^"
    members = ""
    for name, low, high in re.findall(r"\[:(\w+):\]|\\?(.)(?:-\\?(.))?", piece[1 + negated : -1], re.DOTALL):
        if name:
            members += _CLASSES.get(name, "")
        else:
            members += f"{re.escape(low)}-{re.escape(high)}" if high > low else re.escape(low)
    return f"(?!/)[{'^' * negated}{members}]" if members else "(?!)"


def _name(glob: str) -> str:
    fixed = [""]
    for piece in _PIECE.findall(glob):
        if piece == "*":
            fixed.append("")
        elif piece == "?":
            fixed[-1] += "[^/]"
        elif piece[0] == "[":
            fixed[-1] += _character_set(piece) if len(piece) > 2 else "(?!)"
        else:
            fixed[-1] += re.escape(piece[-1])
    if len(fixed) == 1:
        return fixed[0]
    # The earliest place for each inner piece is always good enough, so there is no need to go back.
    return fixed[0] + "".join(f"(?>[^/]*?{part})" for part in fixed[1:-1] if part) + f"[^/]*{fixed[-1]}"


def _path(glob: str) -> str:
    *folders, last = glob.removeprefix("/").split("/")
    if folders.count("**") > _MOST_FOLDER_WILDCARDS:
        return "(?!)"
    inner = "".join("(?:[^/]++/)*" if folder == "**" else f"{_name(folder)}/" for folder in folders)
    return inner + (".+" if last == "**" else _name(last))


class Patterns(Generic[T]):
    """The (pattern, value) lines of one file. The last line that matches decides."""

    def __init__(self, lines: Sequence[tuple[str, T]]) -> None:
        self.values = [value for _, value in lines]
        groups: dict[tuple[bool, bool], list[tuple[int, str]]] = {}
        for index, (glob, _) in reversed(list(enumerate(lines))):
            bare = unicodedata.normalize("NFC", glob.removesuffix("/"))
            groups.setdefault(("/" in bare, glob.endswith("/")), []).append((index, _path(bare)))
        # The group that marks each line comes after it: one that is entered first would slow every attempt.
        self._groups = [
            (anchored, folders_only, re.compile("|".join(rf"{x}\Z()" for _, x in group), re.S), [i for i, _ in group])
            for (anchored, folders_only), group in groups.items()
        ]

    def match(self, path: str, is_folder: bool) -> T | None:
        path = unicodedata.normalize("NFC", path)  # macOS spells accents in file names differently from editors.
        name, last = path.rpartition("/")[2], -1
        for anchored, folders_only, pattern, indices in self._groups:
            if (is_folder or not folders_only) and (found := pattern.match(path if anchored else name)):
                last = max(last, indices[(found.lastindex or 1) - 1])
        return self.values[last] if last >= 0 else None
