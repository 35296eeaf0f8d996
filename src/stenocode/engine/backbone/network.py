"""The backbone's ONNX session, and scoring a prefix tree of continuations on its cached context."""

import math
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import onnxruntime

from stenocode import settings
from stenocode.engine.arrays import Floats

CAPACITY = 1536  # Pieces in the cache: the context, then the tree.
MAX_CONTEXT = 1024
ENDINGS = (re.compile(r"[ \t]*[\r\n]"), re.compile(r"\w"), re.compile(r"\.(?!\W)"))
"""Classes of pieces whose summed probability the graph returns: a line break, more of a word, a dot."""

_PASS_PIECES, _PASS_NODES = 96, 44  # These bound the memory of one pass: a node has a row as wide as the vocabulary.
_HIDDEN = np.float32(-1e9)
_TINY = 1e-30


class Network:
    def __init__(self, folder: Path, start: int, width: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = settings.threads()
        options.log_severity_level = 3
        options.enable_mem_pattern = options.enable_cpu_mem_arena = False  # They hold memory, and save no time.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.add_session_config_entry("session.force_spinning_stop", "1")  # No CPU between requests.
        self._session = onnxruntime.InferenceSession(folder / "model.onnx", options, ["CPUExecutionProvider"])
        self._binding = self._session.io_binding()
        self._caches = []
        for past in self._session.get_inputs():
            if past.name.startswith("past."):  # Bound as input and output, so that it is extended in place.
                self._caches.append(onnxruntime.OrtValue.ortvalue_from_numpy(np.zeros(past.shape, np.float32)))
                self._binding.bind_ortvalue_input(past.name, self._caches[-1])
                self._binding.bind_ortvalue_output(past.name.replace("past", "present"), self._caches[-1])
        # Read row by row: mapped, the whole table would come to count as our memory.
        self._embeddings = (folder / "embeddings.bin").open("rb", buffering=0)
        self._width, self.start = width, start
        # The attention operator ignores given positions in its very first pass, so the start piece has that to itself.
        self.run([start], [0], np.zeros((1, 1), np.float32), [0])
        self.cached = [start]

    def __del__(self) -> None:
        if hasattr(self, "_embeddings"):
            self._embeddings.close()

    def run(self, pieces: Sequence[int], positions: Sequence[int], mask: Floats, rows: Sequence[int]) -> list[Floats]:
        """One pass; `mask` is [new, cached + new]. Returns next-piece probabilities, endings and states at `rows`."""
        embedded = np.empty((1, len(pieces), self._width), "<f2")
        for row, piece in zip(embedded[0], pieces, strict=True):
            self._embeddings.seek(piece * row.nbytes)
            self._embeddings.readinto(row)
        inputs = {
            "embedded": embedded.astype(np.float32),
            "positions": np.array([positions], np.int64),
            "mask": mask[None, None],
            "last": np.array([mask.shape[1] - 1], np.int32),
            "total": np.array([mask.shape[1]], np.int32),
            "rows": np.array(rows, np.int64),
        }
        for name, array in inputs.items():
            self._binding.bind_cpu_input(name, array)
        for name in ("next", "endings", "hidden"):
            self._binding.bind_output(name)
        self._session.run_with_iobinding(self._binding)
        outputs = self._binding.get_outputs_as_ortvaluevector()
        return [outputs[len(self._caches) + index].numpy().reshape(len(rows), -1) for index in range(3)]


@dataclass(slots=True, eq=False)
class Node:
    """A scored piece, with the backbone's view of what follows it."""

    piece: int
    slots: list[int]  # Its own place in the cache, after those of its ancestors.
    log_probability: float = 0.0  # Of the whole path from the root.
    next: Floats = field(init=False)
    endings: Floats = field(init=False)
    hidden: Floats = field(init=False)
    children: dict[int, "Node"] = field(default_factory=dict)

    def step(self, piece: int) -> float:
        return self.log_probability + math.log(max(float(self.next[piece]), _TINY))


class Tree:
    """Continuations of one context. It is valid until the next tree is made on the same network."""

    def __init__(self, network: Network, context: Sequence[int]) -> None:
        """`context` is not empty. Its last piece is the root."""
        self._network = network
        self._context = [network.start, *context[-MAX_CONTEXT:]]
        self._trunk = len(self._context) - 1
        network.cached = list(os.path.commonprefix([network.cached, self._context[:-1]]))
        self.root = Node(self._context[-1], [self._trunk])
        self._waiting: list[tuple[Node | None, Node]] = [(None, self.root)]
        self._used = self._trunk + 1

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

    def grow(self, paths: Iterable[Sequence[int]], budget: int) -> list[Node | None]:
        """Score whole paths in one pass, and return their last nodes.

        A path gives None when its new pieces exceed what is left of `budget`. The first path is exempt from that.
        """
        leaves: list[Node | None] = []
        for path in paths:
            nodes = self.walk(path)
            missing = path[len(nodes) - 1 :]
            if (leaves and len(missing) > max(budget, 0)) or self._used + len(missing) > CAPACITY:
                leaves.append(None)
                continue
            budget -= len(missing)
            node = nodes[-1]
            for piece in missing:
                parent, node = node, Node(piece, [*node.slots, self._used])
                parent.children[piece] = node
                self._waiting.append((parent, node))
                self._used += 1
            leaves.append(node)
        while self._waiting:
            self._run()
        return leaves

    def _run(self) -> None:
        """One pass: what the cache lacks of the context, then as many waiting nodes as fit."""
        cached = self._network.cached
        behind = self._context[len(cached) : self._trunk][:_PASS_PIECES]
        batch = self._waiting[: min(_PASS_PIECES - len(behind), _PASS_NODES)]
        del self._waiting[: len(batch)]
        total = batch[-1][1].slots[-1] + 1 if batch else len(cached) + len(behind)
        mask = np.zeros((len(behind) + len(batch), total), np.float32)  # The operator adds the causal part itself.
        mask[len(behind) :, self._trunk :] = _HIDDEN
        for row, (_, node) in enumerate(batch, len(behind)):
            mask[row, node.slots] = 0
        pieces = behind + [node.piece for _, node in batch]
        positions = [*range(len(cached), len(cached) + len(behind))]
        positions += [self._trunk + len(node.slots) - 1 for _, node in batch]
        outputs = self._network.run(pieces, positions, mask, range(len(behind), len(pieces)) or [0])
        cached += behind
        for row, (parent, node) in enumerate(batch):
            node.next, node.endings, node.hidden = (output[row] for output in outputs)
            node.log_probability = parent.step(node.piece) if parent else 0.0
