"""Passages in another language than the message's, where BM25 has no word to go on.

A multilingual model's token vectors lie near those of their translations. So each token of the message is
matched with its nearest in each passage, as in ColBERT, with no network to run and no vector to store.
"""

import itertools
import threading
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from safetensors import safe_open
from tokenizers import Tokenizer

from knowledge import Filters, Hit, KnowledgeBase, Passage
from pipeline.runtime import hub
from pipeline.settings import MULTILINGUAL_RANKER
from pipeline.stages.evidence import passage_subject
from pipeline.stages.language import ENGLISH, language_of
from pipeline.stages.request import Request

PASSAGES = 16  # for the cross-encoder
MOST_PASSAGES = 5000
MOST_FILES = 300
SAMPLES = 5  # of a file's passages, to tell its language
SHARPNESS = 15.0  # of a cosine, so that a translation counts for far more than a related word


@dataclass(frozen=True)
class ForeignHit(Hit):
    """It shares no language with the message, so its score says little and a model must read it."""


def main_language(passages: Sequence[Passage]) -> str:
    """That of most of the prose. A foreign quotation, or a table of names, doesn't change it."""
    lengths = Counter({ENGLISH: 0})
    for passage in passages:
        if passage.table_id is None:
            lengths[language_of(passage.text)] += len(passage.text)
    return lengths.most_common(1)[0][0]


class ForeignPassages:
    def __init__(self, passages: Sequence[Passage]) -> None:
        self.passages = passages

    def nearest(self, query: str) -> list[Hit]:
        places = range(len(self.passages))
        best = places if len(places) <= PASSAGES else np.argsort(-self.scores(query))[:PASSAGES].tolist()
        return [ForeignHit(self.passages[place], 1.0) for place in best]

    def scores(self, query: str) -> np.ndarray:
        vectors, tokens, lengths = self._tokens
        cosines = _token_vectors(_token_ids(query)) @ vectors.T  # (Q, V)
        starts = np.cumsum(lengths) - lengths
        matches = np.exp(SHARPNESS * np.array([np.maximum.reduceat(row[tokens], starts) for row in cosines]))
        # As with IDF, a token that matches everywhere counts for little.
        scores = np.log1p(matches / matches.mean(axis=1, keepdims=True)).sum(axis=0)  # (P,)
        # A long passage matches anything by chance, so take away what its length explains.
        size = np.log(lengths) - np.log(lengths).mean()
        return scores - size * (size @ scores) / (size @ size + 1)

    @cached_property
    def _tokens(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The vectors (V, E) of the tokens in use, each passage's places among them in turn, and how many."""
        each = [_token_ids(f"{passage_subject(passage)} {passage.text}") for passage in self.passages]
        used, places = np.unique(np.concatenate(each), return_inverse=True)
        return _token_vectors(used), places, np.array([len(ids) for ids in each])


class StoredLanguages:
    """Finds a knowledge base's foreign passages on first need, and keeps them until it changes."""

    def __init__(self, knowledge_base: KnowledgeBase) -> None:
        self._base, self._lock = knowledge_base, threading.Lock()
        self._state: tuple[str, Filters] | None = None
        self._foreign: dict[str, ForeignPassages] = {}

    def foreign_to(self, request: Request) -> ForeignPassages:
        with self._lock:
            if (state := (self._base.revision, request.filters)) != self._state:
                self._state, self._foreign = state, {}
            if request.language not in self._foreign:
                self._foreign[request.language] = ForeignPassages(self._find(request))
            return self._foreign[request.language]

    def _find(self, request: Request) -> list[Passage]:
        foreign = (
            ids
            for ids in self._base.part_ranges(request.filters)[:MOST_FILES]
            if main_language(self._base.passages(ids[:: -(-len(ids) // SAMPLES)])) != request.language
        )
        return self._base.passages(
            itertools.islice(itertools.chain(*foreign), MOST_PASSAGES), request.filters
        )


def _token_ids(text: str) -> np.ndarray:
    """With the special tokens, so never none."""
    return np.unique(_tokenizer().encode(text).ids)


@cache
def _tokenizer() -> Tokenizer:
    return hub.load_tokenizer(MULTILINGUAL_RANKER)


def _token_vectors(token_ids: np.ndarray) -> np.ndarray:
    """(T, E), of length one. The whole table is 380 MB, so only these rows are read."""
    with safe_open(hub.fetch(MULTILINGUAL_RANKER) / "model.safetensors", "numpy") as weights:
        table = weights.get_slice("roberta.embeddings.word_embeddings.weight")
        vectors = np.concatenate([table[row : row + 1] for row in token_ids.tolist()])
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)
