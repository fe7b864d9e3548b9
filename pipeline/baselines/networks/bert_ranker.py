"""Goal-based response retrieval with BERT (Wu et al. 2019)."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from pipeline.baselines.networks.recurrent import BidirectionalEncoder
from pipeline.models.attention import AdditiveAttention, Encoded, Memory


class Pairs(NamedTuple):
    """C candidates for each of B contexts, in the tokens of BERT's own vocabulary."""

    tokens: Tensor  # (B, C, T): [CLS] history [SEP] candidate [SEP]
    segments: Tensor  # (B, C, T): 1 in the candidate
    mask: Tensor  # (B, C, T)
    knowledge: Tensor  # (B, S): the goal, then the facts
    knowledge_mask: Tensor  # (B, S)


class BertRanker(nn.Module):
    """BERT reads history and candidate together, and its pooled vector attends to the goal and knowledge."""

    def __init__(self, bert: Any) -> None:
        super().__init__()
        self.bert = bert
        width = bert.config.hidden_size
        self.knowledge_encoder = BidirectionalEncoder("gru", width, width)
        self.attention = AdditiveAttention(width, width, width // 4)
        self.match = nn.Linear(3 * width, 1, bias=False)

    def score(self, pairs: Pairs) -> Tensor:
        """(B, C): how well each candidate fits."""
        pooled = self.bert(
            input_ids=pairs.tokens.flatten(0, 1),
            token_type_ids=pairs.segments.flatten(0, 1),
            attention_mask=pairs.mask.flatten(0, 1),
        ).pooler_output.unflatten(0, pairs.tokens.shape[:2])  # (B, C, D)
        words = self.bert.embeddings.LayerNorm(self.bert.embeddings.word_embeddings(pairs.knowledge))
        memory = self.attention.memorise(self.knowledge_encoder(Encoded(words, pairs.knowledge_mask)))
        known = self.attention(pooled, Memory(*(part[:, None] for part in memory)))  # (B, C, D)
        # The product lets a linear layer tell whether candidate and knowledge agree.
        return self.match(torch.cat([pooled, known, pooled * known], dim=-1)).squeeze(-1).float()

    def forward(self, pairs: Pairs) -> Tensor:
        """The summed loss of picking each context's first candidate, which is its true reply."""
        return -self.score(pairs).log_softmax(dim=1)[:, 0].sum()
