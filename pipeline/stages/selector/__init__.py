"""The select stage: from passages to the spans that answer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from knowledge import Hit
from pipeline.stages.evidence import Evidence
from pipeline.stages.language import is_english
from pipeline.stages.request import Request
from pipeline.stages.retriever.across_languages import ForeignHit


class Selector(Protocol):
    def select(self, request: Request, hits: Sequence[Hit]) -> Evidence:
        """Spans of the hits, of which there is at least one. The caller decides if any will do."""


@dataclass(frozen=True)
class ByLanguage:
    english: Selector
    load_multilingual: Callable[[], Selector]  # a large download, which many users never need

    def select(self, request: Request, hits: Sequence[Hit]) -> Evidence:
        is_foreign = isinstance(hits[0], ForeignHit) or not is_english(hits[0].passage.text)
        in_english = request.language == "en" and not is_foreign
        return (self.english if in_english else self.load_multilingual()).select(request, hits)
