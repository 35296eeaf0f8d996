"""Scoring a prefix tree of continuations.

A tree has only the nodes that its request asked for, whatever else the cache holds, so a cache changes an answer
only by rounding.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from stenocode.engine.arrays import Floats
from stenocode.engine.backbone.cache import PASSAGE_PIECES, Cache, Context, Entry, Pieces
from stenocode.engine.backbone.network import CAPACITY, MAX_CONTEXT

_TINY = 1e-30
_STEP = 128  # A window that is too long is cut in steps, or each piece of the line would move it.
_ROOM = CAPACITY - 64  # The rest is for guesses, and for entries that are read again.


@dataclass(slots=True, eq=False)
class Node:
    """A scored piece, with the backbone's view of what follows it."""

    entry: Entry
    depth: int  # The root's is 1.
    log_probability: float = 0.0  # Of the whole path from the root.
    next: Floats = field(init=False)
    endings: Floats = field(init=False)
    hidden: Floats = field(init=False)
    children: dict[int, "Node"] = field(default_factory=dict)

    @property
    def piece(self) -> int:
        return self.entry.piece

    def step(self, piece: int) -> float:
        return self.log_probability + math.log(max(float(self.next[piece]), _TINY))


def _fitted(window: Sequence[int], line: Sequence[int], passages: tuple[Pieces, ...]) -> tuple[Context, Sequence[int]]:
    """The context, and the pieces after it, which are never none."""
    most = MAX_CONTEXT - PASSAGE_PIECES * bool(passages)
    excess = max(len(window) + len(line) - most, 0)
    pieces = (*window, *line)[math.ceil(excess / _STEP) * _STEP :]
    return Context(pieces[: -len(line) - 1], passages), pieces[-len(line) - 1 :]


class Tree:
    """Continuations of one text. It is valid until the next tree is made on the same cache."""

    def __init__(
        self, cache: Cache, window: Sequence[int], line: Sequence[int] = (), passages: tuple[Pieces, ...] = ()
    ) -> None:
        """`window` is not empty, and stays over many requests. The last piece of `window + line` is the root."""
        context, own = _fitted(window, line, passages)
        self._cache = cache
        *self._line, root = cache.follow(cache.open(context), own)
        self.root = Node(root, 1)
        self._waiting: list[tuple[Node | None, Node]] = [(None, self.root)]
        self._used = 1 + len(context.window) + len(own) + PASSAGE_PIECES * len(passages)

    def walk(self, path: Sequence[int]) -> list[Node]:
        """The root and the nodes along the path, as far as the tree has them."""
        nodes = [self.root]
        for piece in path:
            if (child := nodes[-1].children.get(piece)) is None:
                break
            nodes.append(child)
        return nodes

    def glimpse(self, path: Sequence[int]) -> float:
        """An upper bound on the path's log probability that needs no pass: it stops one piece outside the tree."""
        nodes = self.walk(path)
        return nodes[-1].log_probability if len(nodes) > len(path) else nodes[-1].step(path[len(nodes) - 1])

    def grow(
        self, paths: Iterable[Sequence[int]], budget: int, guesses: Iterable[Sequence[int]] = ()
    ) -> list[Node | None]:
        """Score whole paths in one pass, and return their last nodes.

        A path gives None when its new pieces exceed what is left of `budget`. The first path is exempt from that.
        If a pass is needed, it also reads `guesses` into the cache, where they may spare a later one.
        """
        leaves: list[Node | None] = []
        for path in paths:
            nodes = self.walk(path)
            missing = path[len(nodes) - 1 :]
            if (leaves and len(missing) > max(budget, 0)) or self._used + len(missing) > _ROOM:
                leaves.append(None)
                continue
            budget, self._used, node = budget - len(missing), self._used + len(missing), nodes[-1]
            for entry in self._cache.follow(node.entry, missing):
                parent, node = node, Node(entry, node.depth + 1)
                parent.children[entry.piece] = node
                self._waiting.append((parent, node))
            leaves.append(node)
        if not all(node.entry.output for _, node in self._waiting):
            room = max(_ROOM - self._used, 0)
            spare = [entry for path in guesses for entry in self._cache.follow(self.root.entry, path[:room])]
            self._cache.read(self._line, [node.entry for _, node in self._waiting], spare)
        for above, node in self._waiting:
            assert node.entry.output
            node.next, node.endings, node.hidden = node.entry.output
            node.log_probability = above.step(node.piece) if above else 0.0
        self._waiting.clear()
        return leaves
