"""What the retrieve stage asks of a knowledge base, or of a row's own texts, to learn their wording."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Protocol

from knowledge import Filters
from pipeline.stages.request import Request


class Collection(Protocol):
    def frequencies(self, terms: Iterable[str]) -> dict[str, int]:
        """How many passages have each search term."""

    def matching_texts(self, query: str, k: int, filters: Filters) -> list[str]:
        """Up to k of the passages that best match the query, each as title, heading and text on new lines."""


def rewrite(request: Request, change: Callable[[str], str]) -> Request:
    """The request with the change made wherever it holds the user's words."""
    context = " ".join(request.context_words)
    return replace(
        request,
        message=change(request.message),
        subjects=tuple(map(change, request.subjects)),
        context_words=request.context_words if change(context) == context else (change(context),),
        expansion=tuple((change(text), weight) for text, weight in request.expansion),
    )
