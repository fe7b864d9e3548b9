"""The retrieve stage: BM25 over the knowledge base, or over texts that come with the message."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from knowledge import Filters, Hit, KnowledgeBase, Passage
from knowledge.documents import Block
from knowledge.search.analysis import terms
from knowledge.storage.splitting import split_blocks
from pipeline.stages.request import Request
from pipeline.stages.retriever.abbreviations import use_defined_forms
from pipeline.stages.retriever.across_languages import ForeignPassages, StoredLanguages, main_language
from pipeline.stages.retriever.related_words import related_words
from pipeline.stages.retriever.spelling import respell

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

    def reword(self, request: Request) -> Request:
        return use_defined_forms(respell(request, self.knowledge_base), self.knowledge_base)

    def retrieve_foreign(self, request: Request) -> list[Hit]:
        return self._languages.foreign_to(request).nearest(request.query)

    @cached_property
    def _languages(self) -> StoredLanguages:
        return StoredLanguages(self.knowledge_base)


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
        ranker = BM25Plus([each or [""] for each in self._terms])
        scores = np.sum(
            [weight * ranker.get_scores(terms(text)) for text, weight in search_terms(request)], axis=0
        )
        hits = [Hit(passage, 1 + float(score)) for passage, score in zip(self.passages, scores, strict=True)]
        return sorted(hits, key=lambda hit: -hit.score)[:PASSAGES]

    def reword(self, request: Request) -> Request:
        return use_defined_forms(respell(request, self), self)

    def retrieve_foreign(self, request: Request) -> list[Hit]:
        is_foreign = main_language(self.passages) != request.language
        return ForeignPassages(self.passages).nearest(request.query) if is_foreign else []

    def frequencies(self, terms: Iterable[str]) -> dict[str, int]:
        return {term: self._frequencies[term] for term in terms}

    def matching_texts(self, query: str, k: int, filters: Filters) -> list[str]:
        wanted = set(terms(query))
        shared = np.array([len(wanted.intersection(each)) for each in self._terms])
        best = np.argsort(-shared, kind="stable")[:k].tolist()
        return [f"\n\n{self.passages[place].text}" for place in best if shared[place]]

    @cached_property
    def _terms(self) -> list[list[str]]:
        return [terms(passage.text) for passage in self.passages]

    @cached_property
    def _frequencies(self) -> Counter[str]:
        return Counter(term for each in self._terms for term in set(each))

    def surroundings(self, passage: Passage) -> list[Passage]:
        return [other for other in self.passages if other.id == passage.id]
