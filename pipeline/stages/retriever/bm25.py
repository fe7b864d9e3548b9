"""The retrieve stage: BM25 over the knowledge base, or over texts that come with the message."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from knowledge import Hit, KnowledgeBase, Passage
from knowledge.documents import Block
from knowledge.search.analysis import terms
from knowledge.storage.splitting import split_blocks
from pipeline.stages.request import Request
from pipeline.stages.retriever.related_words import related_words

Query = Sequence[tuple[str, float]]

PASSAGES = 30


def search_terms(request: Request) -> Query:
    text = request.topic or request.message
    return [(text, 1.0), *request.expansion, *(related_words(text) if request.language == "en" else ())]


@dataclass(frozen=True)
class StoredRetriever:
    knowledge_base: KnowledgeBase

    def retrieve(self, request: Request) -> list[Hit]:
        """A document's opening says what its subject is, but seldom repeats the name as BM25 likes."""
        hits = self.knowledge_base.search(search_terms(request), PASSAGES, request.filters)
        opening = self.knowledge_base.opening(hits[0].passage) if len(hits) == PASSAGES else None
        if opening and all(hit.passage != opening for hit in hits):
            hits.append(Hit(opening, hits[-1].score))
        return hits


class InlineRetriever:
    """Ranks a row's own knowledge. Whoever gave it chose it, so no shared word is required."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.passages = [
            Passage(
                number, f"knowledge:{number}", "", "knowledge", f"item {number}", None, None, "", part.text
            )
            for number, text in enumerate(texts, start=1)
            for part in split_blocks([Block(text)])
        ]

    def retrieve(self, request: Request) -> list[Hit]:
        from rank_bm25 import BM25Plus  # Okapi's IDF is zero or negative in so small a pool

        if not self.passages:
            return []
        ranker = BM25Plus([terms(passage.text) or [""] for passage in self.passages])
        scores = np.sum(
            [weight * ranker.get_scores(terms(text)) for text, weight in search_terms(request)], axis=0
        )
        hits = [Hit(passage, 1 + float(score)) for passage, score in zip(self.passages, scores, strict=True)]
        return sorted(hits, key=lambda hit: -hit.score)[:PASSAGES]

    def surroundings(self, passage: Passage) -> list[Passage]:
        return [other for other in self.passages if other.id == passage.id]
