"""Are you sure? What page is that on?"""

from pathlib import PurePath

from knowledge.paths import is_url
from pipeline.answerers.last_answer import find_again, last_answer, passages_cited
from pipeline.answerers.protocol import Stages
from pipeline.answerers.sentences import sentences_of
from pipeline.conversation import Citation, Reply, Trace
from pipeline.stages.fixed_replies import fixed_reply
from pipeline.stages.request import Request
from pipeline.stages.words import coverage, one_line

NAMED = 3  # places; a sum may cite many rows
SAID = 0.8  # of a reply's words, before a sentence counts as its source


def answer(request: Request, stages: Stages) -> Reply | None:
    if request.previous and not request.previous.reply:  # it is a refusal that is doubted
        return Reply(fixed_reply("not_found", request.language), "abstained")
    if (last := last_answer(request)) is None:
        return Reply(fixed_reply("no_topic", request.language), "social")
    cited = last.citations[:NAMED] or _look_up(last.reply, request, stages)
    standing = tuple(each for each in cited if passages_cited(each, request, stages))
    if not standing:
        return Reply(fixed_reply("not_found", request.language), "abstained")
    places = "; ".join(f"{_place(each)}: “{one_line(each.quote)}”" for each in standing)
    text = f"{fixed_reply('source', request.language)} {places}"
    return Reply(text, "quoted", standing, trace=Trace(verdict="quoted: the source of the last answer"))


def _look_up(reply: str, request: Request, stages: Stages) -> tuple[Citation, ...]:
    """For a transcript without citations: the sentence that holds the reply's words."""
    sentences = sentences_of(find_again(reply, "", request, stages))
    best = max(sentences, key=lambda each: coverage(reply, each.text), default=None)
    return (best.cite(),) if best and coverage(reply, f"{best.subject} {best.text}") >= SAID else ()


def _place(citation: Citation) -> str:
    file = citation.source if is_url(citation.source) else PurePath(citation.source).name
    place = one_line(f"{file or citation.title} {citation.location}")
    return f"{place} ({citation.heading})" if citation.heading and citation.heading not in place else place
