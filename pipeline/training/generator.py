"""`train generator`: GPT-2 learns to reply from context plus knowledge."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from pipeline.runtime.formats import GENERATOR
from pipeline.runtime.hub import load_tokenizer
from pipeline.settings import GENERATOR_BASE
from pipeline.stages.evidence import subject_of
from pipeline.stages.generator import (
    MAX_REPLY_TOKENS,
    build_prompt,
    encode_reply,
)
from pipeline.training.adapters import pad, save_adapter, with_adapter
from pipeline.training.options import TrainingOptions
from pipeline.training.rows import Row
from pipeline.training.trainer import Job, fit

IGNORED = -100
MAX_VALIDATION_EXAMPLES = 200
WITHOUT_ANSWER = 0.05  # so that the model can also reply where the selector marks nothing


@dataclass(frozen=True)
class ReplyExample:
    prompt: list[int]
    reply: list[int]  # with the end token


class ReplyLoss(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, token_ids: Tensor, targets: Tensor) -> Tensor:
        """token_ids and targets are (B, T). Padding is on the right, where a causal model never looks."""
        language_model = self.model.get_base_model()
        states = language_model.base_model(input_ids=token_ids, use_cache=False).last_hidden_state
        scored = targets != IGNORED
        # The output layer is a third of GPT-2, so it runs on the reply's tokens alone.
        logits = language_model.get_output_embeddings()(states[scored])  # (reply tokens, V)
        return functional.cross_entropy(logits.float(), targets[scored], reduction="sum")


def collate_replies(examples: Sequence[ReplyExample]) -> dict[str, Any]:
    return {
        "token_ids": pad([example.prompt + example.reply[:-1] for example in examples]),
        "targets": pad([[IGNORED] * (len(each.prompt) - 1) + each.reply for each in examples], IGNORED),
    }


def reply_examples(rows: Sequence[Row], tokenizer: Tokenizer, end_token: int) -> list[ReplyExample]:
    chance, examples = random.Random(0), []
    for row in rows:
        evidence = row.find_evidence()
        # A reply with no evidence would teach the model to answer from memory.
        if evidence and row.reply:
            answer = "" if chance.random() < WITHOUT_ANSWER else row.answer
            prompt = build_prompt(tokenizer, row.reading(), subject_of(row.title, ""), evidence, answer)
            reply = [*encode_reply(tokenizer, row.reply), end_token]
            examples.append(ReplyExample(prompt, reply[:MAX_REPLY_TOKENS]))
    chance.shuffle(examples)
    return examples


def save_generator(model: Any, folder: Path) -> None:
    save_adapter(model, folder)
    GENERATOR.write(folder, {})


def train_generator(training: list[Row], validation: list[Row], out: Path, options: TrainingOptions) -> None:
    base = options.start_from or GENERATOR_BASE
    # The fused kernel computes the same function as GPT-2's own GELU.
    changes = {"activation_function": "gelu_pytorch_tanh"} if base == GENERATOR_BASE else {}
    model = with_adapter(base, "generation", **changes)
    prepare = partial(reply_examples, tokenizer=load_tokenizer(base), end_token=model.config.eos_token_id)
    job = Job(
        ReplyLoss(model),
        prepare(training),
        prepare(validation)[:MAX_VALIDATION_EXAMPLES],
        collate_replies,
        length=lambda example: len(example.prompt) + len(example.reply),
        units=lambda example: len(example.reply),
        save=partial(save_generator, model),
        epochs=1,
        batch_size=12,
        learning_rate=6e-4,
    )
    fit(job, out, options)
