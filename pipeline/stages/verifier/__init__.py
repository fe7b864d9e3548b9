"""The verify stage: let through only what the evidence supports."""

from dataclasses import dataclass
from typing import Protocol

from pipeline.stages.evidence import Evidence
from pipeline.stages.generator import Draft
from pipeline.stages.request import Request


@dataclass(frozen=True)
class Verdict:
    text: str = ""  # what may be shown; empty if the draft was stopped
    objection: str = ""  # names the check, never the withdrawn words


class Verifier(Protocol):
    def verify(self, request: Request, evidence: Evidence, draft: Draft) -> Verdict: ...
