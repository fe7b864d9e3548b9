"""The checks that need no judgement: figures, names and negations, where a small model slips."""

import re
from difflib import SequenceMatcher

from knowledge.search.analysis import terms
from pipeline.stages.words import WORD, word_set

NEGATION_REACH = 2  # in words, as in "not usually allowed"

_NEGATIONS = word_set("no not never neither nor none nobody nothing without")
_SPELT = """
    zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen twenty
"""
_SAME_FIGURE = {word: str(value) for value, word in enumerate(_SPELT.split())} | {
    **{"thirty": "30", "forty": "40", "fifty": "50", "sixty": "60", "seventy": "70", "eighty": "80"},
    **{"ninety": "90", "twice": "2", "percent": "%", "per cent": "%", "degree": "°", "dollar": "$"},
    **{"pound": "£", "euro": "€", "yen": "¥", "million": "million", "billion": "billion"},
}
_FIGURE = re.compile(rf"(?:(?<![\w)])-)?\d+(?:\.\d+)*|[$£€¥%°{{}}]|\b(?:{'|'.join(_SAME_FIGURE)})(?=s?\b)")
_THOUSANDS_MARK = re.compile(r"(?<=\d),(?=\d{3}\b)")
# Not a sentence's first word, whose capital says nothing.
_NAME = re.compile(r"(?<=[\w,;)] )[\"“(]?([A-Z]\w+)")
_IDENTIFIER = re.compile(r"(?<=`)[^`\s]+(?=`)|(?<![\w-])--?[a-zA-Z][\w-]*|\w+(?:(?:_|@|://)[\w./-]*\w)+")


def words_of(text: str) -> list[str]:
    return WORD.findall(re.sub(r"n['’]t\b", " not", text.casefold()).replace("cannot", "can not"))


def object_to_details(claim: str, source: str) -> str:
    """Names the first detail that the source doesn't bear out. Empty if there is none."""
    if _figures(claim, without="one") - _figures(source):
        return "it had a figure that the source doesn't"
    if _has_new_name(claim, source):
        return "it had a name that the source doesn't"
    if _turns_a_negation(claim, source):
        return "it added or dropped a negation"
    return ""


def _figures(text: str, without: str = "") -> set[str]:
    found = _FIGURE.findall(_THOUSANDS_MARK.sub("", text.casefold().replace("−", "-")))
    return {_SAME_FIGURE.get(figure, figure) for figure in found if figure != without}


def _has_new_name(claim: str, source: str) -> bool:
    known, initials = set(terms(source)), "".join(re.findall(r"\b[A-Z]", source))
    names = [name for name in _NAME.findall(claim) if name not in initials and name not in source]
    whole = [rf"(?<![\w-]){re.escape(identifier)}(?![\w-])" for identifier in _IDENTIFIER.findall(claim)]
    return not (known.issuperset(terms(" ".join(names))) and all(re.search(each, source) for each in whole))


def _turns_a_negation(claim: str, source: str) -> bool:
    """Only among words that were copied: "not allowed" may well become "banned"."""
    claim_words, source_words = words_of(claim), words_of(source)
    in_claim, in_source = (sum(word in _NEGATIONS for word in words) for words in (claim_words, source_words))
    if in_claim >= in_source:
        return in_claim > in_source and set(terms(claim)) - _NEGATIONS <= set(terms(source))
    kept_up_to = 0
    for start, at, length in SequenceMatcher(None, source_words, claim_words, False).get_matching_blocks():
        if terms(" ".join(source_words[start : start + length])):
            skipped = source_words[kept_up_to:start][-NEGATION_REACH:]
            if _NEGATIONS.intersection(skipped) and _NEGATIONS.isdisjoint(claim_words[:at][-3:]):
                return True
            kept_up_to = start + length
    return False
