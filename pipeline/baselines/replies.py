"""The training replies that a checkpoint keeps, and BM25 over the messages that they answered."""

from collections.abc import Iterable
from functools import cached_property

import tantivy

from knowledge.search.analysis import terms

Exchange = tuple[str, str]  # a message and its reply


class StoredReplies:
    def __init__(self, exchanges: Iterable[Exchange] = ()) -> None:
        self.exchanges = list(dict.fromkeys(exchanges))
        self.texts = list(dict.fromkeys(reply for _, reply in self.exchanges))

    def retrieve(self, message: str, count: int, own_reply: str | None = None) -> list[str]:
        """Up to `count` replies to the most similar messages. A training row must not find `own_reply`."""
        if not count:
            return []
        schema, searcher = self._index
        words = [tantivy.Query.term_query(schema, "message", term, "freq") for term in _terms(message)]
        query = tantivy.Query.boolean_query([(tantivy.Occur.Should, word) for word in words])
        hits = searcher.search(query, count + 1, count=False).hits
        numbers = searcher.fast_field_values("number", [address for _, address in hits])
        found = [self.exchanges[int(number)] for number in numbers if number is not None]
        return [reply for asked, reply in found if (asked, reply) != (message, own_reply)][:count]

    @cached_property
    def _index(self) -> tuple[tantivy.Schema, tantivy.Searcher]:
        """In memory. Every training row queries all the others, which is too much for rank-bm25."""
        builder = tantivy.SchemaBuilder()
        builder.add_text_field("message", tokenizer_name="whitespace", index_option="freq")
        builder.add_unsigned_field("number", fast=True)
        schema = builder.build()
        index = tantivy.Index(schema)
        writer = index.writer(num_threads=1)  # one thread keeps the order, which settles ties
        for number, (message, _) in enumerate(self.exchanges):
            document = tantivy.Document(message=" ".join(_terms(message)))
            document.add_unsigned("number", number)
            writer.add_document(document)
        writer.commit()
        writer.wait_merging_threads()
        index.reload()
        return schema, index.searcher()


def _terms(message: str) -> list[str]:
    """A message such as "How are you?" is all stop words, and then they count."""
    return terms(message) or message.lower().split()
