"""Training rows as retrieval problems: each with its passage, and what BM25 finds in its place."""

import json
import random
import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from knowledge import Hit, KnowledgeBase, Passage, ingest
from knowledge.sentences import Span
from pipeline.stages.retriever import PASSAGES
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

    def is_answered_by(self, passage: Passage, text: str) -> bool:
        """Whether this text of a passage holds the evidence, or on the same subject gives the same answer."""
        if self.gold is None:
            return False
        gold, span = self.gold
        evidence = " ".join(gold.text[slice(*span)].split())
        text = " ".join(text.split())
        if self.row.answer:
            return passage.title == gold.title and bool(
                re.search(rf"(?<!\w){re.escape(self.row.answer)}(?!\w)", text)
            )
        return text in evidence or evidence in text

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

            def pose(rows: Sequence[Row]) -> list[Question]:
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
                        query = [(row.reading().standalone, 1.0), (row.title if row.turns else "", 0.3)]
                        questions.append(Question(row, gold, knowledge_base.search(query, PASSAGES + 1)))
                return questions

            return pose(training), pose(validation)


def _locate(evidence: str, passages: Sequence[Passage]) -> tuple[Passage, Span] | None:
    for passage in passages if evidence else ():
        if (start := passage.text.find(evidence)) >= 0:
            return passage, (start, start + len(evidence))
    return None
