"""The generate stage: say the evidence as a reply to the message."""

from dataclasses import dataclass
from typing import Protocol

from pipeline.stages.evidence import Evidence
from pipeline.stages.request import Request


@dataclass(frozen=True)
class Draft:
    """A reply that nobody may see before the verifier has."""

    text: str
    complete: bool = True  # False if a length limit cut it short


class Generator(Protocol):
    def generate(self, request: Request, evidence: Evidence | None) -> Draft: ...
