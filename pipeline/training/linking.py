"""Find knowledge for rows that have none, as Interview links dialogues to news (Majumder et al. 2020).

BM25 makes a shortlist, and the generator picks the sentence under which the true reply is likeliest.
"""

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from knowledge import Filters, KnowledgeBase
from knowledge.errors import UserError
from pipeline.runtime.language_models import LanguageModel, load_language_model
from pipeline.stages.generator.gpt2 import reply_surprise
from pipeline.training.rows import Row

SHORTLIST = 5
CONTEXT_WEIGHT = 0.3  # in search, of the turn before
# A link must save this share of the reply's surprise, or small talk would be tied to any passage.
LEAST_GAIN = 0.2


def shortlist(row: Row, knowledge_base: KnowledgeBase) -> list[Row]:
    """The row with each passage that may lie behind it, in BM25's order. None is newer than the row."""
    context = " ".join(f"{turn.message} {turn.reply}" for turn in row.turns[-1:])
    query = [(f"{row.message} {row.reply}", 1.0), (context, CONTEXT_WEIGHT)]
    passages = [
        hit.passage for hit in knowledge_base.search(query, SHORTLIST, Filters(until=row.date or None))
    ]
    return [replace(row, knowledge=(each.text,), title=each.title, heading=each.heading) for each in passages]


def link(row: Row, knowledge_base: KnowledgeBase, model: LanguageModel) -> Row:
    """The row with its likeliest passage, or unchanged if no passage helps to predict the reply."""

    def surprise(candidate: Row) -> float:
        sentence = candidate.find_evidence()
        evidence = candidate.as_evidence(sentence) if sentence else None
        return reply_surprise(model, row.request(), evidence, row.reply)[0]

    candidates = [each for each in shortlist(row, knowledge_base) if each.find_evidence()]
    surprises = [surprise(candidate) for candidate in candidates]
    if not candidates or min(surprises) > (1 - LEAST_GAIN) * surprise(row):
        return row
    return candidates[surprises.index(min(surprises))]


def link_rows(splits: Sequence[list[Row]], directory: Path, generator: str) -> list[list[Row]]:
    def lacks_knowledge(row: Row) -> bool:
        return bool(row.reply) and not row.knowledge and row.evidence is None and row.intent == "question"

    with KnowledgeBase(directory) as knowledge_base:
        if not len(knowledge_base):
            raise UserError(f"{directory} holds no passages to link to; fill it with `groundchat ingest`")
        model = load_language_model(generator)
        wanted = dict.fromkeys(row for rows in splits for row in rows if lacks_knowledge(row))
        linked = {
            row: link(row, knowledge_base, model) for row in tqdm(wanted, desc="linking", mininterval=1)
        }
    found = sum(bool(row.knowledge) for row in linked.values())
    print(f"Linked {found:,} of the {len(linked):,} rows that had no knowledge.", file=sys.stderr)
    return [[linked.get(row, row) for row in rows] for rows in splits]
