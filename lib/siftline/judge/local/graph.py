"""Builds the ONNX graph of a BERT, RoBERTa, XLM-R or DeBERTa-v3 model from its safetensors weights.

The graph takes `ids` and `types`, a batch of sequences of one length, so there is no padding and no mask.
Its `output` is a classifier's logits, or a sentence vector. Weights are stored as 8-bit integers.
Activations are quantised token by token, so a sequence's result does not depend on the rest of its batch.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Weights = Mapping[str, NDArray[Any]]

MODEL_TYPES = ("bert", "roberta", "xlm-roberta", "deberta-v2")
_RUNTIME_OPS = {"BiasGelu", "MatMulIntegerToFloat", "MultiHeadAttention"}
# Without VNNI, x86 sums pairs of 8-bit products in 16 bits. Larger weights would overflow that.
_WEIGHT_RANGE = 64


def write_graph(config: dict[str, Any], weights: Weights, pooling: str, window: int, path: str) -> None:
    """`pooling` is "mean" or "first" for a sentence vector, and "logits" for a classifier."""
    encoder = (_Deberta if config["model_type"] == "deberta-v2" else _Bert)(config, weights, window)
    encoder.nodes.append(helper.make_node("Identity", [encoder.output(pooling)], ["output"]))
    inputs = [helper.make_tensor_value_info(name, TensorProto.INT64, ["n", "l"]) for name in ("ids", "types")]
    output = helper.make_tensor_value_info("output", TensorProto.FLOAT, ["n", "width"])
    graph = helper.make_graph(encoder.nodes, "encoder", inputs, [output], encoder.constants)
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    model = helper.make_model(graph, ir_version=8, opset_imports=opsets)
    # In a file of their own, the weights are mapped and not read.
    onnx.save(model, path, save_as_external_data=True, location="weights")


def _quantise(rows: NDArray[Any], limit: int) -> tuple[NDArray[Any], NDArray[Any]]:
    scales = np.maximum(np.maximum(rows.max(axis=1), -rows.min(axis=1)), 1e-8) / np.float32(limit)
    scaled = rows / scales[:, None]
    return np.rint(scaled, out=scaled).astype(np.int8), scales


class _Bert:
    """Writes the nodes. Each method takes and returns the names of tensors."""

    projections = ("query", "key", "value")

    def __init__(self, config: dict[str, Any], weights: Weights, window: int) -> None:
        self.config = config
        self.window = window
        self.weights = {
            name.partition(".")[2] if name.startswith(("bert.", "roberta.", "deberta.")) else name: array
            for name, array in weights.items()
        }
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self.heads = config["num_attention_heads"]
        self.head_size = config["hidden_size"] // self.heads
        self.scale = self.head_size**-0.5
        self.length = self.op("Shape", "ids", start=1)

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node. An input that is not a name becomes a constant."""
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        output = f"n{len(self.nodes)}"
        domain = "com.microsoft" if kind in _RUNTIME_OPS else ""
        self.nodes.append(helper.make_node(kind, names, [output], domain=domain, **attributes))
        return output

    def constant(self, value: Any) -> str:
        array = np.asarray(value, np.float32 if isinstance(value, float) else None)
        self.constants.append(numpy_helper.from_array(array, f"c{len(self.constants)}"))
        return self.constants[-1].name

    def weight(self, name: str) -> NDArray[Any]:
        return self.weights[name].astype(np.float32, copy=False)

    def affine(self, name: str) -> tuple[NDArray[Any], NDArray[Any]]:
        return self.weight(f"{name}.weight"), self.weight(f"{name}.bias")

    def products(self, x: str, *names: str) -> list[str]:
        """`x` times each named matrix. The node that follows adds the bias."""
        peak = self.op("Max", self.op("ReduceMax", self.op("Abs", x), axes=[-1]), 1e-8)
        levels = self.op("QuantizeLinear", self.op("Div", x, peak), 1 / 127, np.uint8(128))
        products = []
        for name in names:
            matrix, scales = _quantise(self.weight(f"{name}.weight"), _WEIGHT_RANGE)
            product = self.op("MatMulIntegerToFloat", levels, matrix.T, 1 / 127, scales, np.uint8(128))
            products.append(self.op("Mul", product, peak))
        return products

    def first_token(self, x: str) -> str:
        return self.op("Slice", x, [0], [1], [1])

    def embeddings(self) -> str:
        table, scales = _quantise(self.weight("embeddings.word_embeddings.weight"), 127)
        rows = self.op("Cast", self.op("Gather", table, "ids"), to=TensorProto.FLOAT)
        x = self.op("Mul", rows, self.op("Gather", scales[:, None], "ids"))
        if self.config.get("position_biased_input", True):
            first = self.config["pad_token_id"] + 1 if "roberta" in self.config["model_type"] else 0
            positions = self.weight("embeddings.position_embeddings.weight")[first:]
            x = self.op("Add", x, self.op("Slice", positions, [0], self.length))
        if self.config.get("type_vocab_size"):
            kinds = self.weight("embeddings.token_type_embeddings.weight")
            x = self.op("Add", x, self.op("Gather", kinds, self.op("Min", "types", len(kinds) - 1)))
        return self.normalised("embeddings.LayerNorm", x)

    def attention_bias(self, names: list[str], query: str, key: str) -> str:
        return ""

    def residual(self, name: str, x: str, skip: str) -> str:
        [product] = self.products(x, f"{name}.dense")
        # These three nodes take a fifth of the time of the runtime's fused SkipLayerNormalization.
        total = self.op("Add", self.op("Add", product, self.weight(f"{name}.dense.bias")), skip)
        return self.normalised(f"{name}.LayerNorm", total)

    def normalised(self, name: str, x: str) -> str:
        return self.op("LayerNormalization", x, *self.affine(name), epsilon=self.config["layer_norm_eps"])

    def layer(self, name: str, x: str, first_only: bool) -> str:
        names = [f"{name}.attention.self.{projection}" for projection in self.projections]
        query, key, value = (
            self.op("Add", product, self.weight(f"{matrix}.bias"))
            for matrix, product in zip(names, self.products(x, *names), strict=True)
        )
        bias = self.attention_bias(names, query, key)
        seen = self.op(
            "MultiHeadAttention", query, key, value, "", "", bias, num_heads=self.heads, scale=self.scale
        )
        if first_only:
            seen, x = self.first_token(seen), self.first_token(x)
        x = self.residual(f"{name}.attention.output", seen, x)
        [wide] = self.products(x, f"{name}.intermediate.dense")
        wide = self.op("BiasGelu", wide, self.weight(f"{name}.intermediate.dense.bias"))
        return self.residual(f"{name}.output", wide, x)

    def dense(self, name: str, x: str) -> str:
        return self.op(
            "Add", self.op("MatMul", x, self.weight(f"{name}.weight").T), self.weight(f"{name}.bias")
        )

    def logits(self, x: str) -> str:
        if "classifier.dense.weight" in self.weights:
            return self.dense("classifier.out_proj", self.op("Tanh", self.dense("classifier.dense", x)))
        return self.dense("classifier", self.op("Tanh", self.dense("pooler.dense", x)))

    def output(self, pooling: str) -> str:
        x = self.embeddings()
        count = self.config["num_hidden_layers"]
        for at in range(count):
            x = self.layer(f"encoder.layer.{at}", x, first_only=pooling != "mean" and at == count - 1)
        x = self.op("ReduceMean", x, axes=[1], keepdims=0)
        return self.logits(x) if pooling == "logits" else x


class _Deberta(_Bert):
    """Attention also depends on the distance between two tokens (He and others, arXiv:2006.03654)."""

    projections = ("query_proj", "key_proj", "value_proj")

    def __init__(self, config: dict[str, Any], weights: Weights, window: int) -> None:
        super().__init__(config, weights, window)
        self.scale = (3 * self.head_size) ** -0.5
        table = self.weight("encoder.rel_embeddings.weight")
        gain, bias = self.affine("encoder.LayerNorm")
        spread = np.sqrt(table.var(axis=1, keepdims=True) + config["layer_norm_eps"])
        table = (table - table.mean(axis=1, keepdims=True)) / spread * gain + bias
        self.by_distance = table[self.buckets(np.arange(1 - window, window))]
        # A batch needs the 2 * length - 1 distances around zero. `pairs` has the one of each pair of tokens.
        self.near = self.op("Sub", [window], self.length), self.op("Add", [window - 1], self.length)
        steps = self.op("Slice", np.arange(window), [0], self.length)
        distances = self.op("Sub", self.op("Unsqueeze", steps, [1]), steps)
        shape = self.op(
            "Concat", self.op("Shape", "ids", end=1), [self.heads], self.length, self.length, axis=0
        )
        self.pairs = self.op("Expand", self.op("Add", distances, self.op("Sub", self.length, [1])), shape)

    def buckets(self, distances: NDArray[Any]) -> NDArray[Any]:
        """Near distances have a row each in the model's table, and far ones share rows on a log scale."""
        count = self.config["position_buckets"]
        half, sizes = count // 2, np.abs(distances)
        reach = math.log((self.config["max_position_embeddings"] - 1) / half)
        far = np.ceil(np.log(np.maximum(sizes, half) / half) / reach * (half - 1)) + half
        rows = np.where(sizes <= half, distances, far * np.sign(distances)).astype(np.int64) + count
        return np.asarray(np.clip(rows, 0, 2 * count - 1))

    def against_distances(self, x: str, name: str, step: int) -> str:
        matrix, bias = self.affine(name)
        table = ((self.by_distance[::step] @ matrix.T + bias) * self.scale).astype(np.float32)
        table = table.reshape(-1, self.heads, self.head_size).transpose(1, 2, 0)
        heads = self.op("Transpose", self.op("Reshape", x, [0, 0, self.heads, -1]), perm=[0, 2, 1, 3])
        scores = self.op("MatMul", heads, self.op("Slice", table, *self.near, [2]))
        return self.op("GatherElements", scores, self.pairs, axis=3)

    def attention_bias(self, names: list[str], query: str, key: str) -> str:
        from_key = self.op("Transpose", self.against_distances(key, names[0], -1), perm=[0, 1, 3, 2])
        return self.op("Add", self.against_distances(query, names[1], 1), from_key)

    def logits(self, x: str) -> str:
        matrix, bias = self.affine("pooler.dense")
        return self.dense("classifier", self.op("BiasGelu", self.op("MatMul", x, matrix.T), bias))
