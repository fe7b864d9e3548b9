"""Training rows as retrieval problems: each with its passage, and what BM25 finds in its place."""

import json
import random
import re
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from knowledge import Hit, KnowledgeBase, Passage, ingest
from knowledge.sentences import Span
from pipeline.conversation import Conversation
from pipeline.loading import load_history
from pipeline.settings import SHIPPED_WEIGHTS
from pipeline.stages.request import RECENT_TURNS, Request
from pipeline.stages.retriever.bm25 import PASSAGES, search_terms
from pipeline.stages.words import one_line
from pipeline.training.rows import Row

TERSE_REPLY_SHARE = 0.4
# Both models were pretrained on plain factual questions, so a share of those is enough to keep that skill.
PLAIN_QUESTION_SHARE = 0.2
FEW_QUESTIONS = 160


@dataclass(frozen=True)
class Question:
    row: Row
    gold: tuple[Passage, Span] | None  # None if the row's knowledge doesn't answer
    hits: list[Hit]
    request: Request  # what the hits were found with

    def is_answered_by(self, passage: Passage, text: str) -> bool:
        """Whether this text of a passage holds the evidence, or on the same subject gives the same answer."""
        if self.gold is None:
            return False
        gold, span = self.gold
        evidence, text = one_line(gold.text[slice(*span)]), one_line(text)
        if any(one_line(each) in text for each in (evidence, *self.row.other_evidence)):
            return True
        if self.row.answer:
            return passage.title == gold.title and bool(
                re.search(rf"(?<!\w){re.escape(self.row.answer)}(?!\w)", text)
            )
        return text in evidence

    @property
    def rivals(self) -> list[Passage]:
        """The hard negatives, hardest first."""
        passages = [hit.passage for hit in self.hits if not self.gold or hit.passage != self.gold[0]]
        return [passage for passage in passages if not self.is_answered_by(passage, passage.text)]


def balanced(questions: Sequence[Question]) -> list[Question]:
    """Shuffled, and with only a share of the rows that have labelled evidence but no standalone rewrite."""
    chance = random.Random(0)
    kept = [
        each
        for each in questions
        if each.row.standalone is not None
        or each.row.evidence is None
        or chance.random() < PLAIN_QUESTION_SHARE
    ]
    kept = kept if len(kept) > FEW_QUESTIONS else list(questions)
    return chance.sample(kept, len(kept))


def with_terse_replies(rows: Sequence[Row]) -> list[Row]:
    """Transcripts from elsewhere often give the bare answer as a reply, so some earlier turns do here too."""
    chance = random.Random(0)
    answers = {row.reply: row.answer for row in rows if row.answer and row.reply}
    return [
        replace(
            row, turns=tuple(replace(turn, reply=answers.get(turn.reply, turn.reply)) for turn in row.turns)
        )
        if chance.random() < TERSE_REPLY_SHARE
        else row
        for row in rows
    ]


def pose_questions(
    training: Sequence[Row], validation: Sequence[Row]
) -> tuple[list[Question], list[Question]]:
    """Pool all the rows' knowledge in one knowledge base, and search it for each row."""
    numbers = {
        document: str(number)
        for number, document in enumerate(
            {(row.subject, text): 0 for row in (*training, *validation) for text in row.knowledge}
        )
    }
    with tempfile.TemporaryDirectory() as folder:
        corpus = Path(folder) / "corpus.jsonl"
        records = ({"id": number, "title": title, "text": text} for (title, text), number in numbers.items())
        corpus.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
        ingest([corpus], Path(folder) / "kb")
        with KnowledgeBase(Path(folder) / "kb") as knowledge_base:
            passages: dict[str, list[Passage]] = {}
            for passage in knowledge_base.export():
                passages.setdefault(passage.doc_id, []).append(passage)

            def pose(rows: Sequence[Row], read: Callable[[Row], Request]) -> list[Question]:
                questions = []
                for row in with_terse_replies([row for row in rows if row.knowledge]):
                    own = [
                        each
                        for text in row.knowledge
                        for each in passages.get(numbers[row.subject, text], ())
                    ]
                    evidence = row.find_evidence()
                    gold = _locate(evidence, own)
                    if gold or not evidence:
                        request = read(row)
                        hits = knowledge_base.search(search_terms(request), PASSAGES + 1)
                        questions.append(Question(row, gold, hits, request))
                return questions

            return pose(training, _read_from_labels), pose(validation, _reader_as_in_chat())


def _read_from_labels(row: Row) -> Request:
    request = row.request()
    topic = [(row.title, 0.3)] if row.turns else []
    return replace(request, expansion=(*((word, 1.0) for word in request.context_words), *topic))


def _reader_as_in_chat() -> Callable[[Row], Request]:
    """Calibration must see the history stage's real mistakes."""
    history = load_history(SHIPPED_WEIGHTS / "history")
    return lambda row: replace(
        history.read(Conversation(list(row.turns)), row.message), turns=row.turns[-RECENT_TURNS:]
    )


def _locate(evidence: str, passages: Sequence[Passage]) -> tuple[Passage, Span] | None:
    for passage in passages if evidence else ():
        if (start := passage.text.find(evidence)) >= 0:
            return passage, (start, start + len(evidence))
    return None
