"""Tying what a model wrote to the sentences that bear it out."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from knowledge import Hit, Passage
from knowledge.search.analysis import terms
from pipeline.answerers.protocol import Stages
from pipeline.answerers.synthesis.material import Material
from pipeline.answerers.synthesis.orders import part_of
from pipeline.stages.evidence import Span
from pipeline.stages.language import is_english
from pipeline.stages.markdown import blocks_within
from pipeline.stages.units import units_of
from pipeline.stages.words import one_line

LEAST_RELEVANCE = 0.15  # the selector's chance that a sentence answers; an answer's side facts score low
LEAST_NEW_TERMS = 2  # for a further sentence to count as a source

# What a reader might run or follow: inline code, link targets, tags and addresses.
_LITERAL = re.compile(r"`([^`]+)`|\]\(([^)]*)\)|(<[^>\s][^>]*>)|([\w-]+(?:\.[a-z]{2,})+(?:/\S*[\w/])?)")
_PROMPT = re.compile(r"^\s*[$>] ")


@dataclass
class Support:
    material: Material
    stages: Stages
    _relevant: dict[Span, bool] = field(default_factory=dict)

    def of_sentence(self, claim: str) -> Sequence[Span]:
        """Empty if nothing supports it. The entailment model reads English; all else must be a copy."""
        passages, verifier = self.material.passages, self.stages.verifier
        if verifier is None:
            return _narrow(claim, passages)
        copied = [each for each in _units(passages) if _bare(each.text) == _bare(claim)]
        if copied or not is_english(claim):
            return next(([each] for each in copied if self.is_relevant(each)), [])
        whole = [Span(each, (0, len(each.text))) for each in passages if is_english(each.text)]
        found = verifier.supports(claim, whole) if whole else ()
        text = " ".join(f"{span.subject} {span.text}" for span in found)
        if not all(_stands_in("".join(groups), text) for groups in _LITERAL.findall(claim)):
            return []
        sources = _narrow(claim, [span.passage for span in found])
        if all(map(self.is_relevant, sources)):
            return sources
        # "It is void if…" shows its relevance only once the model has named the subject.
        restated = replace(sources[0].passage, title="", heading="", text=claim, layout=())
        return sources if len(sources) == 1 and self._answers(restated) else []

    def of_code(self, code: str) -> Sequence[Span]:
        """Each line must be a whole line of a source's code, or a whole command within its prose."""
        sources = []
        for command in _commands(code):
            places = (each for each in _units(self.material.passages) if _holds_command(each, command))
            if (place := next(filter(self.is_relevant, places), None)) is None:
                return []
            sources.append(place)
        return list(dict.fromkeys(sources))

    def is_relevant(self, source: Span) -> bool:
        """A document supports whatever is planted in it, so the selector must find the place relevant."""
        if source not in self._relevant:
            searches = self.material.searches
            # Longer prose is filled up with doubtful neighbours, which prove nothing.
            spans = (span for _, found in searches for span in found.spans)
            marked = (span for span in spans if span.is_one_sentence or span.has_structure)
            self._relevant[source] = (
                not searches
                or any(span.probability >= LEAST_RELEVANCE and overlap(span, source) for span in marked)
                or self._answers_alone(source)
            )
        return self._relevant[source]

    def _answers_alone(self, source: Span) -> bool:
        (block, *_) = blocks_within(source.passage, source.offsets)
        part = part_of(source.passage, (block.start, block.end) if block.kind == "list" else source.offsets)
        # A fitting heading makes any sentence look relevant. Lists and code have no sense without theirs.
        return self._answers(part if source.has_structure else replace(part, title="", heading=""))

    def _answers(self, passage: Passage) -> bool:
        return any(
            self.stages.selector.select(request, [Hit(passage, 1.0)]).probability >= LEAST_RELEVANCE
            for request, _ in self.material.searches
        )


def overlap(marked: Span, source: Span) -> bool:
    start, end = source.offsets
    return any(
        part.passage == source.passage and part.offsets[0] < end and start < part.offsets[1]
        for part in (marked, *marked.rest)
    )


def _units(passages: Sequence[Passage]) -> Iterator[Span]:
    return (Span(passage, unit) for passage in passages for unit in units_of(passage))


def _narrow(claim: str, passages: Sequence[Passage]) -> list[Span]:
    """The fewest sentences that hold the claim's words, so that a citation is a quote and not a page."""
    held = {unit: set(terms(unit.text)) for unit in _units(passages)}
    missing, chosen = set(terms(claim)), list[Span]()
    while held:
        best = max(held, key=lambda unit: len(held[unit] & missing))
        new = held.pop(best) & missing
        if chosen and len(new) < LEAST_NEW_TERMS and not any(term[0].isdigit() for term in new):
            break
        chosen.append(best)
        missing -= new | set(terms(best.subject))
    return chosen


def _bare(sentence: str) -> str:
    without_marker = re.sub(r"^(?:[-*+•]|\d{1,3}[.)]) ", "", sentence)
    return re.sub(r"[\s`]", "", without_marker).strip('.。"“”').casefold()


def _stands_in(literal: str, text: str, not_before: str = "(?!)") -> bool:
    """Whole, since "rm -r /" stands in "rm -r /tmp/old"."""
    pattern = rf"(?<![\w/-]){re.escape(one_line(literal))}(?![\w/=*-]|\.\w|{not_before})"
    return bool(re.search(pattern, text))


def _holds_command(unit: Span, command: str) -> bool:
    if blocks_within(unit.passage, unit.offsets)[0].kind != "code":
        return _stands_in(command, unit.text, not_before=r" --?\w")
    return command in _commands(unit.passage.text[slice(*unit.offsets)])


def _commands(code: str) -> list[str]:
    """A line that ends in a backslash is only half of one."""
    lines = code.replace("\\\n", " ").split("\n")
    return [one_line(_PROMPT.sub("", line)) for line in lines if line.strip()]
