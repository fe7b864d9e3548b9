"""`train generator`: GPT-2 learns to reply from context plus knowledge."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from pipeline.models.attention import Encoded
from pipeline.models.dialogue_heads import PatternHead, QuestionTypeHead
from pipeline.runtime.formats import GENERATOR
from pipeline.runtime.hub import load_tokenizer, read_config
from pipeline.settings import GENERATOR_BASE
from pipeline.stages.generator.gpt2 import MAX_REPLY_TOKENS, build_prompt, encode_reply
from pipeline.training import dialogue_labels
from pipeline.training.adapters import pad, save_adapter, with_adapter
from pipeline.training.options import TrainingOptions
from pipeline.training.rows import Row
from pipeline.training.trainer import Job, fit

IGNORED = -100
MAX_VALIDATION_EXAMPLES = 200
WITHOUT_ANSWER = 0.05  # so that the model can also reply where the selector marks nothing
HEAD_WEIGHT = 0.5  # Interview weighs the reply and the two heads 2:1:1


@dataclass(frozen=True)
class ReplyExample:
    prompt: list[int]
    reply: list[int]  # with the end token
    pattern: Sequence[int] = ()
    question_types: Sequence[bool] = ()


def reply_loss(model: Any, token_ids: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    """The summed loss and the states (B, T, H). Padding is on the right, where a causal model never looks."""
    language_model = model.get_base_model()
    states = language_model.base_model(input_ids=token_ids, use_cache=False).last_hidden_state
    scored = targets != IGNORED  # (B, T)
    # The output layer is a third of GPT-2, so it runs on the reply's tokens alone.
    logits = language_model.get_output_embeddings()(states[scored])  # (reply tokens, V)
    return functional.cross_entropy(logits.float(), targets[scored], reduction="sum"), states


class ReplyLoss(nn.Module):
    """Validation scores the reply alone, so that runs with and without the heads can be compared."""

    def __init__(self, model: Any, with_heads: bool) -> None:
        super().__init__()
        self.model = model
        self.heads = AuxiliaryLoss(model.config.hidden_size) if with_heads else None

    def forward(self, token_ids: Tensor, targets: Tensor, patterns: Tensor, types: Tensor) -> Tensor:
        loss, states = reply_loss(self.model, token_ids, targets)
        if not (self.heads and self.training):
            return loss
        scored = targets != IGNORED
        # The heads read the prompt alone, since the reply would give some labels away.
        in_prompt = scored.cumsum(dim=1) - scored.long() == 0  # (B, T)
        return loss + HEAD_WEIGHT * scored.sum() * self.heads(Encoded(states, in_prompt), patterns, types)


class AuxiliaryLoss(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.pattern = PatternHead(width, len(dialogue_labels.TURN_KINDS))
        self.question_type = QuestionTypeHead(width, len(dialogue_labels.QUESTION_TYPES))

    @torch.autocast("cpu", enabled=False)
    def forward(self, states: Encoded, patterns: Tensor, types: Tensor) -> Tensor:
        """The sum of the two heads' mean losses."""
        # A few of GPT-2's channels are hundreds of times the rest, and would saturate a new layer.
        states = Encoded(
            functional.layer_norm(states.vectors.float(), states.vectors.shape[-1:]), states.mask
        )
        pattern_loss = functional.cross_entropy(self.pattern(states, patterns).transpose(1, 2), patterns)
        return pattern_loss + functional.binary_cross_entropy_with_logits(self.question_type(states), types)


def tokens_and_targets(examples: Sequence[ReplyExample]) -> tuple[Tensor, Tensor]:
    """Both (B, T)."""
    return (
        pad([example.prompt + example.reply[:-1] for example in examples]),
        pad([[IGNORED] * (len(each.prompt) - 1) + each.reply for each in examples], IGNORED),
    )


def collate_replies(examples: Sequence[ReplyExample]) -> dict[str, Any]:
    token_ids, targets = tokens_and_targets(examples)
    return {
        "token_ids": token_ids,
        "targets": targets,
        "patterns": torch.tensor([example.pattern for example in examples]),
        "types": torch.tensor([example.question_types for example in examples], dtype=torch.float32),
    }


def target_tokens(tokenizer: Tokenizer, reply: str, end_token: int) -> list[int]:
    return [*encode_reply(tokenizer, reply), end_token][:MAX_REPLY_TOKENS]


def reply_examples(rows: Sequence[Row], tokenizer: Tokenizer, end_token: int) -> list[ReplyExample]:
    chance, examples = random.Random(0), []
    for row, pattern in zip(rows, dialogue_labels.patterns(rows), strict=True):
        evidence = row.find_evidence()
        # A reply with no evidence would teach the model to answer from memory.
        if evidence and row.reply:
            answer = "" if chance.random() < WITHOUT_ANSWER else row.answer
            prompt = build_prompt(tokenizer, row.request(), row.subject, evidence, answer)
            reply = target_tokens(tokenizer, row.reply, end_token)
            examples.append(ReplyExample(prompt, reply, pattern, dialogue_labels.question_types(row)))
    chance.shuffle(examples)
    return examples


def trainable_generator(name: str) -> Any:
    # The fused kernel computes the same function as GPT-2's own GELU.
    is_gpt2 = read_config(name).get("activation_function") == "gelu_new"
    changes: dict[str, Any] = {"activation_function": "gelu_pytorch_tanh"} if is_gpt2 else {}
    return with_adapter(name, "generation", **changes)


def save_generator(model: Any, folder: Path) -> None:
    save_adapter(model, folder)
    GENERATOR.write(folder, {})


def train_generator(training: list[Row], validation: list[Row], out: Path, options: TrainingOptions) -> None:
    base = options.start_from or GENERATOR_BASE
    torch.manual_seed(options.seed)
    model = trainable_generator(base)
    prepare = partial(reply_examples, tokenizer=load_tokenizer(base), end_token=model.config.eos_token_id)
    job = Job(
        ReplyLoss(model, options.heads),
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
