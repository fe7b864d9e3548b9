"""The answer that "tell me more" and "where is that from?" are about."""

from knowledge import Passage
from pipeline.answerers.protocol import Stages
from pipeline.conversation import Citation, Turn
from pipeline.stages.history.incremental import is_social, without_fixed_reply
from pipeline.stages.request import Request
from pipeline.stages.words import one_line


def last_answer(request: Request) -> Turn | None:
    """The turn that the history stage points to, else the newest that has an answer."""
    turns = (turn for turn in (request.previous, *reversed(request.turns)) if turn and not is_social(turn))
    return next((turn for turn in turns if without_fixed_reply(turn).reply), None)


def find_again(said: str, subject: str, request: Request, stages: Stages) -> list[Passage]:
    """Searched afresh, since a source may have been changed or removed after it was cited."""
    again = Request(said, expansion=((subject, 0.5),), filters=request.filters)
    return [hit.passage for hit in stages.retriever.retrieve(again)] if stages.retriever else []


def passages_cited(citation: Citation, request: Request, stages: Stages) -> list[Passage]:
    """Those that still hold the quote."""
    said = one_line(citation.quote)
    found = find_again(said, f"{citation.title} {citation.heading}", request, stages)
    return [passage for passage in found if said in one_line(passage.text)]
