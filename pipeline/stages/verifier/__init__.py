"""The verify stage: let through only what the evidence supports."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from pipeline.stages.evidence import Evidence, Span
from pipeline.stages.generator import Draft
from pipeline.stages.request import Request


@dataclass(frozen=True)
class Verdict:
    text: str = ""  # what may be shown; empty if the draft was stopped
    objection: str = ""  # names the check, never the withdrawn words


class Verifier(Protocol):
    def verify(self, request: Request, evidence: Evidence, draft: Draft) -> Verdict:
        """Whether a draft that words the best span may be shown in its place."""

    def supports(self, claim: str, spans: Sequence[Span]) -> tuple[Span, ...]:
        """The span that supports a sentence, or the two that do so together. Empty if none does."""

    def yes_or_no(self, request: Request, span: Span) -> str:
        """What the span says to a polar question: "yes", "no", or "" if that isn't clear."""
