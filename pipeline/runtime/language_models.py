"""GPT-2 and other decoder-only models as step functions, on whichever runtime suits the machine."""

from functools import partial

from pipeline.runtime.machine import TORCH_LOADING
from pipeline.runtime.onnx.exported import ExportUnavailable, prepare_model
from pipeline.runtime.onnx.language_model import OnnxLanguageModel
from pipeline.runtime.step_model import LanguageModel


def load_language_model(name: str) -> LanguageModel:
    try:
        return OnnxLanguageModel(name, partial(prepare_model, name, "generation"))
    except ExportUnavailable:
        with TORCH_LOADING:
            from pipeline.runtime.torch.backend import TorchLanguageModel

            return TorchLanguageModel(name)
