"""The retrieve stage: from a request to the passages that may answer it."""

from typing import Protocol

from knowledge import Hit
from pipeline.stages.request import Request


class Retriever(Protocol):
    def retrieve(self, request: Request) -> list[Hit]:
        """The best passages within the request's filters, best first."""
