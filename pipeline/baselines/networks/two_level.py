"""Generation from retrieved candidate replies (Zhu et al. 2019), without that paper's discriminator."""

from torch import Tensor, nn

from pipeline.baselines.networks.bahdanau import BahdanauEncoderDecoder, word_attention
from pipeline.baselines.networks.base import Context, Sizes
from pipeline.models.attention import Encoded, Memory


class TwoLevelAttention(nn.Module):
    """Attends to the words within each candidate k, and then to the candidates.

    aᵏ = Σᵢ αᵏᵢhᵏᵢ, where αᵏ = softmaxᵢ q(s, hᵏᵢ)
    a = Σₖ βₖaᵏ, where β = softmaxₖ q(s, aᵏ)
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.words = word_attention(width)
        self.sentences = word_attention(width)

    def memorise(self, candidates: Encoded) -> Memory:
        """candidates has vectors (B, C, S, D)."""
        return self.words.memorise(candidates)

    def forward(self, query: Tensor, memory: Memory) -> Tensor:
        summaries = self.words(query[:, None], memory)  # (B, C, D)
        return self.sentences(query, self.sentences.memorise(Encoded(summaries, memory.mask.any(dim=-1))))


class TwoLevelEncoderDecoder(BahdanauEncoderDecoder):
    """A bidirectional LSTM reads the history, the document and each candidate."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__(sizes, "lstm", more=[TwoLevelAttention(sizes.width)])

    def encode_sources(self, context: Context) -> list[Encoded]:
        flat = self.read(context.candidates.flatten(0, 1))  # (B·C, S, D)
        candidates = Encoded(*(part.unflatten(0, context.candidates.shape[:2]) for part in flat))
        return [*super().encode_sources(context), candidates]
