"""The sizes and training settings of the survey's models."""

from dataclasses import dataclass, replace

from knowledge.errors import UserError
from pipeline.baselines.inputs import Limits
from pipeline.baselines.networks.base import Sizes

RANKER_BASE = "cross-encoder/ms-marco-MiniLM-L2-v2"


@dataclass(frozen=True)
class Preset:
    sizes: Sizes  # the vocabulary is an upper limit; bert-ranker takes its sizes from its base
    limits: Limits = Limits()
    learning_rate: float = 4e-3
    batch_size: int = 32
    epochs: int = 6


# Learns well within minutes on a CPU.
_SMALL = Preset(Sizes(vocabulary=4096, width=128, layers=2, heads=4, dropout=0.0))
# These get through many epochs in that time, and would overfit.
_RECURRENT = replace(_SMALL, sizes=replace(_SMALL.sizes, dropout=0.1))
SMALL = {
    **dict.fromkeys(("rnn", "lstm", "gru", "hred"), _RECURRENT),
    "dual-encoder": replace(_SMALL, sizes=replace(_SMALL.sizes, layers=1), batch_size=64, learning_rate=3e-3),
    "bert-ranker": Preset(_SMALL.sizes, Limits(turns=2, reply_tokens=32), 2e-4, batch_size=8, epochs=2),
    "two-level": replace(_SMALL, limits=Limits(candidates=2)),
}

# The papers' widths and depths, for a GPU.
_LONG = Limits(turn_tokens=50, knowledge_tokens=200, reply_tokens=50)
_ITDD = Preset(Sizes(16384, width=512, layers=3, heads=8, dropout=0.3), _LONG, 5e-4, 128, epochs=30)
PAPER = {
    "attention": replace(_ITDD, sizes=Sizes(16384, width=1000, layers=1, heads=1, dropout=0.3)),
    "hred": replace(_ITDD, sizes=Sizes(10000, width=300, layers=1, heads=1, dropout=0.3)),
    "transformer": replace(
        _ITDD, sizes=Sizes(16384, 512, layers=6, heads=8, dropout=0.1, pre_norm=False), learning_rate=2e-4
    ),
    "incremental": _ITDD,
    "itdd": _ITDD,
}


def choose_preset(model: str, name: str | None) -> Preset:
    small = SMALL.get(model, _SMALL)
    presets = {"tiny": replace(small, sizes=Sizes(512, width=32, layers=1, heads=2, dropout=0.0))}
    presets |= {"small": small} | ({"paper": PAPER[model]} if model in PAPER else {})
    if (name or "small") not in presets:
        raise UserError(f"{model} has no preset named {name!r}; choose one of {', '.join(presets)}")
    return presets[name or "small"]
