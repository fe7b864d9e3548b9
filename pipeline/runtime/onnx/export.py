"""Write torch modules as optimised 8-bit ONNX graphs. As a program, this is the exporting child process."""

import pickle
import sys
import tempfile
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx_ir as ir
import onnxruntime
import torch

from knowledge.errors import UserError
from pipeline.runtime.exportable import FAILURE_NOTE, MAIN_GRAPH, USER_ERROR_STATUS, Build, Exportable
from pipeline.runtime.onnx.quantization import export_session_options, quantize

OPSET = 20  # The first with Gelu.


def write_graphs(build: Build, folder: Path) -> None:
    """Export what `build` returns. A model that can't be exported leaves a note, so that it is tried once."""
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        try:
            built = build()
            for name, graph in (built if isinstance(built, dict) else {MAIN_GRAPH: built}).items():
                _write_graph(Exportable(*graph), folder / f"{name}.onnx")
        except (UserError, OSError, MemoryError):
            raise
        except Exception as error:  # Tracing arbitrary code can fail in any way.
            reason = str(error).strip().partition("\n")[0][:200]
            (folder / FAILURE_NOTE).write_text(f"{type(error).__name__}: {reason}", "utf-8")


def _write_graph(exportable: Exportable, file: Path) -> None:
    examples = [_as_arrays(example) for example in (exportable.example_inputs, *exportable.more_examples)]
    with tempfile.TemporaryDirectory(dir=file.parent) as scratch:
        traced, folded, quantized = (
            Path(scratch, f"{step}.onnx") for step in ("traced", "folded", "quantized")
        )
        _trace(exportable, examples[0], traced)
        # Constants are folded first, so that what is computed from weights alone is computed in fp32.
        _optimize(traced, folded, onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC)
        model = ir.load(folded)
        _skip_repeated_reshapes(model.graph)
        _restore_interface(model.graph, examples[0])
        quantize(model, examples, Path(scratch))
        ir.save(model, quantized, external_data="quantized.data")
        # "Extended" is the highest level whose result runs on any CPU, which a shared cache needs.
        _optimize(quantized, file, onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED)


def _as_arrays(example: Mapping[str, Any]) -> dict[str, np.ndarray]:
    return {name: np.asarray(value) for name, value in example.items()}


def _trace(exportable: Exportable, example: dict[str, np.ndarray], file: Path) -> None:
    torch.onnx.export(
        exportable.module.eval(),
        tuple(torch.tensor(array) for array in example.values()),
        str(file),
        input_names=list(example),
        dynamic_axes={name: dict(axes) for name, axes in exportable.dynamic_axes.items()},
        opset_version=OPSET,
        dynamo=False,  # Tracing takes seconds, and users wait for it on their first start.
        autograd_inlining=False,
    )


def _skip_repeated_reshapes(graph: ir.Graph) -> None:
    """Models split attention into heads and the fused operator joins them again; neither need be done."""
    for node in graph:
        shape = node.inputs[1] if node.op_type == "Reshape" else None
        if shape is not None and shape.const_value is not None and 0 not in shape.const_value.numpy():
            while node.inputs[0] and (earlier := node.inputs[0].producer()) and earlier.op_type == "Reshape":
                node.replace_input_with(0, earlier.inputs[0])


def _restore_interface(graph: ir.Graph, example: dict[str, np.ndarray]) -> None:
    """Put back the inputs that the trace dropped as unused, and free the outputs from the example's sizes."""
    used = {value.name: value for value in graph.inputs}
    graph.inputs.clear()
    for name, array in example.items():
        graph.inputs.append(used.get(name) or ir.val(name, ir.DataType.from_numpy(array.dtype)))
    for output in graph.outputs:
        output.shape = None


def _optimize(source: Path, target: Path, level: Any) -> None:
    options = export_session_options(level)
    options.optimized_model_filepath = str(target)
    options.add_session_config_entry(
        "session.optimized_model_external_initializers_file_name", f"{target.stem}.data"
    )
    onnxruntime.InferenceSession(source, options, ["CPUExecutionProvider"])


if __name__ == "__main__":
    try:
        write_graphs(pickle.load(sys.stdin.buffer), Path(sys.argv[1]))  # Pickled by our own parent process.
    except UserError as error:
        print(error, file=sys.stderr)
        sys.exit(USER_ERROR_STATUS)
