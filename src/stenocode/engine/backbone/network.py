"""The backbone's ONNX session, and the slots in which it keeps the keys and values of the pieces that it has read."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime

from stenocode import settings
from stenocode.engine.arrays import Floats
from stenocode.engine.interruption import give_way, idle_options

CAPACITY = 1536  # Pieces in the cache: the context, then the tree.
MAX_CONTEXT = 1024
ENDINGS = (re.compile(r"[ \t]*[\r\n]"), re.compile(r"\w"), re.compile(r"\.(?!\W)"))
"""Classes of pieces whose summed probability the graph returns: a line break, more of a word, a dot."""


class Network:
    def __init__(self, folder: Path, start: int, width: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = settings.threads()
        options.log_severity_level = 3
        options.enable_mem_pattern = options.enable_cpu_mem_arena = False  # They hold memory.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.add_session_config_entry("session.force_spinning_stop", "1")  # No CPU between requests.
        # On a busy machine, a thread that spins for long uses up its turn, and the other then waits for it.
        options.add_session_config_entry("session.intra_op.spin_duration_us", "50")
        self._session = onnxruntime.InferenceSession(folder / "model.onnx", options, ["CPUExecutionProvider"])
        self._binding = self._session.io_binding()
        self.slots: list[Floats] = []  # [head, slot, feature], for the keys and the values of each layer.
        self._bound = []
        for past in self._session.get_inputs():
            if past.name.startswith("past."):  # Bound as input and output, so that it is extended in place.
                self.slots.append((array := np.zeros(past.shape, np.float32))[0])
                self._bound.append(onnxruntime.OrtValue.ortvalue_from_numpy(array))
                self._binding.bind_ortvalue_input(past.name, self._bound[-1])
                self._binding.bind_ortvalue_output(past.name.replace("past", "present"), self._bound[-1])
        # Read row by row: mapped, the whole table would come to count as our memory.
        self._embeddings = (folder / "embeddings.bin").open("rb", buffering=0)
        self._width, self.start = width, start
        # The attention operator ignores given positions in its very first pass, so the start piece has that to itself.
        self.run([start], [0], np.zeros((1, 1), np.float32), [0])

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
        try:
            self._session.run_with_iobinding(self._binding, idle_options())
        except Exception:
            give_way()
            raise
        outputs = self._binding.get_outputs_as_ortvaluevector()
        return [outputs[len(self._bound) + index].numpy().reshape(len(rows), -1) for index in range(3)]
