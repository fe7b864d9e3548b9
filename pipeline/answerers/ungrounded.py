"""The generator alone, to show what knowledge is worth."""

from pipeline.answerers.protocol import Stages
from pipeline.conversation import Reply
from pipeline.stages.request import Request


def answer(request: Request, stages: Stages) -> Reply | None:
    with stages.timed("generate"):
        return Reply(stages.generator.generate(request, None).text, "generated")
