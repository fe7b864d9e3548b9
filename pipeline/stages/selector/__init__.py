"""The select stage: from passages to the spans that answer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from knowledge import Hit
from pipeline.stages.evidence import Evidence
from pipeline.stages.language import is_english
from pipeline.stages.request import Request


class Selector(Protocol):
    def select(self, request: Request, hits: Sequence[Hit]) -> Evidence:
        """Spans of the hits, of which there is at least one. The caller decides if any will do."""


@dataclass(frozen=True)
class ByLanguage:
    english: Selector
    load_multilingual: Callable[[], Selector]  # a large download, which many users never need

    def select(self, request: Request, hits: Sequence[Hit]) -> Evidence:
        in_english = request.language == "en" and is_english(hits[0].passage.text)
        return (self.english if in_english else self.load_multilingual()).select(request, hits)
