"""How well a generator predicts people's replies, given the gold evidence."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from pipeline.runtime.decoding import forced_loss
from pipeline.stages.evidence import Evidence
from pipeline.stages.generator import Generator
from pipeline.stages.generator.gpt2 import GroundedGenerator, reply_surprise
from pipeline.stages.generator.prompted import PromptedGenerator
from pipeline.training.rows import Row

Loss = tuple[float, int]  # summed cross-entropy, and the tokens that it is over


def perplexity(generator: Generator, rows: Sequence[Row], use_knowledge: bool = True) -> float | None:
    """Per token of the model's own vocabulary, with the end token. None if it gives no probabilities."""
    loss_of = _loss_function(generator)
    if loss_of is None:
        return None
    losses, counts = zip(*(loss_of(row, _gold(row) if use_knowledge else None) for row in rows), strict=True)
    return math.exp(sum(losses) / sum(counts))


def _gold(row: Row) -> Evidence | None:
    """Without the row's `answer`, which is a piece of the very reply that is being predicted."""
    text = row.find_evidence()
    return replace(row, answer="").as_evidence(text) if text else None


def _loss_function(generator: Generator) -> Callable[[Row, Evidence | None], Loss] | None:
    if isinstance(generator, GroundedGenerator):
        return lambda row, evidence: reply_surprise(generator.model, row.request(), evidence, row.reply)
    if isinstance(generator, PromptedGenerator):
        return lambda row, evidence: forced_loss(
            generator.model, generator.prompt(row.request(), evidence), generator.encode_reply(row.reply)
        )
    return _survey_model_loss(generator)


def _survey_model_loss(generator: Generator) -> Callable[[Row, Evidence | None], Loss] | None:
    if not hasattr(generator, "baseline"):  # spares every other generator the import of torch
        return None
    import torch

    from pipeline.baselines.decoding import reply_losses
    from pipeline.baselines.generator import DecodingGenerator
    from pipeline.baselines.inputs import Dialogue, collate, pad

    if not isinstance(generator, DecodingGenerator):
        return None
    baseline, inputs = generator.baseline, generator.baseline.inputs

    @torch.no_grad()
    def loss(row: Row, evidence: Evidence | None) -> Loss:
        candidates = baseline.replies.retrieve(row.message, inputs.limits.candidates)
        dialogue = Dialogue(row.turns, row.message, evidence.text if evidence else "", candidates)
        context, reply = baseline.place(collate([inputs.source(dialogue)])), inputs.reply(row.reply)
        return float(reply_losses(baseline.model, context, pad([reply]).to(baseline.device))[-1]), len(reply)

    return loss
