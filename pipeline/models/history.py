"""The network that reads a message against the conversation so far.

M counts the slots that hold remembered words, and E is the width of the pretrained token vectors.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from pipeline.models.incremental import Encoded, IncrementalEncoder

TRACES = 4  # see `_update_traces`


def _mean(text: Encoded) -> Tensor:
    weights = text.mask[:, :, None].to(text.vectors.dtype)
    return (text.vectors * weights).sum(dim=1) / weights.sum(dim=1).clamp(min=1)  # (B, D)


class HistoryNetwork(nn.Module):
    """One step judges a message from the state, then folds the finished turn into the state.

    The state has a fixed size: the last turn's encoding, and a vector for each remembered word.
    """

    def __init__(self, token_width: int, width: int, word_features: int) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.Dropout(0.1), nn.Linear(token_width, width), nn.LayerNorm(width))
        self.speakers = nn.Parameter(torch.randn(2, width) * 0.5)
        self.encoder = IncrementalEncoder(width, heads=4, layers=1, dropout=0.1)
        self.word_features = nn.Linear(word_features + TRACES + 1, width)
        self.word_encoder = IncrementalEncoder(width, heads=4, layers=1, dropout=0.1)
        self.carry_head = nn.Linear(width, 1)
        self.link_head = nn.Sequential(nn.Linear(2 * width + 3, width), nn.GELU(), nn.Linear(width, 2))

    def forward(
        self,
        texts: Tensor,  # (B, 3, T, E): the message, its reply, and the reply's knowledge
        text_mask: Tensor,  # (B, 3, T)
        features: Tensor,  # (B, M, word features): all zero in an empty slot
        mentions: Tensor,  # (B, M): the slot's token in message + reply, or -1
        replaced: Tensor,  # (B, M): True where this turn gives the slot to a new word
        last_turn: Tensor,  # (B, S, D); this and the rest are the state
        last_turn_mask: Tensor,  # (B, S)
        words: Tensor,  # (B, M, D)
        traces: Tensor,  # (B, M, TRACES)
        gists: Tensor,  # (B, 2, E): the last turn's mean token vector, and a fading sum of them
    ) -> tuple[Tensor, ...]:
        """Logits of (needs history, same topic) and of carrying each word; then the state."""
        projected = self.project(texts)
        message = Encoded(projected[:, 0] + self.speakers[0], text_mask[:, 0])
        previous = Encoded(last_turn, last_turn_mask)
        no_knowledge = Encoded(message.vectors[:, :1], torch.zeros_like(message.mask[:, :1]))
        read = self.encoder(message, no_knowledge, previous)

        summary = _mean(read)  # (B, D)
        message_gist = _mean(Encoded(texts[:, 0], message.mask))  # (B, E)
        likeness = functional.cosine_similarity(message_gist[:, None], gists, dim=-1)  # (B, 2)
        filled = features.any(dim=-1)  # (B, M)
        word_likeness = functional.cosine_similarity(words, _mean(message)[:, None], dim=-1)[:, :, None]
        described = words + self.word_features(torch.cat([features, traces, word_likeness], dim=-1))
        slots = Encoded(described + summary[:, None], filled | ~filled.any(dim=1, keepdim=True))
        weighed = self.word_encoder(slots, read, previous).vectors  # (B, M, D)
        carry = self.carry_head(weighed).squeeze(-1)
        strongest = weighed.masked_fill(~filled[:, :, None], -3.0).amax(dim=1)  # (B, D)
        has_history = last_turn_mask.any(dim=1, keepdim=True)
        links = self.link_head(torch.cat([summary, strongest, 4 * likeness, has_history], dim=-1))

        reply = projected[:, 1] + self.speakers[1]
        utterances = Encoded(torch.cat([message.vectors, reply], dim=1), text_mask[:, :2].flatten(1))
        turn = self.encoder(utterances, Encoded(projected[:, 2], text_mask[:, 2]), previous)
        positions = mentions.clamp(min=0)[:, :, None].expand(-1, -1, words.shape[-1])
        words = torch.where((mentions >= 0)[:, :, None], turn.vectors.gather(1, positions), words)

        same_topic = (links[:, 1:].sigmoid() * has_history).detach()  # (B, 1)
        asked = (mentions >= 0) & (mentions < texts.shape[2])
        carried = (carry.sigmoid() * filled).detach()
        traces = self._update_traces(traces, ~replaced, mentions >= 0, asked, carried, same_topic)
        gist = _mean(Encoded(texts[:, :2].flatten(1, 2), utterances.mask))
        gists = torch.stack([gist, gist + 0.8 * same_topic * gists[:, 1]], dim=1)
        return links, carry, turn.vectors, turn.mask, words, traces, gists

    @staticmethod
    def _update_traces(
        traces: Tensor, kept: Tensor, mentioned: Tensor, asked: Tensor, carried: Tensor, same_topic: Tensor
    ) -> Tensor:
        """What the network itself has concluded about each word. A change of topic wipes it."""
        on_topic, opened_topic, ever_carried, _ = (traces * (kept * same_topic)[:, :, None]).unbind(-1)
        carried = carried * kept
        updated = [
            torch.maximum(on_topic, mentioned.to(traces.dtype)),
            torch.maximum(opened_topic, asked * (1 - same_topic)),
            0.7 * ever_carried + 0.3 * carried,
            carried,
        ]
        return torch.stack(updated, dim=-1)  # (B, M, TRACES)


class TokenVectors(nn.Module):
    """The frozen pretrained encoder under the network."""

    def __init__(self, bert: nn.Module) -> None:
        super().__init__()
        self.bert = bert

    def forward(self, token_ids: Tensor, mask: Tensor) -> Tensor:
        return self.bert(input_ids=token_ids, attention_mask=mask).last_hidden_state  # (B, T, E)
