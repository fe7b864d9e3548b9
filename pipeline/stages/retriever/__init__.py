"""The retrieve stage: from a request to the passages that may answer it."""

from typing import Protocol, runtime_checkable

from knowledge import Hit
from pipeline.stages.request import Request


class Retriever(Protocol):
    def retrieve(self, request: Request) -> list[Hit]:
        """The best passages within the request's filters, best first."""


@runtime_checkable
class Forgiving(Retriever, Protocol):
    """What a retriever may also do, where the message's words are not the documents'."""

    def reword(self, request: Request) -> Request:
        """The request without typos, and with abbreviations as the documents write them."""

    def retrieve_foreign(self, request: Request) -> list[Hit]:
        """The likeliest passages in other languages than the message's, for when nothing else answers."""
