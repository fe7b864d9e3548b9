"""From training rows to an untrained model and its inputs."""

import random
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import torch

from knowledge.errors import UserError
from pipeline.baselines.checkpoint import Baseline, build_model, load_checkpoint
from pipeline.baselines.inputs import Dialogue, InputBuilder, train_tokenizer
from pipeline.baselines.networks.bert_ranker import BertRanker
from pipeline.baselines.networks.catalogue import BERT_RANKER, DUAL_ENCODER, GENERATIVE
from pipeline.baselines.replies import StoredReplies
from pipeline.baselines.training.presets import RANKER_BASE, choose_preset
from pipeline.runtime import hub
from pipeline.runtime.formats import BASELINE
from pipeline.training.options import TrainingOptions
from pipeline.training.rows import Row

MAX_VALIDATION_ROWS = 512


def knowledge_of(row: Row) -> str:
    """The goal, then the labelled evidence or else all the knowledge. The reply has no say in it."""
    return " ".join([row.goal, *([row.evidence] if row.evidence else row.knowledge)]).strip()


def dialogue_of(row: Row, candidates: Sequence[str] = ()) -> Dialogue:
    return Dialogue(row.turns, row.message, knowledge_of(row), candidates)


def sample_rows(rows: Sequence[Row], count: int = MAX_VALIDATION_ROWS) -> list[Row]:
    """The same rows for every model and seed."""
    return random.Random(0).sample(rows, min(count, len(rows)))


def prepare_baseline(name: str, rows: Sequence[Row], options: TrainingOptions) -> Baseline:
    """A new model, or the checkpoint that `start_from` names. It stores the rows' replies if it uses them."""
    torch.manual_seed(options.seed)
    if options.start_from and (name != BERT_RANKER or BASELINE.describes(options.start_from)):
        baseline = load_checkpoint(Path(options.start_from))
        if baseline.name != name:
            raise UserError(f"{options.start_from} holds {baseline.name}, so {name} can't start from it")
    else:
        baseline = (_from_bert if name == BERT_RANKER else _from_scratch)(name, rows, options)
    # A model that never saw knowledge must not be shown any in a chat.
    knows = options.use_knowledge and name != DUAL_ENCODER and any(map(knowledge_of, rows))
    budget = baseline.inputs.limits.knowledge_tokens or choose_preset(name, None).limits.knowledge_tokens
    limits = replace(baseline.inputs.limits, knowledge_tokens=budget if knows else 0)
    stored = rows if limits.candidates or name not in GENERATIVE else ()
    return replace(
        baseline,
        inputs=InputBuilder(baseline.inputs.tokenizer, limits),
        replies=StoredReplies((row.message, row.reply) for row in stored if row.reply),
    )


def _from_scratch(name: str, rows: Sequence[Row], options: TrainingOptions) -> Baseline:
    preset = choose_preset(name, options.preset)
    # The tokenizer depends on the rows alone, so that perplexities on one data set can be compared.
    texts = dict.fromkeys(text for row in rows for text in (row.message, row.reply, *row.knowledge))
    tokenizer = train_tokenizer(texts, preset.sizes.vocabulary)
    sizes = asdict(replace(preset.sizes, vocabulary=tokenizer.get_vocab_size()))
    return Baseline(name, sizes, build_model(name, sizes), InputBuilder(tokenizer, preset.limits))


def _from_bert(name: str, rows: Sequence[Row], options: TrainingOptions) -> Baseline:
    from pipeline.runtime.torch.models import load_torch_model

    base, limits = options.start_from or RANKER_BASE, choose_preset(name, options.preset).limits
    if hub.read_config(base).get("model_type") != "bert":
        raise UserError(f"{base} is not a BERT; give --start-from one, such as {RANKER_BASE}")
    # On a CPU dropout is slow, and an epoch or two doesn't overfit.
    bert = load_torch_model(base, "features", hidden_dropout_prob=0.0, attention_probs_dropout_prob=0.0)
    inputs = InputBuilder(hub.load_tokenizer(base), limits)
    return Baseline(name, bert.config.to_diff_dict(), BertRanker(bert), inputs)
