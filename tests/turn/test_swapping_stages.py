"""Every stage, and the table of answerers, is a field that a program may replace."""

from dataclasses import replace

import pytest

from knowledge import Filters, Hit, Passage
from pipeline.chatbot import Chatbot
from pipeline.conversation import Conversation, Reply
from pipeline.stages.evidence import Evidence, Span
from pipeline.stages.generator import Draft
from pipeline.stages.request import Request
from pipeline.stages.verifier import Verdict


class Signs:
    """As any stage, it adds its name to what passes through."""

    def __init__(self, name="-"):
        self.name = name

    def read(self, conversation, message):
        return Request(f"{message} {self.name}")

    def retrieve(self, request):
        self.filters = request.filters
        return [Hit(Passage(1, "", "", "", "", None, None, "", f"{request.message} {self.name}"), 1.0)]

    def select(self, request, hits):
        return Evidence((Span(hits[0].passage, (0, len(hits[0].passage.text)), self.name),))

    def generate(self, request, evidence):
        return Draft(f"{evidence.text} {evidence.answer} {self.name}")

    def verify(self, request, evidence, draft):
        return Verdict(f"{draft.text} {self.name}")


STAGES = ["history", "retriever", "selector", "generator", "verifier"]
PLAIN = Chatbot(**dict.fromkeys(STAGES, Signs()), answerers={})


@pytest.mark.parametrize("stage", STAGES)
def test_a_swapped_stage_takes_its_place_in_the_turn(stage):
    reply = replace(PLAIN, **{stage: Signs("mine")}).reply(Conversation(), "Go")
    assert reply.text.split() == ["Go", *("mine" if each == stage else "-" for each in STAGES)]


def test_an_answerer_replies_or_passes_the_request_on():
    def dice(request, stages):
        return Reply("Six.", "computed", memory={"threw": 6}) if "dice" in request.message else None

    chatbot, conversation = replace(PLAIN, answerers={"question": [dice]}), Conversation()
    modes = [chatbot.reply(conversation, message).mode for message in ("Throw the dice", "Go")]
    assert modes == [turn.mode for turn in conversation.turns] == ["computed", "generated"]
    assert conversation.turns[0].memory == {"threw": 6}


def test_filters_hold_for_one_call():
    chatbot = replace(PLAIN, retriever=Signs())
    chatbot.reply(Conversation(), "Go", filters=Filters(since="2020"))
    assert chatbot.retriever.filters.since == "2020"
    chatbot.reply(Conversation(), "Go")
    assert chatbot.retriever.filters == Filters()
