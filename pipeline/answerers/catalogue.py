"""What do you have?"""

import textwrap

from knowledge import Filters, KnowledgeBase
from pipeline.answerers.protocol import Stages
from pipeline.conversation import Reply
from pipeline.stages.fixed_replies import LANGUAGES, fixed_reply
from pipeline.stages.request import Request

LISTED = 6


def answer(request: Request, stages: Stages) -> Reply | None:
    if stages.knowledge_base is None:
        return None
    return Reply(describe_contents(stages.knowledge_base, request.filters, request.language), "social")


def describe_contents(knowledge_base: KnowledgeBase, filters: Filters, language: str) -> str:
    documents = knowledge_base.documents(filters, LISTED + 1)
    names = "; ".join(
        dict.fromkeys(
            textwrap.shorten(each.title or each.doc_id, 120, placeholder="…") for each in documents[:LISTED]
        )
    )
    is_filtered = filters.sources or filters.since or filters.until
    count = len(knowledge_base.documents(filters)) if is_filtered else knowledge_base.document_count
    if language != "en" and language in LANGUAGES:
        return f"{fixed_reply('catalogue', language)} ({count}): {names}{'; …' * (count > LISTED)}"
    if not count:
        return "No document passes the filters."
    return f"I have {count:,} document{'s' * (count != 1)}{', among them' * (count > LISTED)}: {names}."
