"""A remark asks nothing that could be got wrong, so it is met with a fitting fact that is still unsaid."""

from dataclasses import replace

from pipeline.answerers import passages
from pipeline.answerers.protocol import Stages
from pipeline.conversation import Reply
from pipeline.stages.request import Request
from pipeline.stages.words import coverage

NAMES_THE_TITLE = 0.5  # of its words


def answer(request: Request, stages: Stages) -> Reply:
    evidence = passages.find_evidence(replace(request, wants_new=True), stages)
    # Whoever gave the knowledge chose it. A stored fact must be about something that the remark names.
    is_given = stages.knowledge_base is None
    if evidence.spans and (
        is_given or coverage(evidence.best.passage.title, request.message) >= NAMES_THE_TITLE
    ):
        return passages.say(request, evidence, stages)
    return passages.reply_from(request, evidence, stages)
