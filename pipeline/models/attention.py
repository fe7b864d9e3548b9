"""Attention blocks."""

from torch import Tensor, nn
from torch.nn import functional


class MultiHeadAttention(nn.Module):
    """Concat(head_1 … head_H) Wᴼ, where each head is softmax(QKᵀ/√d)V (Vaswani et al. 2017, §3.2)."""

    def __init__(self, width: int, heads: int, source_width: int | None = None) -> None:
        super().__init__()
        self.heads = heads
        self.query = nn.Linear(width, width)
        self.key_value = nn.Linear(source_width or width, 2 * width)
        self.output = nn.Linear(width, width)

    def forward(self, queries: Tensor, source: Tensor, source_mask: Tensor) -> Tensor:
        """queries (B, T, D), source (B, S, D) and source_mask (B, S) give (B, T, D)."""
        keys, values = self.key_value(source).chunk(2, dim=-1)
        attended = functional.scaled_dot_product_attention(
            self._split_heads(self.query(queries)),
            self._split_heads(keys),
            self._split_heads(values),
            attn_mask=source_mask[:, None, None, :],
        )
        return self.output(attended.transpose(1, 2).flatten(2))

    def _split_heads(self, vectors: Tensor) -> Tensor:
        return vectors.unflatten(-1, (self.heads, -1)).transpose(1, 2)  # (B, H, T, D / H)
