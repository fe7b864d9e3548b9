"""A file for each kind of question, and the table that leads to them.

A request goes to each answerer of its intent in turn. If none replies, the passages are searched.
"""

from collections.abc import Mapping, Sequence

from pipeline.answerers import (
    catalogue,
    comparison,
    more,
    polar,
    remark,
    small_talk,
    source,
    synthesis,
    tables,
)
from pipeline.answerers.documents import changes, facts, mentions, summary
from pipeline.answerers.protocol import Answerer
from pipeline.answerers.time import dated, timeline
from pipeline.stages.request import SMALL_TALK, Intent

ANSWERERS: Mapping[Intent, Sequence[Answerer]] = {
    "question": [tables.answer, synthesis.before(dated.answer)],
    "topic": [tables.answer, synthesis.before()],
    "remark": [tables.answer, remark.answer],
    "polar": [tables.answer, synthesis.before(polar.answer)],
    "comparison": [tables.answer, synthesis.before(comparison.answer)],
    "more": [more.answer],
    "source": [source.answer],
    "catalogue": [tables.answer, catalogue.answer],
    "summary": [synthesis.before(summary.answer)],
    "author": [facts.author],
    "document_date": [facts.date],
    "document_length": [facts.length],
    "contents": [facts.contents],
    "mentions": [mentions.answer],
    "changes": [changes.answer],
    "timeline": [timeline.answer],
    **{intent: [small_talk.answer] for intent in SMALL_TALK},
}
