"""The default verifier: one tuned entailment model checks claims and answers yes/no questions."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tokenizers import Encoding

from pipeline.runtime.encoders import Encoder, load_encoder
from pipeline.runtime.formats import VERIFIER
from pipeline.stages.evidence import Evidence, Span
from pipeline.stages.generator import Draft
from pipeline.stages.request import Request
from pipeline.stages.verifier import Verdict
from pipeline.stages.verifier.completeness import breaks_off, keeps_the_answer
from pipeline.stages.verifier.exact import object_to_details, words_of
from pipeline.stages.verifier.excerpts import likely_sources
from pipeline.stages.verifier.inputs import ANSWER_LABELS, as_hypothesis, encode, fits, premise

_VERDICT_WORD = re.compile(r"(Yes|No)[,.] ")


def judge(model: Encoder, encoding: Encoding) -> dict[str, float]:
    """The probability of each label."""
    (logits,) = model([encoding])
    odds = np.exp(logits - logits.max())
    return dict(zip(model.labels, (odds / odds.sum()).tolist(), strict=True))


@dataclass(frozen=True)
class EntailmentVerifier:
    """The thresholds are probabilities, fitted with the weights."""

    model: Encoder
    least_support: float
    least_draft_support: float  # stricter, since a withdrawn draft only gives way to its quote
    least_verdict: float

    def verify(self, request: Request, evidence: Evidence, draft: Draft) -> Verdict:
        opening = _VERDICT_WORD.match(draft.text)
        opening = None if opening and evidence.text.startswith(opening[0]) else opening
        # A "Yes" or "No" is not the generator's to give, and the fact stands without it.
        claim = _capitalise(draft.text[opening.end() :], evidence.text) if opening else draft.text
        if not draft.complete or breaks_off(claim, evidence.text):
            return Verdict(objection="it was unfinished")
        if not keeps_the_answer(claim, evidence):
            return Verdict(objection="it left out the answer")
        source = premise(evidence.subject, evidence.text)
        objection = "" if claim == evidence.text else self._object_to(claim, source, self.least_draft_support)
        return Verdict(objection=objection) if objection else Verdict(claim)

    def supports(self, claim: str, spans: Sequence[Span]) -> tuple[Span, ...]:
        for sources, text in likely_sources(claim, spans):
            if not self._object_to(claim, text, self.least_support):
                return sources
        return ()

    def yes_or_no(self, request: Request, span: Span) -> str:
        odds = self._judge(premise(span.subject, span.text), as_hypothesis(request.query))
        return next((word for word, label in ANSWER_LABELS.items() if odds[label] >= self.least_verdict), "")

    def _object_to(self, claim: str, source: str, least: float) -> str:
        """Why the source doesn't support the claim. Empty if it does."""
        if not words_of(claim) or not fits(self.model.tokenizer, claim):
            return "it was empty, or too long to check"
        if objection := object_to_details(claim, source):
            return objection
        return "" if self._judge(source, claim)["entailment"] >= least else "the source doesn't entail it"

    def _judge(self, source: str, hypothesis: str) -> dict[str, float]:
        return judge(self.model, encode(self.model.tokenizer, source, hypothesis))


def load_verifier(folder: Path) -> EntailmentVerifier:
    thresholds = VERIFIER.read(folder)["thresholds"]
    return EntailmentVerifier(load_encoder(str(folder), "classification"), **thresholds)


def _capitalise(claim: str, source: str) -> str:
    """Start a sentence, unless its first word is spelt as the source has it, like iPhone or max_size."""
    first = claim.partition(" ")[0]
    is_identifier = first in source and not (first.replace("-", "").isalpha() and first.islower())
    return claim if is_identifier else claim[:1].upper() + claim[1:]
