"""Requests that are met by quoting or listing: more, what there is, a summary, the latest."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from knowledge import Filters, KnowledgeBase, Passage
from knowledge.sentences import sentence_spans
from pipeline.conversation import Turn
from pipeline.stages.evidence import Evidence, passage_subject, shorten
from pipeline.stages.history.incremental import looking_back
from pipeline.stages.retriever.bm25 import Retriever
from pipeline.stages.words import HAN, count_words, coverage, one_line

TURNS_REMEMBERED = 100
LISTED = 6
QUOTED = 3
LATEST_POOL = 200
LEAST_SENTENCE_WORDS = 6  # shorter ones are mostly bylines and captions
SAID = 0.8  # of a sentence's words, where no citation shows what was quoted

_SHEET_ROW = re.compile(r"\brow \d")
_ROW_FACT = re.compile(r"[^\n:;]{1,80}: [^\n]*; [^\n:;]{1,80}: [^\n]*")  # "Team: Blues; Cups: 1."
_POLITE = r"(?:(?:please|can you|could you|give me|tell me|write|so|and),? )*"
_SUMMARY = re.compile(
    rf"{_POLITE}(?:summari[sz]e|sum up|(?:an? )?(?:short |brief )?(?:summary|overview) of) (?P<a>.+)"
    r"|请?(?:总结|概括)(?:一下)? ?(?P<d>.+)"
    r"|what(?:['’]?s| is) (?:in (?P<b>\S+\.\w{2,5})|(?P<c>\S+\.\w{2,5}) about)",
    re.IGNORECASE,
)
_LATEST = re.compile(
    rf"{_POLITE}(?:what(?:['’]?s| is| are) |any |show me )?(?:the )?"
    r"(?:(?:latest|recent|newest)(?: news| updates?| headlines| stories)?|new|news|updates?)"
    r"(?: (?:on|about|with|from|regarding) (?P<a>.+)|(?<=news) in (?P<b>.+))?"
    r"|(?:关于)?(?P<c>.*?)(?:有什么)?的?最新(?:消息|新闻|进展)(?:是什么)?",
    re.IGNORECASE,
)
_WANTS_SOMETHING_NEW = re.compile(
    r"\b((tell me|know|say|hear|learn)( a bit| a little)? more|(what|anything) else)\b", re.IGNORECASE
)


def _argument(pattern: re.Pattern[str], message: str) -> str | None:
    match = pattern.fullmatch(message.strip().rstrip("?.!？。 ").removesuffix(" please"))
    return next(filter(None, match.groups()), "").strip("\"'`“”, ") if match else None


def summary_request(message: str) -> str | None:
    """The name of the document to summarise, if that is what the message asks."""
    return _argument(_SUMMARY, message)


def latest_request(message: str) -> str | None:
    """The topic whose news the message asks for: empty for any, None if it asks something else."""
    return _argument(_LATEST, message)


def wants_something_new(message: str) -> bool:
    return bool(_WANTS_SOMETHING_NEW.search(message))


@dataclass(frozen=True)
class Heard:
    """Tells whether recent replies have said a sentence."""

    turns: Sequence[Turn]

    def __call__(self, sentence: str) -> bool:
        sentence = one_line(sentence)
        for turn in self.turns[-TURNS_REMEMBERED:]:
            quotes = [one_line(citation.quote) for citation in turn.citations]
            if any(quote.endswith(sentence) or sentence.startswith(quote) for quote in quotes):
                return True
            if coverage(sentence, turn.reply) >= SAID or (not quotes and _is_retelling(turn.reply, sentence)):
                return True
        return False


def _is_retelling(reply: str, sentence: str) -> bool:
    return count_words(reply) >= 4 and coverage(reply, sentence) == 1


def _sentences(passages: Sequence[Passage]) -> list[Evidence]:
    return [
        Evidence(passage, shorten(passage.text, span, span))
        for passage in passages
        for span in sentence_spans(passage.text)
    ]


def _is_table_row(passage: Passage) -> bool:
    return bool(_SHEET_ROW.search(passage.location) or _ROW_FACT.fullmatch(passage.text))


def last_answered(turns: Sequence[Turn]) -> Turn | None:
    return next((turn for turn in looking_back(turns) if turn.reply), None)


def next_unheard(last: Turn, turns: Sequence[Turn], retriever: Retriever) -> Evidence | None:
    """The sentence after the one last used, within its section; then those before it."""
    cited = last.citations[:1]
    said = one_line(cited[0].quote) if cited else last.reply
    subject = f"{cited[0].title} {cited[0].heading}" if cited else last.message
    passages = [hit.passage for hit in retriever.retrieve([(said, 1.0), (subject, 0.5)])]
    # The source is found afresh, since it may have been changed or removed.
    passages = [passage for passage in passages if not cited or said in one_line(passage.text)]
    anchor = max(_sentences(passages), key=lambda each: coverage(said, each.text), default=None)
    if anchor is None:
        return None
    section = [
        passage
        for passage in retriever.surroundings(anchor.passage)
        # A neighbouring table row is another subject.
        if passage.heading == anchor.passage.heading
        and (passage == anchor.passage or not _is_table_row(passage))
    ]
    sentences, is_heard = _sentences(section), Heard(turns)
    position = sentences.index(anchor) if anchor in sentences else 0
    unheard = (each for each in sentences[position + 1 :] + sentences[:position] if not is_heard(each.text))
    return next((each for each in unheard if count_words(each.text) >= 3), None)


def describe_contents(knowledge_base: KnowledgeBase, filters: Filters, message: str) -> str:
    documents = knowledge_base.documents(filters, LISTED + 1)
    names = "; ".join(
        dict.fromkeys(
            textwrap.shorten(each.title or each.doc_id, 120, placeholder="…") for each in documents[:LISTED]
        )
    )
    is_filtered = filters.sources or filters.since or filters.until
    count = len(knowledge_base.documents(filters)) if is_filtered else knowledge_base.document_count
    if HAN.search(message):
        return f"共有 {count} 份文档：{names}{'等' if count > LISTED else ''}。"
    if not count:
        return "No document passes the filters."
    return f"I have {count:,} document{'s' * (count != 1)}{', among them' * (count > LISTED)}: {names}."


def _prose(passages: Sequence[Passage]) -> list[Evidence]:
    sentences = _sentences(passages)
    whole = [
        each
        for each in sentences
        if each.text[-1] in '.!?。"”' and count_words(each.text) >= LEAST_SENTENCE_WORDS
    ]
    return whole or sentences


def summarise(knowledge_base: KnowledgeBase, filters: Filters, name: str) -> list[Evidence]:
    """A document's opening sentence, and those of passages spread through it. Empty if none has the name."""
    documents = knowledge_base.find_documents(name, filters) or knowledge_base.find_documents(
        re.sub(r"^(the|my|our) ", "", name), filters
    )
    if not documents and name.casefold().split()[-1] in ("it", "this", "document", "file", "everything"):
        documents = knowledge_base.documents(filters, 2)
        documents = documents if len(documents) == 1 else []
    if len(documents) > 1:
        return [
            each
            for document in documents[:QUOTED]
            for each in _prose(knowledge_base.first_passages(document, 2))[:1]
        ]
    passages = [passage for document in documents for passage in knowledge_base.first_passages(document, 60)]
    if len(passages) < QUOTED:
        return _prose(passages)[:QUOTED]
    share = len(passages) // QUOTED
    return [
        each for part in range(QUOTED) for each in _prose(passages[part * share : (part + 1) * share])[:1]
    ]


def latest(knowledge_base: KnowledgeBase, filters: Filters, topic: str) -> list[Evidence]:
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
    return [max(_prose(stories[key]), key=lambda each: coverage(topic, each.text)) for key in keys]
