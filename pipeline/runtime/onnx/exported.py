"""Run any torch module through ONNX Runtime in 8 bits, importing torch only to export it the first time."""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from knowledge.errors import UserError
from pipeline.runtime.exportable import FAILURE_NOTE, MAIN_GRAPH, USER_ERROR_STATUS, Build, Exportable
from pipeline.runtime.hub import Task, is_downloaded, model_files
from pipeline.runtime.machine import TORCH_LOADING, runtime_name, thread_count
from pipeline.runtime.onnx.export_cache import ensure_written, export_folder, is_intact
from pipeline.runtime.progress import announced

# Each exporting process holds torch and a whole model, which is over a gigabyte.
_exporting_processes = threading.Semaphore(2)


class ExportUnavailable(Exception):
    """There is no fast path for this model or on this machine, so the caller should use torch."""


def load_exported(key_files: Sequence[Path], build: Build, title: str = "a model") -> Callable[..., Any]:
    """The module that `build` returns as an `Exportable`, as a function from numpy arrays to numpy arrays.

    `key_files` are all that the module depends on: its weights, and its source file if that may change.
    `build` is called only if no export of them is cached. Give a module-level function, or a `partial` of
    one: that runs in a child process, so that this process never holds torch's memory.

    Activations are scaled to 8 bits per call. Pass one row at a time if it mustn't depend on other rows.
    """
    function = build.func if isinstance(build, partial) else build
    try:
        folder = prepare_export(f"{function.__module__}.{function.__qualname__}", key_files, build, title)
    except ExportUnavailable:
        with TORCH_LOADING:
            from pipeline.runtime.torch.backend import TorchFunction

            return TorchFunction(Exportable(*build()))
    return OnnxFunction(open_session(folder))


def prepare_export(kind: str, key_files: Sequence[Path], build: Build, title: str) -> Path:
    """The folder of the cached export, which is made now if need be."""
    if runtime_name() != "onnx":
        raise ExportUnavailable
    folder = export_folder(kind, key_files)
    try:
        ensure_written(folder, partial(_export, build, title))
        note = folder / FAILURE_NOTE
        failure = f"{note.read_text('utf-8')}. Delete {folder} to try again." if note.exists() else None
    except OSError as error:  # A read-only or full disk, or too little memory. The next start tries again.
        failure = str(error)
    if failure:
        print(
            f"Running {title} in torch, which is slower, as it couldn't be exported: {failure}",
            file=sys.stderr,
        )
        raise ExportUnavailable
    return folder


def prepare_model(name: str, task: Task) -> Path:
    """`prepare_export` for a transformers model."""
    title = Path(name).name if Path(name).is_absolute() else name
    return prepare_export(task, model_files(name), partial(_build_model, name, task), title)


def is_cached(name: str, task: Task) -> bool:
    """Whether the model would load with no download and no export."""
    if not is_downloaded(name):
        return False
    return runtime_name() != "onnx" or is_intact(export_folder(task, model_files(name)))


def _build_model(name: str, task: Task) -> Any:
    from pipeline.runtime.onnx import graphs

    return graphs.build_language_model(name) if task == "generation" else graphs.build_encoder(name, task)


def open_session(folder: Path, graph: str = MAIN_GRAPH, threads: int | None = None) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = threads or thread_count()
    # The export is already optimised, and its weights lie in a file of their own, which is memory-mapped.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.enable_mem_pattern = False  # It keeps a plan for every input length that it meets.
    # A turn passes through several sessions, and the threads of one mustn't spin while the next works.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(folder / f"{graph}.onnx", options, ["CPUExecutionProvider"])


class OnnxFunction:
    """A session that is called as its module was. Safe to call from several threads."""

    def __init__(self, session: Any) -> None:
        self._session = session
        self._input_names = [each.name for each in session.get_inputs()]

    def __call__(self, *arrays: np.ndarray, **named_arrays: np.ndarray) -> Any:
        outputs = self._session.run(None, dict(zip(self._input_names, arrays, strict=False)) | named_arrays)
        return outputs[0] if len(outputs) == 1 else tuple(outputs)


def _export(build: Build, title: str, folder: Path) -> None:
    with _exporting_processes, announced(f"Preparing {title} for this machine"):
        if "torch" not in sys.modules and (request := _pickle_for_child(build)):
            _export_in_child(request, folder)
            return
        with TORCH_LOADING:
            from pipeline.runtime.onnx.export import write_graphs

            write_graphs(build, folder)


def _export_in_child(request: bytes, folder: Path) -> None:
    child = subprocess.run(
        [sys.executable, "-P", "-m", "pipeline.runtime.onnx.export", str(folder)],
        input=request,
        capture_output=True,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONUTF8": "1"},
    )
    last_line = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    if child.returncode == -signal.SIGINT:
        raise KeyboardInterrupt
    if child.returncode == USER_ERROR_STATUS:
        raise UserError(last_line)
    if child.returncode:
        raise ChildProcessError(last_line or f"the export ended with status {child.returncode}")


def _pickle_for_child(build: Build) -> bytes | None:
    try:
        request = pickle.dumps(build)
    except (pickle.PicklingError, AttributeError, TypeError):  # A lambda or a closure.
        return None
    return None if b"__main__" in request else request
