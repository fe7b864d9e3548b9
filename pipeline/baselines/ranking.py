"""Run the two retrieval models."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from pipeline.baselines.checkpoint import VECTORS_FILE, Baseline, load_checkpoint
from pipeline.baselines.inputs import Dialogue, pad
from pipeline.runtime.formats import write_whole

BATCH_SIZE = 25


def _by_length(texts: Sequence[str]) -> tuple[list[list[str]], Tensor]:
    """Batches that need little padding, and the indices that put their results back in order."""
    order = sorted(range(len(texts)), key=lambda index: len(texts[index]))
    ordered = [texts[index] for index in order]
    batches = [ordered[first : first + BATCH_SIZE] for first in range(0, len(texts), BATCH_SIZE)]
    return batches, torch.tensor(order).argsort()


@torch.no_grad()
def reply_vectors(dual_encoder: Baseline, replies: Sequence[str]) -> Tensor:
    """(C, D)"""
    batches, restore = _by_length(replies)
    tokens = (pad([dual_encoder.inputs.reply(text) for text in batch]) for batch in batches)
    vectors = [dual_encoder.model.encode_replies(each.to(dual_encoder.device)) for each in tokens]
    return torch.cat(vectors)[restore]


def store_reply_vectors(folder: Path) -> None:
    dual_encoder = load_checkpoint(folder)
    vectors = reply_vectors(dual_encoder, dual_encoder.replies.texts)
    write_whole(folder / VECTORS_FILE, save({"vectors": vectors}))


def stored_reply_vectors(dual_encoder: Baseline, folder: Path) -> Tensor:
    try:
        return load_file(folder / VECTORS_FILE)["vectors"].to(dual_encoder.device)
    except (OSError, SafetensorError):  # an interrupted run hasn't written them
        return reply_vectors(dual_encoder, dual_encoder.replies.texts)


@torch.no_grad()
def dual_encoder_scores(dual_encoder: Baseline, dialogue: Dialogue, vectors: Tensor) -> Tensor:
    """(C,): how well each of the encoded replies fits."""
    history = pad([dual_encoder.inputs.source(dialogue).history]).to(dual_encoder.device)
    return dual_encoder.model.score(dual_encoder.model.encode_histories(history), vectors)[0]


@torch.no_grad()
def ranker_scores(ranker: Baseline, dialogue: Dialogue) -> Tensor:
    """(C,): how well each of the dialogue's candidates fits."""
    batches, restore = _by_length(dialogue.candidates)
    pairs = (ranker.inputs.pairs([replace(dialogue, candidates=batch)]) for batch in batches)
    return torch.cat([ranker.model.score(ranker.place(each))[0] for each in pairs])[restore]
