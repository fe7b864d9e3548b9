"""Answers questions about tables by running programs over them, after Pasupat and Liang (2015).

choosing    which table is meant, and a sample of its rows
mentions    where the message names its columns and cells, numbers and dates
candidates  the programs that those allow (their filters are in conditions)
ranking     the likeliest of them, by the network
sql         its result
wording     the reply
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from knowledge import Hit, KnowledgeBase, Passage
from pipeline.answerers import passages
from pipeline.answerers.protocol import Stages
from pipeline.answerers.tables.choosing import Focus, TableParse, TableReader, passage_stems
from pipeline.answerers.tables.programs import Context
from pipeline.answerers.tables.ranking import load_ranker
from pipeline.answerers.tables.sql import TooBroad
from pipeline.answerers.tables.tokens import content_stems
from pipeline.answerers.tables.wording import Wording
from pipeline.conversation import Citation, Reply, Trace, Turn
from pipeline.stages.evidence import Span
from pipeline.stages.request import Request
from pipeline.stages.retriever import Retriever

MAX_CITATIONS = 5
_TABLES_LISTED = 200  # any others are found by search
_TURNS_READ_AGAIN = 3
_SPARE_WORDS = 2  # that name no column or cell, such as "highest"
_CAPTIONS = 2  # passages that a spreadsheet may have beside its rows


def answer(request: Request, stages: Stages) -> Reply | None:
    store = stages.knowledge_base
    if store is None or not (tables := store.tables(request.filters, _TABLES_LISTED)):
        return None
    reader = TableReader(store, tables, request.filters, request.today)
    with stages.timed("select"):
        parses, prose = reader.read(request.message, _focus(request.turns, store, reader))
    if not parses or (parses[0].parse.elsewhere > 0.5 and not _sums_up_a_column(parses[0])):
        return None
    best, is_sure = parses[0], _is_sure(parses[0])
    if request.intent == "catalogue" and not (is_sure and best.parse.follows_on):
        return None  # "List them" means the documents, unless rows were just spoken of
    is_unasked_verdict = best.parse.program.operation.kind == "exists" and request.intent != "polar"
    if is_unasked_verdict or _is_beside_the_point(best, store):
        return None
    if not is_sure and best.parse.lookup > (1 - best.parse.elsewhere) / 2 and not _sums_up_a_column(best):
        return None  # one row can answer, so a search may find it
    if stages.retriever and prose and (not is_sure or _prose_fits_better(best, prose)):
        if request.intent in ("polar", "comparison"):
            return None  # these have their own ways with prose
        reply = passages.answer(request, replace(stages, retriever=_WithoutRows(stages.retriever)))
        if reply.mode != "abstained" and (not is_sure or reply.confidence > best.parse.probability):
            return reply
    if not is_sure:
        return _decline(request, best, store, "no program for the table is likely enough")
    is_contested = any(_is_sure(other) and other.worth > best.worth - 0.3 for other in parses[1:])
    try:
        with stages.timed("generate"):
            return _compute(request, best, store, is_contested)
    except TooBroad:
        return _decline(request, best, store, "its words match too many different cells")


@dataclass(frozen=True)
class _WithoutRows:
    """One row must not pass for the answer to a question about the whole table."""

    retriever: Retriever

    def retrieve(self, request: Request) -> list[Hit]:
        return [hit for hit in self.retriever.retrieve(request) if hit.passage.table_id is None]


def _is_sure(parsed: TableParse) -> bool:
    return parsed.parse.probability >= load_ranker().threshold


def _sums_up_a_column(parsed: TableParse) -> bool:
    """As "the total amount for X" does, even if the table has no X."""
    operation, mentions = parsed.parse.program.operation, parsed.parse.mentions
    if operation.kind not in ("aggregate", "group", "top group") or operation.measure is None:
        return False
    return bool(mentions.naming[operation.measure].max() > 0.7)


def _is_beside_the_point(parsed: TableParse, store: KnowledgeBase) -> bool:
    """A table within a manual shares words with many questions. It keeps only those that it accounts for."""
    parse, table = parsed.parse, parsed.sample.table
    if parse.follows_on or len(content_stems(parse.mentions.tokens)) - parse.explained <= _SPARE_WORDS:
        return False
    document = next(map(store.document_of, store.passages([table.id])), None)
    return document is not None and document.passage_count > table.row_count + _CAPTIONS


def _prose_fits_better(parsed: TableParse, prose: Sequence[Passage]) -> bool:
    stems = content_stems(parsed.parse.mentions.tokens)
    shared = max(len(stems & passage_stems(passage)) for passage in prose)
    return shared > parsed.parse.explained and not parsed.parse.follows_on


def _compute(request: Request, parsed: TableParse, store: KnowledgeBase, is_contested: bool) -> Reply:
    program, result, focus = parsed.run()
    table, probability = focus.table, parsed.parse.probability
    if program.operation.kind == "difference" and result.figure is None:
        return _decline(request, parsed, store, "there are not two things to compare")
    name = " › ".join(dict.fromkeys(filter(None, (table.title, table.name))))
    wording = Wording(program, result, parsed.sample, name if is_contested else "")
    return Reply(
        wording.text(),
        "computed",
        _cite(store, result.passages[:MAX_CITATIONS] or [table.id]),  # with no row to show, show the table
        trace=Trace(request.message, confidence=probability, program=";\n".join(result.queries)),
        figures=wording.figures(),
        memory={"table": _remember(focus), "rows": result.passages, "row_count": result.row_count},
    )


def _decline(request: Request, parsed: TableParse, store: KnowledgeBase, why: str) -> Reply:
    table = parsed.sample.table
    columns = ", ".join(filter(None, table.columns[:12])) + " and more" * (len(table.columns) > 12)
    return Reply(
        f"I couldn't work that out from {table.title}. Try naming its columns: {columns}.",
        "abstained",
        trace=Trace(request.message, confidence=parsed.parse.probability, verdict=why),
        nearest=_cite(store, [table.id]),
    )


def _cite(store: KnowledgeBase, ids: Sequence[int]) -> tuple[Citation, ...]:
    return tuple(Span(row, (0, len(row.text))).cite() for row in store.passages(ids))


def _remember(focus: Focus) -> dict[str, Any]:
    place = {"id": focus.table.id, "source": focus.table.source, "columns": list(focus.table.columns)}
    return place | {"passages": list(focus.passages), "context": focus.context.to_json()}


def _focus(turns: Sequence[Turn], store: KnowledgeBase, reader: TableReader) -> Focus | None:
    """The table last answered from. A transcript holds no memory of it, so its messages are read again."""
    focus, unread = None, list[Turn]()
    for turn in reversed([turn for turn in turns if turn.mode not in ("social", "abstained")]):
        if memory := turn.memory.get("table"):
            table = store.table(memory["id"])
            if table and (table.source, list(table.columns)) == (memory["source"], memory["columns"]):
                focus = Focus(table, Context.from_json(memory["context"]), memory["passages"])
        if memory or turn.mode not in (None, "computed") or len(unread) == _TURNS_READ_AGAIN:
            break
        unread.append(turn)
    for turn in reversed(unread):
        parses, _ = reader.read(turn.message, focus)
        try:
            focus = parses[0].run()[2] if parses and _is_sure(parses[0]) else None
        except TooBroad:
            focus = None
    return focus
