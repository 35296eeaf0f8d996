"""From a Llama-family checkpoint to the int8 ONNX backbone that the engine serves.

Such models carry a few huge activations, which ruin ordinary int8. So each norm's gain is folded into the next matrix,
and the residual stream is turned by a random rotation, which leaves the function unchanged. A normalized vector is then
close to Gaussian, and one fixed scale quantizes it. The two matrices that read other vectors quantize them block by
block. Either way a token's numbers do not depend on the other tokens of its pass, so a cache changes no answer.
"""

import shutil
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from tokenizers import Tokenizer

from stenocode import storage
from stenocode.engine.arrays import Floats
from stenocode.engine.backbone import substitution
from stenocode.engine.backbone.network import CAPACITY, ENDINGS
from stenocode.engine.backbone.tokenizer import FILE, load
from stenocode.errors import StenoError
from stenocode.training.backbone import architecture
from stenocode.training.backbone.checkpoint import Checkpoint, read_tensors

_CLIP_SIGMAS = 4.2
# Without VNNI, x86 adds the products of two neighbouring weights in 16 bits. This keeps them in range up to 3 sigmas.
_MOST_PAIR = 150
_BLOCK = 64
_PAGE_BYTES = 1 << 16
_MICROSOFT = "com.microsoft"


class _Graph:
    """Nodes under construction. Shared weights go to a file of their own; adapters stay in the graph."""

    def __init__(self, weights_file: BinaryIO, quantize: bool) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.tensors: list[TensorProto] = []
        self._file, self._quantize = weights_file, quantize

    def constant(self, array: NDArray[Any] | np.generic) -> str:
        self.tensors.append(numpy_helper.from_array(np.asarray(array), f"c{len(self.tensors)}"))
        return str(self.tensors[-1].name)

    def weight(self, array: NDArray[Any]) -> str:
        self._file.write(bytes(-self._file.tell() % _PAGE_BYTES if array.nbytes > _PAGE_BYTES else 0))
        tensor = TensorProto(name=f"c{len(self.tensors)}", dims=array.shape, data_location=TensorProto.EXTERNAL)
        tensor.data_type = helper.np_dtype_to_tensor_dtype(array.dtype)
        for key, value in {"location": "weights.bin", "offset": self._file.tell(), "length": array.nbytes}.items():
            tensor.external_data.add(key=key, value=str(value))
        self._file.write(array.tobytes())
        self.tensors.append(tensor)
        return str(tensor.name)

    def op(self, kind: str, *inputs: str, outputs: list[str] | None = None, **attributes: Any) -> str:
        outputs = outputs or [f"n{len(self.nodes)}"]
        self.nodes.append(helper.make_node(kind, inputs, outputs, **attributes))
        return outputs[0]

    def project_normalized(self, x: str, matrix: Floats) -> str:
        """x @ matrix.T, for rows of x whose root mean square is 1."""
        if not self._quantize:
            return self.op("MatMul", x, self.weight(matrix.T))
        pairs = np.add.reduceat(matrix, np.arange(0, matrix.shape[1], 2), axis=1)
        scales = np.maximum(np.abs(matrix).max(axis=1) / 127, np.abs(pairs).max(axis=1) / _MOST_PAIR).clip(1e-14)
        integers = self.weight(np.rint(matrix / scales[:, None]).astype(np.int8).T)
        step, zero = self.constant(np.float32(_CLIP_SIGMAS / 127)), self.constant(np.uint8(128))
        rounded = self.op("QuantizeLinear", x, step, zero)
        return self.op("MatMulIntegerToFloat", rounded, integers, step, self.weight(scales), zero, domain=_MICROSOFT)

    def project(self, x: str, matrix: Floats) -> str:
        """x @ matrix.T, for any x."""
        if not self._quantize:
            return self.op("MatMul", x, self.weight(matrix.T))
        rows, width = matrix.shape
        blocks = np.pad(matrix, ((0, 0), (0, -width % _BLOCK))).reshape(rows, -1, _BLOCK)
        scales = np.maximum(np.abs(blocks).max(axis=2), 1e-12) / 127
        integers = self.weight((np.rint(blocks / scales[..., None]) + 128).astype(np.uint8))
        shape: dict[str, Any] = {"K": width, "N": rows, "bits": 8, "block_size": _BLOCK}
        return self.op("MatMulNBits", x, integers, self.weight(scales), domain=_MICROSOFT, accuracy_level=4, **shape)


class _Transformer:
    def __init__(self, graph: _Graph, checkpoint: Checkpoint, adapter: dict[str, Floats]) -> None:
        self.graph, self.checkpoint, self.adapter, self.weights = graph, checkpoint, adapter, checkpoint.weights
        width = checkpoint.config["hidden_size"]
        self.rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(width, width)))[0].astype(np.float32)
        self.ones = graph.constant(np.ones(width, np.float32))
        angles = np.outer(np.arange(CAPACITY), checkpoint.rotary_frequencies())
        self.rotary = [graph.weight(wave(angles).astype(np.float32)) for wave in (np.cos, np.sin)]

    def normalize(self, x: str, output: str | None = None) -> str:
        epsilon = float(self.checkpoint.config["rms_norm_eps"])
        outputs = [output] if output else None
        return self.graph.op("SimplifiedLayerNormalization", x, self.ones, outputs=outputs, epsilon=epsilon, axis=-1)

    def linear(self, x: str, names: list[str], norm: str | None = None) -> str:
        """The named layers side by side. With `norm` they read the residual stream; without, they write to it."""
        graph, matrices = self.graph, [self.weights[f"{name}.weight"] for name in names]
        if norm:
            reader = self.weights[f"{norm}.weight"][:, None] * self.rotation
            y = graph.project_normalized(x, np.vstack(matrices) @ reader)
        else:
            y = graph.project(x, self.rotation.T @ matrices[0])
        if f"{names[0]}.bias" in self.weights:
            bias = np.concatenate([self.weights[f"{name}.bias"] for name in names])
            y = graph.op("Add", y, graph.constant(bias if norm else bias @ self.rotation))
        downs, ups, start, total = [], [], 0, sum(map(len, matrices))
        for name, matrix in zip(names, matrices, strict=True):
            if f"{name}.lora_A" in self.adapter:
                downs.append(self.adapter[f"{name}.lora_A"])
                ups.append(np.pad(self.adapter[f"{name}.lora_B"], ((start, total - start - len(matrix)), (0, 0))))
            start += len(matrix)
        if downs:
            down, up = np.vstack(downs), np.hstack(ups)
            down, up = (down @ reader, up) if norm else (down, self.rotation.T @ up)
            y = graph.op(
                "Add", y, graph.op("MatMul", graph.op("MatMul", x, graph.constant(down.T)), graph.constant(up.T))
            )
        return y

    def layer(self, x: str, index: int) -> str:
        graph, at = self.graph, f"model.layers.{index}."
        packed = self.linear(self.normalize(x), [f"{at}self_attn.{n}_proj" for n in "qkv"], f"{at}input_layernorm")
        attended = graph.op(
            "GroupQueryAttention",
            *(packed, "", "", f"past.{2 * index}", f"past.{2 * index + 1}", "last", "total"),
            *(*self.rotary, "positions", "mask"),
            outputs=[f"attended.{index}", f"present.{2 * index}", f"present.{2 * index + 1}"],
            domain=_MICROSOFT,
            num_heads=self.checkpoint.heads,
            kv_num_heads=self.checkpoint.key_heads,
            do_rotary=1,
        )
        x = graph.op("Add", x, self.linear(attended, [f"{at}self_attn.o_proj"]))
        normal = self.normalize(x)
        gate, up = (self.linear(normal, [f"{at}mlp.{n}_proj"], f"{at}post_attention_layernorm") for n in ("gate", "up"))
        gated = graph.op("Mul", graph.op("QuickGelu", gate, domain=_MICROSOFT, alpha=1.0), up)
        return graph.op("Add", x, self.linear(gated, [f"{at}mlp.down_proj"]))

    def head(self, x: str, pieces: list[str]) -> None:
        graph = self.graph
        hidden = self.normalize(graph.op("Gather", x, "rows", axis=1), "hidden")
        matrix = self.weights.get("lm_head.weight", self.weights["model.embed_tokens.weight"])
        # Softmax ignores a vector that all rows share, and without it they quantize more finely.
        centred = (matrix - matrix.mean(axis=0)) * self.weights["model.norm.weight"]
        graph.op("Softmax", graph.project_normalized(hidden, centred @ self.rotation), outputs=["next"], axis=-1)
        classes = np.array([[bool(ending.match(piece)) for piece in pieces] for ending in ENDINGS], np.float32)
        flat = graph.op("Squeeze", "next", graph.constant(np.array([0])))
        graph.op("Gemm", flat, graph.weight(classes), outputs=["endings"], transB=1)


def _pieces(tokenizer: Tokenizer, count: int) -> list[str]:
    """Each piece's text as it reads after other text, since some tokenizers drop a leading space."""
    anchor = tokenizer.encode("x", add_special_tokens=False).ids
    skip = len(tokenizer.decode(anchor))
    return [text[skip:] for text in tokenizer.decode_batch([[*anchor, piece] for piece in range(count)])]


def export_backbone(source: Path, folder: Path, quantize: bool = True, adapter: Path | None = None) -> None:
    """Write the backbone of a bundle. An adapter changes model.onnx alone, so the large files stay shared."""
    checkpoint = Checkpoint.read(source, served=True)
    config, embeddings = checkpoint.config, checkpoint.weights["model.embed_tokens.weight"]
    tokenizer = load(source)
    if (spelled := tokenizer.get_vocab_size(with_added_tokens=False)) > len(embeddings):
        raise StenoError(
            f"The tokenizer in {source} has {spelled:,} tokens, and the model {len(embeddings):,}; use the model's own."
        )
    pieces = _pieces(tokenizer, len(embeddings))
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "weights.bin").open("wb") as weights_file:
        graph = _Graph(weights_file, quantize)
        transformer = _Transformer(graph, checkpoint, read_tensors(adapter) if adapter else {})
        x = "embedded"
        for index in range(config["num_hidden_layers"]):
            x = transformer.layer(x, index)
        transformer.head(x, pieces)
    (embeddings @ transformer.rotation).astype("<f2").tofile(folder / "embeddings.bin")

    caches = range(2 * config["num_hidden_layers"])
    cache_shape = [1, checkpoint.key_heads, CAPACITY, checkpoint.head_size]
    value, real = helper.make_tensor_value_info, TensorProto.FLOAT
    inputs = [
        value("embedded", real, [1, "new", config["hidden_size"]]),
        value("positions", TensorProto.INT64, [1, "new"]),
        value("mask", real, [1, 1, "new", "all"]),
        value("last", TensorProto.INT32, [1]),
        value("total", TensorProto.INT32, [1]),
        value("rows", TensorProto.INT64, ["wanted"]),
        *(value(f"past.{index}", real, cache_shape) for index in caches),
    ]
    outputs = [value(name, real, None) for name in ("next", "endings", "hidden", *(f"present.{i}" for i in caches))]
    opsets = [helper.make_opsetid("", 21), helper.make_opsetid(_MICROSOFT, 1)]
    whole = helper.make_graph(graph.nodes, "backbone", inputs, outputs, graph.tensors)
    (folder / "model.onnx").write_bytes(
        helper.make_model(whole, opset_imports=opsets, ir_version=10).SerializeToString()
    )

    start = architecture.start_token(config)
    storage.write_json(folder / "backbone.json", {"start": start, "width": config["hidden_size"], "pieces": pieces})
    for name in (FILE, substitution.FILE):
        if (source / name).exists():
            shutil.copyfile(source / name, folder / name)
