"""Training rows as retrieval problems: each with its passage, and what BM25 finds in its place."""

import json
import random
import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from tqdm import tqdm

from knowledge import Hit, KnowledgeBase, Passage, ingest
from pipeline.conversation import Conversation
from pipeline.loading import load_history
from pipeline.settings import SHIPPED_WEIGHTS
from pipeline.stages.history import History
from pipeline.stages.request import Request
from pipeline.stages.retriever.bm25 import InlineRetriever, StoredRetriever
from pipeline.stages.units import Offsets
from pipeline.stages.words import coverage, one_line
from pipeline.training.rows import Row

TERSE_REPLY_SHARE = 0.4
HOLDS_EVIDENCE = 0.7  # of its words


@dataclass(frozen=True)
class Question:
    row: Row
    own: list[Passage]  # the row's knowledge
    gold: tuple[Passage, Offsets] | None  # None if that doesn't answer
    hits: list[Hit]
    request: Request  # what the hits were found with

    def is_answered_by(self, passage: Passage, text: str) -> bool:
        """Whether this text of a passage holds the evidence, or on the same subject gives the same answer."""
        if self.gold is None:
            return False
        gold, span = self.gold
        if any(one_line(each) in one_line(text) for each in self.row.other_evidence):
            return True
        if self.row.answer and passage.title == gold.title:
            return bool(re.search(rf"(?<!\w){re.escape(self.row.answer)}(?!\w)", one_line(text)))
        return coverage(gold.text[slice(*span)], text) >= HOLDS_EVIDENCE

    @cached_property
    def rivals(self) -> list[Passage]:
        """The hard negatives, hardest first."""
        passages = [
            hit.passage for hit in self.hits if not self.gold or hit.passage.text != self.gold[0].text
        ]
        return [passage for passage in passages if not self.is_answered_by(passage, passage.text)]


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
    documents = dict.fromkeys(
        (row.subject, text) for row in (*training, *validation) for text in row.knowledge
    )
    numbers = {document: str(number) for number, document in enumerate(documents)}
    history = load_history(SHIPPED_WEIGHTS / "history")
    with tempfile.TemporaryDirectory() as folder:
        corpus = Path(folder) / "corpus.jsonl"
        records = ({"id": number, "title": title, "text": text} for (title, text), number in numbers.items())
        corpus.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
        ingest([corpus], Path(folder) / "kb")
        with KnowledgeBase(Path(folder) / "kb") as knowledge_base:
            pool = StoredRetriever(knowledge_base)
            passages: dict[str, list[Passage]] = {}
            for passage in knowledge_base.export():
                passages.setdefault(passage.doc_id, []).append(passage)

            def pose(rows: Sequence[Row], as_in_chat: bool) -> list[Question]:
                questions = []
                for row in tqdm(with_terse_replies([row for row in rows if row.knowledge]), "searching"):
                    own = [
                        each
                        for text in row.knowledge
                        for each in passages.get(numbers[row.subject, text], ())
                    ]
                    evidence = row.find_evidence()
                    gold = _locate(evidence, own)
                    if own and (gold or not evidence):
                        is_unlabelled = bool(row.turns) and row.standalone is None
                        request = _read(row, history) if as_in_chat or is_unlabelled else _from_labels(row)
                        # Nothing in a follow-up about untitled knowledge could find that in the pool.
                        stays_within = row.turns and not row.subject
                        hits = (InlineRetriever(row.knowledge) if stays_within else pool).retrieve(request)
                        questions.append(Question(row, own, gold, hits, request))
                return questions

            # Calibration must see the history stage's real mistakes.
            return pose(training, as_in_chat=False), pose(validation, as_in_chat=True)


def _from_labels(row: Row) -> Request:
    request = row.request()
    topic = [(row.title, 0.3)] if row.turns else []
    return replace(request, expansion=(*((word, 1.0) for word in request.context_words), *topic))


def _read(row: Row, history: History) -> Request:
    return replace(history.read(Conversation(list(row.turns)), row.message), turns=row.turns)


def _locate(evidence: str, passages: Sequence[Passage]) -> tuple[Passage, Offsets] | None:
    """Evidence that runs on into the next passage is taken as far as the first one holds it."""
    for length in (len(evidence), 40) if evidence else ():
        for passage in passages:
            if (start := passage.text.find(evidence[:length])) >= 0:
                return passage, (start, min(start + len(evidence), len(passage.text)))
    return None
