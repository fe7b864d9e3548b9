"""A checkpoint of one of the survey's models: safetensors and JSON, and nothing that can run."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save
from tokenizers import Tokenizer

from knowledge.errors import UserError
from pipeline.baselines.inputs import InputBuilder, Limits
from pipeline.baselines.networks.base import Sizes
from pipeline.baselines.networks.bert_ranker import BertRanker
from pipeline.baselines.networks.catalogue import BERT_RANKER, DUAL_ENCODER, GENERATIVE
from pipeline.baselines.networks.dual_encoder import DualEncoder
from pipeline.baselines.replies import StoredReplies
from pipeline.runtime.formats import BASELINE, write_whole

WEIGHTS_FILE = "baseline.safetensors"
TOKENIZER_FILE = "tokenizer.json"
REPLIES_FILE = "replies.json"
VECTORS_FILE = "reply_vectors.safetensors"  # the dual encoder's; computed when missing


@dataclass(frozen=True)
class Baseline:
    name: str
    sizes: dict[str, Any]  # the fields of `Sizes`, or BERT's own configuration
    model: Any
    inputs: InputBuilder
    replies: StoredReplies = field(default_factory=StoredReplies)

    @property
    def device(self) -> torch.device:
        return next(self.model.parameters()).device

    def place(self, batch: Any) -> Any:
        """A named tuple of tensors, moved to the model's device."""
        return batch._make(tensor.to(self.device) for tensor in batch)


def build_model(name: str, sizes: dict[str, Any]) -> torch.nn.Module:
    if name == BERT_RANKER:
        from transformers import BertConfig, BertModel  # slow to import, and no other model needs it

        return BertRanker(BertModel(BertConfig(**sizes)))
    return (DualEncoder if name == DUAL_ENCODER else GENERATIVE[name])(Sizes(**sizes))


def save_checkpoint(baseline: Baseline, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / VECTORS_FILE).unlink(missing_ok=True)  # they belong to the old weights
    weights = {name: weight.cpu().contiguous() for name, weight in baseline.model.state_dict().items()}
    write_whole(folder / WEIGHTS_FILE, save(weights))
    write_whole(folder / TOKENIZER_FILE, baseline.inputs.tokenizer.to_str().encode())
    write_whole(folder / REPLIES_FILE, json.dumps(baseline.replies.exchanges).encode())
    limits = asdict(baseline.inputs.limits)
    BASELINE.write(folder, {"model": baseline.name, "sizes": baseline.sizes, "limits": limits})


def load_checkpoint(folder: Path) -> Baseline:
    """In evaluation mode, on the CPU."""
    config = BASELINE.read(folder)
    try:
        if config["model"] not in (*GENERATIVE, DUAL_ENCODER, BERT_RANKER):
            raise UserError(f"{folder} was made by a newer groundchat; upgrade to use it")
        model = build_model(config["model"], config["sizes"])
        model.load_state_dict(load_file(folder / WEIGHTS_FILE))
        inputs = InputBuilder(Tokenizer.from_file(str(folder / TOKENIZER_FILE)), Limits(**config["limits"]))
        replies = StoredReplies(map(tuple, json.loads((folder / REPLIES_FILE).read_bytes())))
    except UserError:
        raise
    except Exception as error:  # tokenizers raises nothing more specific
        reason = str(error).partition("\n")[0].rstrip(".:")
        raise UserError(f"can't load the model in {folder}: {reason}; restore it or train again") from error
    return Baseline(config["model"], config["sizes"], model.eval(), inputs, replies)
