"""The incremental Transformer encoder (Li et al. 2019, §3.2)."""

from torch import nn

from pipeline.models.attention import Encoded, MultiHeadAttention


class IncrementalLayer(nn.Module):
    """Self-attention, attention to the turn's knowledge, attention to the turn before, feed-forward."""

    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.attentions = nn.ModuleList(MultiHeadAttention(width, heads) for _ in range(3))
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(4))
        self.feed_forward = nn.Sequential(nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width))
        self.dropout = nn.Dropout(dropout)

    def forward(self, turn: Encoded, knowledge: Encoded, previous: Encoded) -> Encoded:
        vectors = turn.vectors  # (B, T, D)
        for attention, norm, source in zip(
            self.attentions, self.norms, (None, knowledge, previous), strict=False
        ):
            queries = norm(vectors)
            source = source or Encoded(queries, turn.mask)
            # An empty source, such as the state before the first turn, contributes nothing.
            present = source.mask.any(dim=1, keepdim=True)  # (B, 1)
            attended = attention(queries, source.vectors, source.mask | ~present)
            vectors = vectors + self.dropout(attended) * present[:, :, None]
        return Encoded(vectors + self.dropout(self.feed_forward(self.norms[-1](vectors))), turn.mask)


class IncrementalEncoder(nn.Module):
    """Encodes one turn. Its output is the next turn's `previous`, so a turn's cost is constant."""

    def __init__(self, width: int, heads: int, layers: int, dropout: float) -> None:
        super().__init__()
        self.layers = nn.ModuleList(IncrementalLayer(width, heads, dropout) for _ in range(layers))
        self.norm = nn.LayerNorm(width)

    def forward(self, turn: Encoded, knowledge: Encoded, previous: Encoded) -> Encoded:
        for layer in self.layers:
            turn = layer(turn, knowledge, previous)
        return Encoded(self.norm(turn.vectors), turn.mask)
