"""`train rnn`, `train transformer` and the other generative models: cross-entropy on the reply's tokens."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from pipeline.baselines.checkpoint import Baseline, save_checkpoint
from pipeline.baselines.decoding import reply_losses
from pipeline.baselines.inputs import Source, Tokens, collate, pad
from pipeline.baselines.networks.base import Context
from pipeline.baselines.networks.encoder_decoder import EncoderDecoder
from pipeline.baselines.training.preparation import dialogue_of, prepare_baseline, sample_rows
from pipeline.baselines.training.presets import choose_preset
from pipeline.training.options import TrainingOptions
from pipeline.training.rows import Row
from pipeline.training.trainer import Job, fit

LENGTH_BAND = 12  # replies in a batch differ by about this many tokens


class Example(NamedTuple):
    source: Source
    reply: Tokens
    title: str  # of its documents


class ReplyLoss(nn.Module):
    def __init__(self, model: EncoderDecoder, teacher_forced_draft: bool) -> None:
        super().__init__()
        self.model, self.teacher_forced_draft = model, teacher_forced_draft

    def forward(self, context: Context, replies: Tensor) -> Tensor:
        """Training sums the passes of ITDD. Validation scores the last, which writes the reply."""
        losses = reply_losses(self.model, context, replies, self.teacher_forced_draft)
        return torch.stack(losses).sum() if self.training else losses[-1]


def make_examples(baseline: Baseline, rows: Sequence[Row], are_stored: bool = False) -> list[Example]:
    """`are_stored` says that these rows' replies are among those that candidates come from."""
    inputs, examples = baseline.inputs, []
    for row in rows:
        candidates = row.candidates or baseline.replies.retrieve(
            row.message, inputs.limits.candidates, own_reply=row.reply if are_stored else None
        )
        title = row.title if inputs.limits.knowledge_tokens else ""
        examples.append(Example(inputs.source(dialogue_of(row, candidates)), inputs.reply(row.reply), title))
    return examples


def collate_examples(examples: Sequence[Example]) -> dict[str, Any]:
    return {
        "context": collate([example.source for example in examples]),
        "replies": pad([example.reply for example in examples]),
    }


def batch_order(example: Example) -> tuple[Any, ...]:
    """Brings together replies of like length that share documents, since a batch encodes each once."""
    documents = example.source.documents
    return len(example.reply) // LENGTH_BAND, example.title, len(documents[-1]), len(example.source.history)


def start_as_unigram_model(model: EncoderDecoder, examples: Sequence[Example]) -> None:
    """Set the output bias to the tokens' log-frequencies, which Adam would take many steps to reach."""
    tokens = torch.tensor([token for example in examples for token in example.reply], dtype=torch.long)
    counts = tokens.bincount(minlength=len(model.output_bias)) + 1
    model.output_bias.data.copy_((counts / counts.sum()).log())


def train_generative(
    name: str, training: list[Row], validation: list[Row], out: Path, options: TrainingOptions
) -> None:
    preset, baseline = choose_preset(name, options.preset), prepare_baseline(name, training, options)
    examples = make_examples(baseline, training, are_stored=True)
    if not options.start_from:
        start_as_unigram_model(baseline.model, examples)
    job = Job(
        ReplyLoss(baseline.model, options.teacher_forced_draft),
        examples,
        make_examples(baseline, sample_rows(validation)),
        collate_examples,
        length=lambda example: len(example.reply),
        units=lambda example: len(example.reply),
        save=partial(save_checkpoint, baseline),
        epochs=preset.epochs,
        batch_size=preset.batch_size,
        learning_rate=preset.learning_rate,
        order=batch_order,
    )
    fit(job, out, options)
