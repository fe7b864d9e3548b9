"""Abbreviations that the documents define, found at query time after Schwartz and Hearst (2003)."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from knowledge.search.analysis import terms
from pipeline.stages.request import Request
from pipeline.stages.retriever.collection import Collection, rewrite
from pipeline.stages.words import coverage, one_line

TEXTS_FOR_LONG_FORMS = 12  # a definition has every word of its long form, so it ranks high
TEXTS_FOR_A_SHORT_FORM = 300  # but it has the short form no more often than any other passage
MOST_ABBREVIATIONS = 3
TEXTS_COMPARED = 20

_SHORT = r"[A-Z][a-z&]{0,2}[A-Z][A-Za-z0-9&]{0,6}"
_SHORT_FORM = re.compile(rf"\b{_SHORT}\b")
_SHORT_IN_BRACKETS = re.compile(rf"\((?:the |or )?[\"“‘']?({_SHORT})[\"”’']?[),;]")
# "TOIL (time off in lieu)", and the ways of a glossary.
_SHORT_THEN_LONG = re.compile(
    rf"\b({_SHORT})(?: \(|:\s|\n| [-–—=] | (?:stands for|is short for|means) )\s*([^\W\d][\w '’&/-]{{4,100}})"
)
_CLAUSE_END = re.compile(r"[.!?;:]\s|[()\[\]]|\n\n")


def use_defined_forms(request: Request, collection: Collection) -> Request:
    """Search for both forms of an abbreviation, and ask in the one that the likeliest passage uses."""
    for typed, other in list(_forms_in(request, collection).items())[:MOST_ABBREVIATIONS]:
        request = _use_better_form(request, typed, other, collection)
    return request


@lru_cache(maxsize=1024)
def definitions(text: str) -> tuple[tuple[str, str], ...]:
    """Each short form that the text defines, with its long form."""
    return tuple(_definitions(text))


def _definitions(text: str) -> Iterator[tuple[str, str]]:
    for match in _SHORT_IN_BRACKETS.finditer(text):
        short = match[1].removesuffix("s")
        clause = _CLAUSE_END.split(text[max(0, match.start() - 150) : match.start()])[-1]
        if long := _long_form(short, " ".join(clause.split()[-min(len(short) + 5, 2 * len(short)) :])):
            yield short, long.strip('"“”*,')
    for match in _SHORT_THEN_LONG.finditer(text):
        if long := _opening_with_initials(match[1], match[2]):
            yield match[1], long


def _long_form(short: str, before: str) -> str:
    """The shortest end of `before` that has the short form's letters in order, the first opening a word."""
    first, *rest = (letter for letter in short if letter.isalnum())
    end = len(before)
    for pattern in (*reversed(rest), rf"\b{first}"):
        places = [match.start() for match in re.finditer(pattern, before[:end], re.IGNORECASE)]
        if not places:
            return ""
        end = places[-1]
    long = before[end:]
    return long if short not in long and len(long) > len(short) + 2 else ""


def _opening_with_initials(short: str, after: str) -> str:
    """Any words may follow a colon, so here each letter must open a word. Small words may come between."""
    words = (rf"{letter}[\w'’]*" for letter in short if letter.isalpha())
    match = re.match(r"(?:[ /-](?:(?:and|of|the|for|in|to|on|&) )*)".join(words), after, re.IGNORECASE)
    return match[0] if match and short not in match[0] else ""


def _forms_in(request: Request, collection: Collection) -> dict[str, str]:
    """Each defined form that the request has, with its other form. One with two meanings is left alone."""
    query, filters = request.query, request.filters
    texts = collection.matching_texts(query, TEXTS_FOR_LONG_FORMS, filters)
    for short in list(dict.fromkeys(_SHORT_FORM.findall(query)))[:MOST_ABBREVIATIONS]:
        short = short.removesuffix("s")
        found = collection.matching_texts(f"{short} {short}s", TEXTS_FOR_A_SHORT_FORM, filters)
        may_define = re.compile(rf"{short}s?(?:[)\"”’:\n]| [(–—=-]| stands| is short| means)")
        texts += filter(may_define.search, found)
    others: dict[str, dict[str, str]] = {}
    for short, long in sorted({pair for text in texts for pair in definitions(text)}):
        # In small letters, "us" and "who" are only words.
        has_short = _pattern(short, ignore_case=len(short) > 2 and bool(terms(short.lower()))).search(query)
        has_long = _pattern(long).search(query)
        if bool(has_short) != bool(has_long) and (typed := has_short or has_long):
            other = long if has_short else short
            others.setdefault(typed[0], {})[" ".join(terms(other))] = other
    return {typed: next(iter(forms.values())) for typed, forms in others.items() if len(forms) == 1}


def _use_better_form(request: Request, typed: str, other: str, collection: Collection) -> Request:
    form = _pattern(typed)
    rest = form.sub(" ", request.query)
    typed_fit, other_fit = (_fit(each, rest, request, collection) for each in (typed, other))
    if other_fit <= typed_fit:
        return replace(request, expansion=(*request.expansion, (other, _weight(other))))
    # Where nothing else in the message points to the other form, it may be asking for the definition.
    wording = other if other_fit else f"{typed} ({other})"
    request = rewrite(request, lambda text: form.sub(lambda _: wording, text))
    return replace(request, expansion=(*request.expansion, (typed, _weight(typed))))


def _fit(form: str, rest: str, request: Request, collection: Collection) -> float:
    """The most of the message's other words that a sentence with this form has; -1 if it is only defined."""
    pattern = _pattern(form, ignore_case=not _SHORT_FORM.fullmatch(form))
    texts = collection.matching_texts(f"{form} {rest}", TEXTS_COMPARED, request.filters)
    fits = [-1.0]
    for text in filter(pattern.search, texts):
        _, heading, body = text.split("\n", 2)
        for sentence in filter(pattern.search, re.split(r"(?<=[.!?])\s", f"{heading}: {body}")):
            fit = coverage(rest, f"{heading} {sentence}")
            if fit or not any(pattern.fullmatch(each) for pair in definitions(sentence) for each in pair):
                fits.append(fit)
    return max(fits)


def _weight(form: str) -> float:
    """For search: a long form's words together count little more than the short form."""
    return max(1, len(terms(form))) ** -0.5


def _pattern(form: str, ignore_case: bool = True) -> re.Pattern[str]:
    """The form as whole words, singular or plural, with any spaces or hyphens between them."""
    words = map(re.escape, one_line(form.removesuffix("s").replace("-", " ")).split())
    return re.compile(r"\b" + r"[-\s]+".join(words) + r"s?\b", re.IGNORECASE if ignore_case else 0)
