"""Collapses copies of one story, so that they do not crowd out the rest."""

import functools
import re
from collections.abc import Collection, Iterable

from knowledge.results import Hit, Passage
from knowledge.search.analysis import terms

_MIN_OVERLAP = 0.8  # shared words, as a share of all the words in either passage
_MIN_WORDS = 15  # shorter passages, such as table rows, can differ in meaning by a single word
_MIN_IDENTICAL_WORDS = 7
_NUMBER = re.compile(r"\d+")


class _Wording:
    def __init__(self, passage: Passage, query_terms: Collection[str]) -> None:
        self.passage = passage
        self.words = set(passage.text.lower().split())
        self._query_terms = query_terms

    @functools.cached_property
    def figures(self) -> set[str]:
        return set(_NUMBER.findall(self.passage.text))

    @functools.cached_property
    def matched_terms(self) -> set[str]:
        """A passage that lacks a word that was asked for cannot stand in for one that has it."""
        found = terms(f"{self.passage.title}\n{self.passage.heading}\n{self.passage.text}")
        return set(found).intersection(self._query_terms)

    def is_copy_of(self, other: "_Wording") -> bool:
        one, two = self.passage, other.passage
        if one.text == two.text and (one.title, one.heading) == (two.title, two.heading):
            return True
        shared = len(self.words & other.words)
        enough = _MIN_IDENTICAL_WORDS if self.words == other.words else _MIN_WORDS
        if shared < max(enough, _MIN_OVERLAP * (len(self.words) + len(other.words) - shared)):
            return False
        # One copy may add a figure, as in a dateline, but two that disagree on one are two stories.
        figures_agree = self.figures <= other.figures or other.figures <= self.figures
        return figures_agree and self.matched_terms == other.matched_terms


def collapse_copies(hits: Iterable[Hit], query_terms: Collection[str], k: int) -> tuple[list[Hit], bool]:
    """The first k distinct hits, each as its newest copy, and whether a further distinct hit was seen."""
    wordings: list[_Wording] = []
    kept: list[Hit] = []
    seen_more = False
    for hit in hits:
        wording = _Wording(hit.passage, query_terms)
        original = next((place for place, other in enumerate(wordings) if wording.is_copy_of(other)), None)
        if original is not None:
            if (hit.passage.date or "") > (kept[original].passage.date or ""):
                kept[original] = Hit(hit.passage, kept[original].score)
        elif len(kept) < k:
            wordings.append(wording)
            kept.append(hit)
        else:
            seen_more = True
    return kept, seen_more
