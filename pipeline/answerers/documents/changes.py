"""What changed between two documents: the sentences that were reworded, added or removed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from knowledge import DocumentSummary, KnowledgeBase
from pipeline.answerers.documents.choosing import MOST_PASSAGES
from pipeline.answerers.protocol import Stages, quote
from pipeline.conversation import Reply, Trace
from pipeline.stages.evidence import Span
from pipeline.stages.request import Request
from pipeline.stages.units import units_of
from pipeline.stages.words import coverage

LISTED = 12
REWORDED = 0.4  # of a sentence's words

Change = tuple[Span | None, Span | None]  # before, after


def answer(request: Request, stages: Stages) -> Reply | None:
    base = stages.knowledge_base
    if base is None or len(documents := _editions(request, base)) != 2:
        return None
    if all(each.date for each in documents):
        documents.sort(key=lambda each: each.date or "")
    before, after = (
        [
            Span(passage, unit)
            for passage in base.passages_of(each, MOST_PASSAGES)
            for unit in units_of(passage)
        ]
        for each in documents
    )
    changes, (old, new) = list(_changes(before, after)), (each.source for each in documents)
    trace = Trace(f"{old} → {new}", verdict="compared sentence by sentence")
    if not changes:
        return replace(
            quote([before[0], after[0]], trace), text=f"{old} and {new} say the same.", mode="computed"
        )
    opening = f"{len(changes)} change{'s' * (len(changes) > 1)} from {old} to {new}"
    text = "\n".join(
        [f"{opening}{f'. The first {LISTED}' * (len(changes) > LISTED)}:", "", *map(_line, changes[:LISTED])]
    )
    return replace(quote([span for change in changes[:LISTED] for span in change if span], trace), text=text)


def _editions(request: Request, base: KnowledgeBase) -> list[DocumentSummary]:
    """Two documents that the request names, the two that one name fits, or the only two there are."""
    found = [_named(subject, request, base) for subject in request.subjects]
    if len(found) == 2 and all(found) and found[0][0] != found[1][0]:
        return [found[0][0], found[1][0]]
    return found[0] if len(found) == 1 and len(found[0]) == 2 else base.documents(request.filters, 3)


def _named(name: str, request: Request, base: KnowledgeBase) -> list[DocumentSummary]:
    """By file name or title, else by words of either, as in "the 2023 policy"."""
    return base.find_documents(name, request.filters, 3) or [
        each
        for each in base.documents(request.filters, 1000)
        if coverage(name, f"{each.title} {each.source.replace('_', ' ')} {each.date}") == 1
    ]


def _changes(before: Sequence[Span], after: Sequence[Span]) -> Iterator[Change]:
    old_texts, new_texts = [span.text for span in before], [span.text for span in after]
    moved = set(old_texts) & set(new_texts)
    for kind, old_start, old_end, new_start, new_end in SequenceMatcher(
        None, old_texts, new_texts
    ).get_opcodes():
        removed = [span for span in before[old_start:old_end] if kind != "equal" and span.text not in moved]
        for added in (span for span in after[new_start:new_end] if span.text not in moved):
            # A rewording lies near its original, so a long stretch is never compared with all of another.
            likeness, place = max(
                ((coverage(span.text, added.text), -place) for place, span in enumerate(removed[:LISTED])),
                default=(0, 0),
            )
            yield (removed.pop(-place) if likeness >= REWORDED else None), added
        yield from ((span, None) for span in removed)


def _line(change: Change) -> str:
    before, after = (span and f"“{span.text}”" for span in change)
    return (
        f"- {before} is now {after}"
        if before and after
        else f"- Added: {after}"
        if after
        else f"- Removed: {before}"
    )
