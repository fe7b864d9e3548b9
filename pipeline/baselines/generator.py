"""The generate stage, served by one of the survey's models."""

from dataclasses import dataclass, replace
from pathlib import Path

import torch

from pipeline.baselines.checkpoint import Baseline, load_checkpoint
from pipeline.baselines.decoding import generate
from pipeline.baselines.inputs import Dialogue, collate
from pipeline.baselines.networks.catalogue import BERT_RANKER, DUAL_ENCODER
from pipeline.baselines.ranking import dual_encoder_scores, ranker_scores, stored_reply_vectors
from pipeline.runtime.decoding import DecodingOptions
from pipeline.runtime.machine import runtime_name, thread_count
from pipeline.stages.evidence import Evidence
from pipeline.stages.generator import Draft, Generator
from pipeline.stages.request import Request

SHORTLIST = 50  # BERT is too slow to read every stored reply
# Small models loop when decoded greedily.
DECODING = DecodingOptions(min_new_tokens=1, no_repeat_ngram_size=3)


def _dialogue(request: Request, evidence: Evidence | None) -> Dialogue:
    return Dialogue(request.recent_turns, request.message, evidence.text if evidence else "")


@dataclass(frozen=True)
class DecodingGenerator:
    baseline: Baseline
    options: DecodingOptions = DECODING

    def generate(self, request: Request, evidence: Evidence | None) -> Draft:
        baseline, inputs = self.baseline, self.baseline.inputs
        candidates = baseline.replies.retrieve(request.message, inputs.limits.candidates)
        source = inputs.source(replace(_dialogue(request, evidence), candidates=candidates))
        (decoded,) = generate(baseline.model, baseline.place(collate([source])), self.options)
        return Draft(inputs.text_of(decoded.tokens), decoded.ended)


@dataclass(frozen=True)
class DualEncoderGenerator:
    """Chooses among all the stored replies."""

    baseline: Baseline
    vectors: torch.Tensor

    def generate(self, request: Request, evidence: Evidence | None) -> Draft:
        scores = dual_encoder_scores(self.baseline, _dialogue(request, evidence), self.vectors)
        return Draft(self.baseline.replies.texts[int(scores.argmax())])


@dataclass(frozen=True)
class RankerGenerator:
    """Chooses among the stored replies to the most similar messages, made up with others."""

    baseline: Baseline

    def generate(self, request: Request, evidence: Evidence | None) -> Draft:
        stored = self.baseline.replies
        similar = stored.retrieve(request.message, SHORTLIST)
        shortlist = list(dict.fromkeys(similar + stored.texts[:SHORTLIST]))[:SHORTLIST]
        scores = ranker_scores(self.baseline, replace(_dialogue(request, evidence), candidates=shortlist))
        return Draft(shortlist[int(scores.argmax())])


def load_baseline(folder: Path) -> Generator:
    torch.set_num_threads(thread_count())
    baseline = load_checkpoint(folder)
    if runtime_name() == "cuda":
        baseline.model.cuda()
    if baseline.name == DUAL_ENCODER:
        return DualEncoderGenerator(baseline, stored_reply_vectors(baseline, folder))
    return RankerGenerator(baseline) if baseline.name == BERT_RANKER else DecodingGenerator(baseline)
