"""Greetings, thanks and the like."""

from pipeline.answerers.protocol import Stages
from pipeline.conversation import Reply
from pipeline.stages.fixed_replies import fixed_reply
from pipeline.stages.request import Request


def answer(request: Request, stages: Stages) -> Reply | None:
    return Reply(fixed_reply(request.intent, request.language), "social")
