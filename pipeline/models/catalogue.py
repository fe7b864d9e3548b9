"""The survey's models, by the names that `groundchat train` and checkpoints use."""

from collections.abc import Callable
from functools import partial

from pipeline.models.bahdanau import BahdanauEncoderDecoder
from pipeline.models.base import Sizes
from pipeline.models.encoder_decoder import EncoderDecoder
from pipeline.models.hred import HRED
from pipeline.models.itdd import ITDD, IncrementalTransformer
from pipeline.models.recurrent import RecurrentEncoderDecoder
from pipeline.models.transformer import Transformer
from pipeline.models.two_level import TwoLevelEncoderDecoder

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
