"""Response retrieval with two towers (Henderson et al. 2019)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from pipeline.baselines.networks.base import Sizes
from pipeline.baselines.networks.embeddings import TokenEmbedding, TurnEmbedding
from pipeline.baselines.networks.transformer import TransformerEncoder
from pipeline.models.attention import Encoded


class Tower(nn.Module):
    """A Transformer encoder, pooled and projected to a unit vector."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.encoder = TransformerEncoder(sizes)
        self.projection = nn.Linear(sizes.width, sizes.width)
        # Both towers start out near a bag of the same word vectors, so shared words match from the start.
        nn.init.eye_(self.projection.weight)

    def forward(self, text: Encoded) -> Tensor:
        weights = text.mask / text.mask.sum(dim=1, keepdim=True)  # (B, S)
        mean = (self.encoder(text).vectors * weights[:, :, None]).sum(dim=1)
        return functional.normalize(self.projection(mean).float(), dim=-1)  # (B, D)


class DualEncoder(nn.Module):
    """S(x, y) = C · cos(hₓ, hᵧ), with C learned within [0, √D]. The towers share their token embedding."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.embedding = TokenEmbedding(sizes)
        self.turn_embedding = TurnEmbedding(sizes.width)
        self.history_tower = Tower(sizes)
        self.reply_tower = Tower(sizes)
        self.scale_logit = nn.Parameter(torch.tensor(2.0))

    def encode_histories(self, tokens: Tensor) -> Tensor:
        return self.history_tower(self.turn_embedding(self.embedding(tokens), tokens))

    def encode_replies(self, tokens: Tensor) -> Tensor:
        return self.reply_tower(self.embedding(tokens))

    def score(self, histories: Tensor, replies: Tensor) -> Tensor:
        """Encoded histories (B, D) and replies (C, D) give (B, C)."""
        scale = self.scale_logit.sigmoid() * histories.shape[1] ** 0.5
        return scale * (histories @ replies.T).float()

    def forward(self, histories: Tensor, replies: Tensor) -> Tensor:
        """The summed loss of picking each history's reply from among the batch's replies."""
        scores = self.score(self.encode_histories(histories), self.encode_replies(replies))  # (B, B)
        own = torch.eye(len(replies), dtype=torch.bool, device=replies.device)
        copies = (replies[:, None] == replies[None]).all(dim=-1) & ~own  # these aren't wrong answers
        return -scores.masked_fill(copies, -torch.inf).log_softmax(dim=1).diagonal().sum()
