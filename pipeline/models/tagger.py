"""The history encoder's heads for the message alone: its intent, and tags on its tokens."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from pipeline.models.attention import MultiHeadAttention

SPELLING_WIDTH = 24


class _Layer(nn.Module):
    """A convolution for the order of neighbouring tokens, then self-attention for the whole message."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.convolution = nn.Linear(3 * width, width)
        self.attention = MultiHeadAttention(width, heads=4)
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(2))

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        padded = functional.pad(self.norms[0](vectors) * mask[:, :, None], (0, 0, 1, 1))  # (B, T + 2, D)
        windows = torch.cat([padded[:, :-2], padded[:, 1:-1], padded[:, 2:]], dim=-1)  # (B, T, 3D)
        vectors = vectors + functional.gelu(self.convolution(windows))
        normed = self.norms[1](vectors)
        return vectors + self.attention(normed, normed, mask)


class MessageTagger(nn.Module):
    """Reads each token's spelling and shape too: the pretrained vectors ignore case and most scripts."""

    def __init__(
        self, token_width: int, width: int, spellings: int, shapes: int, intents: int, tags: int
    ) -> None:
        super().__init__()
        self.spelling = nn.Embedding(spellings, SPELLING_WIDTH)
        nn.init.normal_(self.spelling.weight, std=0.02)  # a spelling that training never saw adds nothing
        self.project = nn.Linear(token_width, width)
        self.describe = nn.Linear(SPELLING_WIDTH + shapes, width)
        self.layers = nn.ModuleList(_Layer(width) for _ in range(3))
        self.norm = nn.LayerNorm(width)
        self.gist = nn.Linear(token_width, width)
        self.intent_head = nn.Sequential(nn.Linear(3 * width, width), nn.GELU(), nn.Linear(width, intents))
        self.tag_head = nn.Linear(width, tags)

    def forward(
        self,
        tokens: Tensor,  # (B, T, E): the pretrained vectors
        mask: Tensor,  # (B, T)
        spellings: Tensor,  # (B, T): a hash of each token's text
        shapes: Tensor,  # (B, T, shapes)
    ) -> tuple[Tensor, Tensor]:
        """Logits of the intent (B, intents), and of each tag on each token (B, T, tags)."""
        spelt = 10 * self.spelling(spellings)  # rare rows get few updates, so each counts for more
        if self.training:
            spelt = spelt * (torch.rand_like(spelt[:, :, :1]) > 0.2)
        vectors = self.project(tokens) + self.describe(torch.cat([spelt, shapes], dim=-1))
        for layer in self.layers:
            vectors = layer(vectors, mask)
        vectors = self.norm(vectors)
        strongest = vectors.masked_fill(~mask[:, :, None], -10.0).amax(dim=1)  # (B, D)
        gist = self.gist((tokens * mask[:, :, None]).sum(dim=1) / mask.sum(dim=1, keepdim=True))  # (B, D)
        return self.intent_head(torch.cat([vectors[:, 0], strongest, gist], dim=-1)), self.tag_head(vectors)
