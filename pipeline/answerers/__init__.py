"""A file for each kind of question, and the table that leads to them.

A request goes to each answerer of its intent in turn. If none replies, the passages are searched.
"""

from collections.abc import Mapping, Sequence

from pipeline.answerers import (
    catalogue,
    comparison,
    more,
    polar,
    small_talk,
    source,
    summary,
    tables,
    timeline,
)
from pipeline.answerers.protocol import Answerer
from pipeline.stages.request import SMALL_TALK, Intent

ANSWERERS: Mapping[Intent, Sequence[Answerer]] = {
    **{intent: [tables.answer] for intent in ("question", "topic", "remark")},
    "polar": [tables.answer, polar.answer],
    "comparison": [tables.answer, comparison.answer],
    "more": [more.answer],
    "source": [source.answer],
    "catalogue": [catalogue.answer],
    "summary": [summary.answer],
    "timeline": [timeline.answer],
    **{intent: [small_talk.answer] for intent in SMALL_TALK},
}
