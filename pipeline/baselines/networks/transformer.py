"""The Transformer (Vaswani et al. 2017, §3)."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from pipeline.baselines.networks.base import Context, Sizes, select_rows
from pipeline.baselines.networks.embeddings import TurnEmbedding
from pipeline.baselines.networks.encoder_decoder import EncoderDecoder
from pipeline.models.attention import Encoded, Memory, MultiHeadAttention
from pipeline.models.positions import add_positions


class Residual(nn.Module):
    """x + Sublayer(LayerNorm(x)), or without `pre_norm` the paper's LayerNorm(x + Sublayer(x))."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.before = nn.LayerNorm(sizes.width) if sizes.pre_norm else nn.Identity()
        self.after = nn.Identity() if sizes.pre_norm else nn.LayerNorm(sizes.width)
        self.dropout = nn.Dropout(sizes.dropout)

    def add(self, x: Tensor, update: Tensor) -> Tensor:
        return self.after(x + self.dropout(update))


class FeedForward(Residual):
    """max(0, xW₁ + b₁)W₂ + b₂ (equation 2)."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__(sizes)
        self.expand = nn.Linear(sizes.width, 4 * sizes.width)
        self.contract = nn.Linear(4 * sizes.width, sizes.width)

    def forward(self, x: Tensor) -> Tensor:
        return self.add(x, self.contract(self.expand(self.before(x)).relu()))


class SelfAttention(Residual):
    def __init__(self, sizes: Sizes) -> None:
        super().__init__(sizes)
        self.attention = MultiHeadAttention(sizes.width, sizes.heads)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        queries = self.before(x)
        return self.add(x, self.attention(queries, queries, mask))


class CausalSelfAttention(Residual):
    """A token sees itself, the tokens before it, and the `past` tokens of earlier calls."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__(sizes)
        self.attention = MultiHeadAttention(sizes.width, sizes.heads)

    def forward(self, x: Tensor, past: Memory) -> tuple[Tensor, Memory]:
        queries = self.before(x)
        # Padding comes last, where no real token looks, so it needs no mask of its own.
        new = self.attention.memorise(Encoded(queries, past.mask.new_ones(x.shape[:2])))
        seen = Memory(
            torch.cat([past.keys, new.keys], dim=2),  # (B, H, past + T, D / H)
            torch.cat([past.values, new.values], dim=2),
            torch.cat([past.mask, new.mask], dim=1),
        )
        return self.add(x, self.attention.attend(queries, seen, causal=True)), seen


class SourceAttention(Residual):
    def __init__(self, sizes: Sizes) -> None:
        super().__init__(sizes)
        self.attention = MultiHeadAttention(sizes.width, sizes.heads)

    def forward(self, x: Tensor, source: Memory) -> Tensor:
        return self.add(x, self.attention.attend(self.before(x), source))


def _final_norm(sizes: Sizes) -> nn.Module:
    return nn.LayerNorm(sizes.width) if sizes.pre_norm else nn.Identity()


class TransformerEncoder(nn.Module):
    """Positions, then layers of self-attention and feed-forward."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.attentions = nn.ModuleList(SelfAttention(sizes) for _ in range(sizes.layers))
        self.feed_forwards = nn.ModuleList(FeedForward(sizes) for _ in range(sizes.layers))
        self.norm = _final_norm(sizes)

    def forward(self, text: Encoded) -> Encoded:
        x = add_positions(text).vectors  # (B, S, D)
        for attention, feed_forward in zip(self.attentions, self.feed_forwards, strict=True):
            x = feed_forward(attention(x, text.mask))
        return Encoded(self.norm(x), text.mask)


class LayerCache(NamedTuple):
    past: Memory  # the tokens decoded so far
    sources: tuple[Memory, ...]


DecoderState = tuple[LayerCache, ...]


class DecoderLayer(nn.Module):
    """Causal self-attention, attention to each source in turn, feed-forward."""

    def __init__(self, sizes: Sizes, sources: int) -> None:
        super().__init__()
        self.own = CausalSelfAttention(sizes)
        self.sources: Any = nn.ModuleList(SourceAttention(sizes) for _ in range(sources))
        self.feed_forward = FeedForward(sizes)

    def start(self, sources: Sequence[Encoded]) -> LayerCache:
        nothing = Encoded(sources[0].vectors[:, :0], sources[0].mask[:, :0])
        memories = (block.attention.memorise(each) for block, each in zip(self.sources, sources, strict=True))
        return LayerCache(self.own.attention.memorise(nothing), tuple(memories))

    def forward(self, x: Tensor, cache: LayerCache) -> tuple[Tensor, LayerCache]:
        x, past = self.own(x, cache.past)
        for block, source in zip(self.sources, cache.sources, strict=True):
            x = block(x, source)
        return self.feed_forward(x), LayerCache(past, cache.sources)


class TransformerDecoder(nn.Module):
    def __init__(self, sizes: Sizes, sources: int) -> None:
        super().__init__()
        self.layers: Any = nn.ModuleList(DecoderLayer(sizes, sources) for _ in range(sizes.layers))
        self.norm = _final_norm(sizes)
        # The residual path carries each input token to the tied output layer, so an untrained decoder would
        # predict that very token again. Flipping half of the last gains cancels the echo.
        norms = [module for module in self.modules() if isinstance(module, nn.LayerNorm)]
        norms[-1].weight.data[::2] = -1

    def start(self, *sources: Encoded) -> DecoderState:
        return tuple(layer.start(sources) for layer in self.layers)

    def forward(self, words: Encoded, state: DecoderState) -> tuple[Tensor, DecoderState]:
        x = add_positions(words, first=state[0].past.mask.shape[1]).vectors  # (B, T, D)
        caches = []
        for layer, cache in zip(self.layers, state, strict=True):
            x, cache = layer(x, cache)
            caches.append(cache)
        return self.norm(x), tuple(caches)


class Transformer(EncoderDecoder):
    """One encoder reads the history and, apart from it, the document. The decoder attends to both."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__(sizes)
        self.turn_embedding = TurnEmbedding(sizes.width)
        self.encoder = TransformerEncoder(sizes)
        self.decoder = TransformerDecoder(sizes, sources=2)

    def encode(self, context: Context) -> DecoderState:
        history = self.encoder(self.turn_embedding(self.embedding(context.history), context.history))
        documents = self.encoder(self.embedding(context.documents))  # (K, S, D)
        return self.decoder.start(history, select_rows(documents, context.reply_documents))

    def decode(self, tokens: Tensor, state: DecoderState) -> tuple[Tensor, DecoderState]:
        return self.decoder(self.embedding(tokens), state)
