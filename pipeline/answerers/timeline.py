"""What is the latest on a subject?"""

from dataclasses import replace

from knowledge import Filters, KnowledgeBase, Passage
from pipeline.answerers.protocol import Stages, quote
from pipeline.answerers.sentences import prose_of
from pipeline.conversation import Reply, Trace
from pipeline.stages.evidence import Span, passage_subject
from pipeline.stages.request import Request
from pipeline.stages.words import coverage

QUOTED = 3
LATEST_POOL = 200


def answer(request: Request, stages: Stages) -> Reply | None:
    topic = " ".join(request.subjects)
    news = latest(stages.knowledge_base, request.filters, topic) if stages.knowledge_base else []
    text = " ".join(f"{each.passage.date}: {each.as_reply()}" for each in news)
    return replace(quote(news, Trace(topic, verdict="quoted, newest first")), text=text) if news else None


def latest(knowledge_base: KnowledgeBase, filters: Filters, topic: str) -> list[Span]:
    """A sentence from each of the newest dated documents that hold every word of the topic."""
    if topic:
        passages = [hit.passage for hit in knowledge_base.search(topic, LATEST_POOL, filters)]
        passages = [each for each in passages if coverage(topic, f"{passage_subject(each)} {each.text}") == 1]
    else:
        newest = knowledge_base.documents(filters, QUOTED)
        passages = [passage for document in newest for passage in knowledge_base.first_passages(document, 2)]
    stories: dict[tuple[str, ...], list[Passage]] = {}
    for passage in sorted(passages, key=lambda each: each.id):
        if passage.date:
            stories.setdefault((passage.date, passage.source, passage.doc_id, passage.title), []).append(
                passage
            )
    # A story with the topic in its title is about it; others may only mention it.
    about = [key for key in stories if coverage(topic, key[-1]) == 1]
    keys = sorted(about if len(about) >= QUOTED else stories, reverse=True)[:QUOTED]
    return [max(prose_of(stories[key]), key=lambda each: coverage(topic, each.text)) for key in keys]
