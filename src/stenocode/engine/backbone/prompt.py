"""The backbone as it reads text: tokenizing a window, and the lines that may follow it."""

import math
import string
from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from stenocode import settings, storage
from stenocode.engine.backbone import tokenizer
from stenocode.engine.backbone.cache import PASSAGE_PIECES, Cache, Pieces
from stenocode.engine.backbone.network import Network
from stenocode.engine.backbone.substitution import FILE, Substitution
from stenocode.engine.backbone.tree import Node, Tree
from stenocode.engine.backbone_text import without_secrets
from stenocode.engine.counts.symbols import Indices
from stenocode.engine.reader import Cursor
from stenocode.languages import Language

_NOT_IN_WORDS = string.punctuation + string.whitespace
_REMEMBERED = 32


class Backbone:
    def __init__(self, folder: Path) -> None:
        settings.set_defaults({"TOKENIZERS_PARALLELISM": "false"})  # Its threads would only get in the network's way.
        stored = storage.read_json(folder / "backbone.json")
        self.pieces: list[str] = stored["pieces"]
        self.network = Network(folder, stored["start"], stored["width"])
        self.cache = Cache(self.network)
        self.substitution = Substitution.load(folder / FILE) if (folder / FILE).exists() else None
        self._tokenizer = tokenizer.load(folder)
        self._anchor = len(self.encode(["x"])[0])
        self._order = np.array(sorted(range(len(self.pieces)), key=self.pieces.__getitem__))
        self._sorted = sorted(self.pieces)
        self._encoded: dict[str, Pieces] = {}

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        valid = [text if text.isascii() else text.encode(errors="replace").decode() for text in texts]
        return [encoding.ids for encoding in self._tokenizer.encode_batch_fast(valid, add_special_tokens=False)]

    def encoded(self, text: str) -> Pieces:
        """For a text that stays over many requests."""
        if text not in self._encoded:
            if len(self._encoded) >= _REMEMBERED:
                self._encoded.clear()
            self._encoded[text] = tuple(self.encode([text])[0])
        return self._encoded[text]

    def encode_after_word(self, texts: Sequence[str]) -> list[list[int]]:
        """Texts that start with a space or punctuation, in the pieces that they have after a word."""
        return [pieces[self._anchor :] for pieces in self.encode(["x" + text for text in texts])]

    def starting_with(self, text: str) -> Indices:
        return self._order[bisect_left(self._sorted, text) : bisect_left(self._sorted, text + "\U0010ffff")]


def word_end(node: Node, language: Language) -> float:
    """The log probability that the word which the node is in goes no further."""
    goes_on = node.endings[1] + (node.endings[2] if language.has_dots_in_words else 0)
    return math.log(max(1 - float(goes_on), 1e-6))


def line_end(node: Node) -> float:
    return math.log(max(float(node.endings[0]), 1e-9))


class Prompt:
    """A cursor's window and the settled start of its line, as the root of a tree.

    The root is the end of the last word, since the pieces up to there do not depend on what follows.
    """

    def __init__(self, backbone: Backbone, cursor: Cursor, settled: str, passages: Sequence[str] = ()) -> None:
        self.backbone = backbone
        substitution = backbone.substitution
        window = without_secrets(cursor.window, cursor.language)
        self._masked = substitution.open(window, cursor.language.name) if substitution else None
        self._window = self._masked.context if self._masked else window
        self._head = (self._window + self._mask(settled)).rstrip(_NOT_IN_WORDS)
        # A backbone that reads placeholders has never seen a passage's names.
        self._passages = () if substitution else tuple(backbone.encoded(each)[:PASSAGE_PIECES] for each in passages)

    def _mask(self, line: str) -> str:
        return self._masked.line(line) if self._masked else line

    def restore(self, text: str) -> str:
        return self._masked.restore(text) if self._masked else text

    @cached_property
    def _parts(self) -> tuple[Pieces, list[int]]:
        """The window's pieces, and the line's."""
        backbone, above = self.backbone, self._window.rstrip(_NOT_IN_WORDS)
        if not above:
            first, *rest = backbone.encode([self._head])[0] or [backbone.network.start]
            return (first,), rest
        if not self._window.endswith("\n"):
            return backbone.encoded(self._head), []
        return backbone.encoded(above), backbone.encode_after_word([self._head[len(above) :]])[0]

    @property
    def context(self) -> list[int]:
        return [*self._parts[0], *self._parts[1]]

    @cached_property
    def tree(self) -> Tree:
        return Tree(self.backbone.cache, *self._parts, self._passages)

    def read(self) -> None:
        self.tree.grow([], 0)

    def paths(self, lines: Sequence[str], unfinished: str = "") -> list[list[int]]:
        """From the root to the end of each line, and on through an unfinished word, which is never masked."""
        lead = "" if self._head else "\n"
        tails = [lead + (self._window + self._mask(line))[len(self._head) :] + unfinished for line in lines]
        return self.backbone.encode_after_word(tails)

    def typed(self, line: str, unfinished: str = "") -> list[int]:
        """The path to the cursor. A last space is a piece of its own, since it usually joins the next word."""
        if unfinished or not line.endswith((" ", "\t")):
            return self.paths([line], unfinished)[0]
        return self.paths([line[:-1]])[0] + self.backbone.encode_after_word([line[-1]])[0]

    def openings(self, path: Sequence[int], typed: str) -> list[tuple[list[int], str, Indices]]:
        """Ways to go on from a path that ends in `typed`, which may stop in the middle of a piece.

        Each is a path to back up to, the text that is then still owed, and the pieces that start with that text.
        """
        found, owed = [], ""
        for cut in range(len(path), max(len(path) - 4, -1), -1):
            found.append((list(path[:cut]), owed, self.backbone.starting_with(owed)))
            if len(owed) >= len(typed) or not cut:
                break
            owed = self.backbone.pieces[path[cut - 1]] + owed
        return found
