"""Which document, and which section of it, a request is about."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps

from knowledge import DocumentSummary, KnowledgeBase, Passage
from pipeline.answerers.protocol import Answerer, Stages
from pipeline.conversation import Reply
from pipeline.stages.request import Request
from pipeline.stages.words import coverage

MOST_PASSAGES = 3000  # about 400,000 words
OFFERED = 5


@dataclass(frozen=True)
class Chosen:
    document: DocumentSummary
    passages: list[Passage]  # of the section, if one was named

    @property
    def name(self) -> str:
        return name_of(self.document)


def name_of(document: DocumentSummary) -> str:
    return document.title or document.source


def about_one_document(answer: Callable[[Chosen], Reply | None]) -> Answerer:
    """A name that fits no document or section, as in "Who wrote Hamlet?", is left to the search."""

    @wraps(answer)
    def answerer(request: Request, stages: Stages) -> Reply | None:
        if (base := stages.knowledge_base) is None:
            return None
        if chosen := _choose(request, base):
            return answer(chosen)
        if request.subjects or not (documents := base.documents(request.filters, OFFERED)):
            return None
        return Reply(
            f"Which document do you mean? I have, for instance: {'; '.join(map(name_of, documents))}.",
            "social",
        )

    return answerer


def _choose(request: Request, base: KnowledgeBase) -> Chosen | None:
    """The subjects name a document, a section, or a section and then its document."""
    subjects = list(request.subjects)
    named = base.find_documents(subjects[-1], request.filters, 1) if subjects else []
    sections = subjects[:-1] if named else subjects
    for document in named or _under_discussion(request, base) or _with_heading(sections, request, base):
        passages = base.passages_of(document, MOST_PASSAGES)
        for section in sections[:1]:
            within = [each for each in passages if _is_under(section, each)]
            passages = within or (
                passages if coverage(section, f"{document.title} {document.source}") == 1 else []
            )
        if passages:
            return Chosen(document, passages)
    return None


def _is_under(section: str, passage: Passage) -> bool:
    names = [name for name in passage.heading.split(" > ") if name != passage.title]
    number = section.split()[-1]  # "chapter 3" is headed "3. Methods"
    is_numbered = number[0].isdigit() and any(name.partition(" ")[0].rstrip(".") == number for name in names)
    return is_numbered or any(coverage(section, name) == 1 for name in names)


def _under_discussion(request: Request, base: KnowledgeBase) -> list[DocumentSummary]:
    """The only document there is, else the one that was last cited."""
    if len(documents := base.documents(request.filters, 2)) == 1:
        return documents
    cited = next((turn.citations[0] for turn in reversed(request.turns) if turn.citations), None)
    if cited is None:
        return []
    found = base.find_documents(cited.title or cited.source, request.filters)
    return [each for each in found if each.doc_id == cited.doc_id][:1]


def _with_heading(sections: list[str], request: Request, base: KnowledgeBase) -> list[DocumentSummary]:
    hits = base.search(sections[0], OFFERED, request.filters) if sections else []
    return [document for hit in hits if (document := base.document_of(hit.passage))]
