"""The survey's models, by the names that `groundchat train` and checkpoints use."""

from collections.abc import Callable
from functools import partial

from pipeline.baselines.networks.bahdanau import BahdanauEncoderDecoder
from pipeline.baselines.networks.base import Sizes
from pipeline.baselines.networks.encoder_decoder import EncoderDecoder
from pipeline.baselines.networks.hred import HRED
from pipeline.baselines.networks.itdd import ITDD, IncrementalTransformer
from pipeline.baselines.networks.recurrent import RecurrentEncoderDecoder
from pipeline.baselines.networks.transformer import Transformer
from pipeline.baselines.networks.two_level import TwoLevelEncoderDecoder

GENERATIVE: dict[str, Callable[[Sizes], EncoderDecoder]] = {
    "rnn": partial(RecurrentEncoderDecoder, cell="rnn"),
    "lstm": partial(RecurrentEncoderDecoder, cell="lstm"),
    "gru": partial(RecurrentEncoderDecoder, cell="gru"),
    "attention": BahdanauEncoderDecoder,
    "hred": HRED,
    "transformer": Transformer,
    "two-level": TwoLevelEncoderDecoder,
    "incremental": IncrementalTransformer,
    "itdd": ITDD,
}
DUAL_ENCODER = "dual-encoder"
BERT_RANKER = "bert-ranker"
