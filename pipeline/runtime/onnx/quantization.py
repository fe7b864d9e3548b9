"""Rewrite an fp32 ONNX graph to use 8-bit weights and 8-bit matrix products.

Weights get a scale per output channel. Activations get one scale per call, found as the graph runs, so a
few large channels would leave the others no precision. Each channel is therefore divided by a constant
that the weights take up instead (the idea of SmoothQuant). That can't cure a few large tokens, such as
GPT-2's first; the layers that have them get a slower operator, with scales for each token.

Shapes: a linear layer's weight is (I, O), for I input and O output channels.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx_ir as ir
import onnxruntime
from onnx_ir.passes.common import RemoveUnusedNodesPass

# Smaller matrices cost little and stay exact: a classifier's last layer, a small network, BERT's positions.
SMALLEST_LINEAR_WEIGHT = 2**17
SMALLEST_EMBEDDING_TABLE = 2**20
# A layer whose typical output would be off by more than this share is quantized in blocks instead.
LARGEST_ERROR = 0.055
BLOCK_SIZE = 64


@dataclass(frozen=True)
class _Linear:
    node: ir.Node
    weight: np.ndarray  # (I, O)
    bias: np.ndarray  # (O,)
    output: ir.Value  # After the bias.


def quantize(model: ir.Model, examples: Sequence[Mapping[str, np.ndarray]], scratch: Path) -> None:
    """Change the model in place. It is run on `examples` to see the activations."""
    model.graph.opset_imports["com.microsoft"] = 1
    # Query, key and value projections share an input, and so its smoothing.
    layers_by_input: dict[Any, list[_Linear]] = {}
    for node in model.graph:
        if layer := _as_linear(node):
            layers_by_input.setdefault(node.inputs[0], []).append(layer)
    activations = _record(model, list(layers_by_input), examples, scratch) if layers_by_input else []

    editor = _Editor(model.graph)
    for layers, seen in zip(layers_by_input.values(), activations, strict=True):
        _quantize_linear_layers(editor, layers, seen)
    _quantize_embeddings(editor)
    RemoveUnusedNodesPass()(model)


def quantize_weight(weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weight (I, O) in int8, and its scales (O,).

    On CPUs with AVX2 but no VNNI, the kernel adds the products of two neighbouring input channels in 16
    bits, and silently saturates. Keeping each such pair's sum within 128 makes that impossible
    (255 * 128 < 2 ** 15), and costs less precision than the usual cure of 7-bit weights.
    """
    pair_sums = np.add.reduceat(weight, np.arange(0, len(weight), 2))  # (I / 2, O)
    scales = np.maximum(np.abs(weight).max(axis=0), np.abs(pair_sums).max(axis=0)).clip(min=1e-12) / 127
    return np.rint(weight / scales).astype(np.int8), scales


def _quantize_linear_layers(editor: "_Editor", layers: list[_Linear], seen: np.ndarray) -> None:
    """Replace layers that share an input, whose values on the examples were `seen` (tokens, I)."""
    peaks = np.abs(seen).max(axis=0)
    # A channel that was quiet on the examples may be loud on other text, so it isn't amplified much.
    peaks = np.maximum(peaks, np.median(peaks) / 2 + 1e-6)
    weight_sizes = np.sqrt(np.mean([np.square(layer.weight).mean(axis=1) for layer in layers], axis=0))
    divisors = np.sqrt(peaks / weight_sizes.clip(min=1e-6))  # (I,)
    error = _typical_error(seen / divisors, layers[0].weight * divisors[:, None])
    if error > LARGEST_ERROR and len(divisors) % BLOCK_SIZE == 0:
        for layer in layers:
            _quantize_in_blocks(editor, layer)
        return

    smoothed = editor.add(layers[0].node, "Mul", layers[0].node.inputs[0], 1 / divisors)
    typical_input = seen.mean(axis=0) / divisors
    for layer in layers:
        weight = layer.weight * divisors[:, None]
        integers, scales = quantize_weight(weight)
        bias = layer.bias + typical_input @ (weight - integers * scales)  # Cancels the mean rounding error.
        inputs = (smoothed, integers, scales, None, bias)
        editor.replace(layer.output, editor.add(layer.node, "com.microsoft::DynamicQuantizeMatMul", *inputs))


def _typical_error(inputs: np.ndarray, weight: np.ndarray) -> float:
    """The relative error in the median token's output, if all `inputs` share one 8-bit scale."""
    step = max(np.ptp(inputs), 1e-12) / 255
    sample = inputs[::4]
    errors = (np.rint(sample / step) * step - sample) @ weight
    return np.median(np.linalg.norm(errors, axis=1) / np.linalg.norm(sample @ weight, axis=1).clip(min=1e-12))


def _quantize_in_blocks(editor: "_Editor", layer: _Linear) -> None:
    inputs, outputs = layer.weight.shape
    blocks = layer.weight.T.reshape(outputs, -1, BLOCK_SIZE)
    integers, scales = _quantize_rows(blocks)
    unsigned = (integers.astype(np.int16) + 128).astype(np.uint8)
    operands = (layer.node.inputs[0], unsigned, scales.ravel(), None, None, layer.bias)
    # Accuracy level 4 multiplies in 8 bits too, with a scale for each block of each token.
    settings = {"K": inputs, "N": outputs, "bits": 8, "block_size": BLOCK_SIZE, "accuracy_level": 4}
    editor.replace(layer.output, editor.add(layer.node, "com.microsoft::MatMulNBits", *operands, **settings))


def _quantize_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows in int8, and a scale for each."""
    scales = np.abs(rows).max(axis=-1, keepdims=True).clip(min=1e-12) / 127
    return np.rint(rows / scales).astype(np.int8), scales


def _quantize_embeddings(editor: "_Editor") -> None:
    """Store large tables in int8 with a scale per row, and widen only the rows that are looked up."""
    for node in list(editor.graph):
        if node.op_type != "Gather" or node.attributes.get_int("axis", 0) != 0:
            continue
        table, indices = _constant(node.inputs[0]), node.inputs[1]
        if table is None or table.ndim != 2 or table.size < SMALLEST_EMBEDDING_TABLE:
            continue
        integers, scales = _quantize_rows(table)
        rows = editor.add(node, "Cast", editor.add(node, "Gather", integers, indices), to=ir.DataType.FLOAT)
        editor.replace(
            node.outputs[0], editor.add(node, "Mul", rows, editor.add(node, "Gather", scales, indices))
        )


def _constant(value: ir.Value | None) -> np.ndarray | None:
    if value is None or value.const_value is None or value.const_value.dtype != ir.DataType.FLOAT:
        return None
    return value.const_value.numpy()


def _as_linear(node: ir.Node) -> _Linear | None:
    """The linear layer that starts at this node: a Gemm, or a MatMul and the Add that follows it."""
    weight = _constant(node.inputs[1]) if node.op_type in {"MatMul", "Gemm"} else None
    if weight is None or weight.ndim != 2 or weight.size < SMALLEST_LINEAR_WEIGHT:
        return None
    attributes, output = node.attributes, node.outputs[0]
    if attributes.get_int("transA", 0) or {attributes.get_float(name, 1.0) for name in ("alpha", "beta")} != {
        1
    }:
        return None
    weight = weight.T if attributes.get_int("transB", 0) else weight
    width = weight.shape[1]

    if len(node.inputs) == 3:
        bias = _constant(node.inputs[2])
        return _Linear(node, weight, bias, output) if bias is not None and bias.shape == (width,) else None
    consumers = output.consumers()
    if len(consumers) == 1 and consumers[0].op_type == "Add" and not output.is_graph_output():
        for bias in map(_constant, consumers[0].inputs):
            if bias is not None and bias.shape == (width,):
                return _Linear(node, weight, bias, consumers[0].outputs[0])
    return _Linear(node, weight, np.zeros(width, dtype=np.float32), output)


def _record(
    model: ir.Model, values: list[ir.Value], examples: Sequence[Mapping[str, np.ndarray]], scratch: Path
) -> list[np.ndarray]:
    """What each of `values` held over all the examples, as (tokens, channels)."""
    extra_outputs = [value for value in values if not value.is_graph_output()]
    model.graph.outputs.extend(extra_outputs)
    ir.save(model, scratch / "probe.onnx")  # Beside the model's own file, to share its weights.
    for value in extra_outputs:
        model.graph.outputs.remove(value)

    options = export_session_options(onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL)
    session = onnxruntime.InferenceSession(scratch / "probe.onnx", options, ["CPUExecutionProvider"])
    runs = [session.run([value.name for value in values], example) for example in examples]
    return [
        np.concatenate([array.reshape(-1, array.shape[-1]) for array in arrays])
        for arrays in zip(*runs, strict=True)
    ]


def export_session_options(level: Any) -> Any:
    """Options for the short-lived sessions of an export: silent, small, and alike on every machine."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    options.graph_optimization_level = level
    options.add_session_config_entry("session.disable_prepacking", "1")
    return options


class _Editor:
    """Adds nodes and constants to a graph, under names of their own."""

    def __init__(self, graph: ir.Graph) -> None:
        self.graph = graph
        self._names_given = 0

    def add(
        self, before: ir.Node, operator: str, *inputs: ir.Value | np.ndarray | None, **attributes: Any
    ) -> ir.Value:
        domain, _, op_type = operator.rpartition("::")
        values = [self._add_constant(each) if isinstance(each, np.ndarray) else each for each in inputs]
        node = ir.node(op_type, values, attributes, domain=domain, name=self._new_name())
        node.outputs[0].name = self._new_name()
        self.graph.insert_before(before, node)
        return node.outputs[0]

    def replace(self, old: ir.Value, new: ir.Value) -> None:
        new.dtype = ir.DataType.FLOAT
        ir.convenience.replace_all_uses_with(old, new, replace_graph_outputs=True)

    def _add_constant(self, array: np.ndarray) -> ir.Value:
        name = self._new_name()
        value = ir.val(name, const_value=ir.tensor(np.ascontiguousarray(array), name=name))
        self.graph.register_initializer(value)
        return value

    def _new_name(self) -> str:
        self._names_given += 1
        return f"quantized_{self._names_given}"
