"""LoRA adapters over pretrained models, and padding for their batches."""

import copy
import math
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import peft
import torch
from safetensors.torch import load_file, save

from pipeline.runtime import hub
from pipeline.runtime.formats import write_whole
from pipeline.runtime.torch.models import Task, load_torch_model

LORA_RANK = 16
# The CPU's kernels are compiled and cached for each shape, so few shapes save time and gigabytes.
LENGTH_STEP = 8


def with_adapter(
    name: str, task: Task, rank: int = LORA_RANK, frozen_layers: int = 0, **config_changes: Any
) -> Any:
    """The model, frozen, with a trainable adapter on each linear layer above the first `frozen_layers`.

    If `name` is an adapter, a copy of it goes on learning, so the result doesn't depend on its folder.
    """
    folder = hub.fetch(name)
    adapted = hub.base_name(folder)
    base = adapted or name
    # A folder is named in full, since the adapter may be loaded from anywhere.
    base = str(Path(base).resolve()) if Path(base).is_dir() else base
    model = load_torch_model(base, task, **config_changes)
    for module in model.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = 0.0  # on a CPU it is slow, and an epoch or two doesn't overfit
    fresh = peft.LoraConfig(r=rank, lora_alpha=2 * rank, target_modules="all-linear")
    if frozen_layers:
        fresh.exclude_modules = rf".*\.layer\.({'|'.join(map(str, range(frozen_layers)))})\..*"
    config: Any = peft.LoraConfig.from_pretrained(str(folder)) if adapted else fresh
    config.inference_mode = False
    if task == "reading":  # this head is new, so all of it learns
        config.exclude_modules = config.modules_to_save = ["membership"]
    with warnings.catch_warnings(action="ignore"):  # peft announces that GPT-2's weights are transposed
        model = peft.get_peft_model(model, config)
    if adapted:  # a reader of format 1 lacks that head
        untrained = peft.get_peft_model_state_dict(model, save_embedding_layers=False)
        peft.set_peft_model_state_dict(model, untrained | load_file(folder / "adapter_model.safetensors"))
    return model


def save_adapter(model: Any, folder: Path) -> None:
    """peft's format, in half precision to keep the package small."""
    folder.mkdir(parents=True, exist_ok=True)
    weights = peft.get_peft_model_state_dict(model, save_embedding_layers=False)
    config = copy.copy(model.peft_config["default"])
    config.target_modules = sorted(config.target_modules)
    if isinstance(config.exclude_modules, set):
        config.exclude_modules = sorted(config.exclude_modules)
    config.save_pretrained(folder)
    halved = {name: weight.half().contiguous() for name, weight in weights.items()}
    write_whole(folder / "adapter_model.safetensors", save(halved))


def pad(sequences: Sequence[Sequence[int]], value: int = 0) -> torch.Tensor:
    """(B, T), padded on the right."""
    length = math.ceil(max(map(len, sequences)) / LENGTH_STEP) * LENGTH_STEP
    return torch.tensor([[*sequence, *[value] * (length - len(sequence))] for sequence in sequences])
