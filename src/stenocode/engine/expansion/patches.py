"""Scoring many readings of a line with the backbone: one in full, and of the others only where they differ from it."""

import math
from collections.abc import Sequence
from difflib import SequenceMatcher

from stenocode.engine.backbone.prompt import line_end
from stenocode.engine.backbone.tree import Tree

END = -1  # In a path: the end of the line.
_FOLLOWING = 2  # Pieces after a difference that are scored again.
Path = list[int]


def _patches(leader: Path, path: Path) -> list[tuple[Path, Path]]:
    """For each difference, the leader with it and without it, up to a little past it."""
    spans: list[list[int]] = []
    for kind, start, stop, first, last in SequenceMatcher(None, leader, path, autojunk=False).get_opcodes():
        if kind != "equal" and spans and start - spans[-1][1] < _FOLLOWING:
            spans[-1][1], spans[-1][3] = stop, last
        elif kind != "equal":
            spans.append([start, stop, first, last])
    return [
        (leader[:start] + path[first:last] + leader[stop : stop + _FOLLOWING], leader[: stop + _FOLLOWING])
        for start, stop, first, last in spans
    ]


def _log_probability(tree: Tree, path: Path) -> float | None:
    """The last piece needs no node of its own."""
    nodes = tree.walk(path[:-1])
    if len(nodes) < len(path):
        return None
    if not path:
        return 0.0
    return nodes[-1].log_probability + line_end(nodes[-1]) if path[-1] == END else nodes[-1].step(path[-1])


def score(tree: Tree, paths: Sequence[Path], budget: int) -> list[float | None]:
    """The log probability of each path, in one pass. It is None for those that `budget` more pieces did not cover."""
    leader = paths[0]
    patches = [_patches(leader, path) for path in paths]
    probes = [leader, *(probe for each in patches for probe, _ in each)]
    new = len(leader) - len(tree.walk(leader[:-1]))
    tree.grow([probe[:-1] for probe in probes], budget + new)
    found: list[float | None] = []
    for each in patches:
        terms = [_log_probability(tree, path) for path in (leader, *(path for pair in each for path in pair))]
        known = [term for term in terms if term is not None]
        found.append(known[0] + math.fsum(known[1::2]) - math.fsum(known[2::2]) if known == terms else None)
    return found
