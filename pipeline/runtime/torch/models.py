"""Load the torch modules that are trained, exported, and run as the reference."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
import transformers
from safetensors import SafetensorError

from knowledge.errors import UserError
from pipeline.runtime.hub import Task, model_folders
from pipeline.runtime.machine import TORCH_LOADING, runtime_name, thread_count

AUTO_CLASSES = {
    "classification": "AutoModelForSequenceClassification",
    "reading": "AutoModelForQuestionAnswering",
    "generation": "AutoModelForCausalLM",
    "encoder-decoder": "AutoModelForSeq2SeqLM",
    "features": "AutoModel",
}


def load_torch_model(name: str, task: Task, **config_changes: Any) -> Any:
    """The transformers model in fp32 and eval mode, on the CPU, with any adapter merged into it."""
    base, *adapters = model_folders(name)
    try:
        with TORCH_LOADING, _quiet_transformers():
            model = getattr(transformers, AUTO_CLASSES[task]).from_pretrained(
                base, dtype=torch.float32, use_safetensors=True, trust_remote_code=False, **config_changes
            )
        if task == "reading":
            model.membership = torch.nn.Linear(model.config.hidden_size, 1)
            torch.nn.init.zeros_(model.membership.weight)
            torch.nn.init.zeros_(model.membership.bias)
        for adapter in adapters:
            from peft import PeftModel  # A second's import, which plain models are spared.

            model = PeftModel.from_pretrained(model, adapter, torch_device="cpu").merge_and_unload()
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        reason = str(error).strip().partition("\n")[0].rstrip(".")
        raise UserError(
            f"Can't load {name} for {task}: {reason}. Restore it, or name another model."
        ) from error
    # peft copies this into the config of an adapter trained on top, where a cache path would be useless.
    model.name_or_path = model.config.name_or_path = name
    return model.requires_grad_(True).eval()


def place_for_inference(module: torch.nn.Module) -> Any:
    """Move a module to the GPU in half precision where that is the runtime; else keep fp32 on the CPU."""
    if runtime_name() == "cuda":
        return module.to("cuda", torch.float16).eval()
    torch.set_num_threads(thread_count())
    return module.eval()


@contextmanager
def _quiet_transformers() -> Iterator[None]:
    logging = transformers.utils.logging
    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()
