"""The verify stage: let through only what the evidence supports."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

import numpy as np

from knowledge.search.analysis import terms
from knowledge.sentences import sentence_spans
from pipeline.runtime.encoders import Encoder
from pipeline.stages.evidence import Evidence, Span
from pipeline.stages.generator import Draft
from pipeline.stages.request import Request
from pipeline.stages.verifier import Verdict
from pipeline.stages.words import WORD, count_words, coverage, encode_pair, word_set

LEAST_ENTAILMENT = 0.9
LEAST_POLAR_AGREEMENT = 0.8
LONG_ANSWER_WORDS = 12
LEAST_KEPT = 0.7  # of the words of a long answer, or of evidence with none marked
LEAST_KEPT_OF_EACH_SENTENCE = 0.5
APPOSITION_REACH = 6
QUALIFIER_REACH = 2  # in words, as in "not usually allowed"

_VERDICT_WORD = re.compile(r"(Yes|No)[,.] ")
_NEGATIONS = word_set("no not never neither nor none nobody nothing cannot without")
# Dropping one of these from in front of the words that it governs makes a claim that the source doesn't.
_QUALIFIERS = _NEGATIONS | word_set("""
    may might could allegedly reportedly alleged possibly probably perhaps almost nearly hardly rarely
""")
_CONDITIONS = re.compile(r"\b(unless|except|if|only when|provided that|as long as)\b", re.IGNORECASE)
_CONTRASTS = word_set("whereas while whilst unlike")
_DENIALS = re.compile(
    r"n['’]t\b|\b(no|not|never|cannot|only|except|banned|forbidden|prohibited)\b", re.IGNORECASE
)
_COPULAS = word_set("is are was were")
_SAYING = re.compile(
    r"\b(said|says|told|wrote|according to"
    r"|(?P<doubting>claimed|claims that|alleged|denied|denies|rumou?red))\b",
    re.IGNORECASE,
)
_QUOTATION = re.compile('["“]([^"”]+)')
_PERSONAL = word_set("i me my mine we our he him his she her")
# Words that join facts without adding one.
_GLUE = frozenset(
    terms("called named known include includes one other used because said says made located costs")
)


def _words(text: str) -> list[str]:
    return WORD.findall(re.sub(r"n['’]t\b", " not", text.casefold()).replace("cannot", "can not"))


def _as_statement(question: str) -> str:
    """A polar question without its opening verb: rough, but an NLI model reads it better than a question."""
    start, end = (sentence_spans(question) or [(0, 0)])[-1]
    return f"{question[start:end].partition(' ')[2].rstrip('? ')}."


def object_to_wording(claim: str, source: str) -> str:
    """The faults that comparing words can find. Empty if there is none."""
    claim_words, source_words = _words(claim), _words(source)
    new_words = set(claim_words) - set(source_words)
    if not claim_words:
        return "it was empty"
    if any(character.isdigit() for word in new_words for character in word):
        return "it had a number that the source doesn't"
    if set(terms(claim)) - set(terms(source)) - _GLUE or new_words & _PERSONAL:
        return "it had a word that the source doesn't"
    if set(re.findall(r"[$£€¥%°{}]|(?<!\w)[-−](?=\d)", claim)) - set(source):
        return "it had a sign that the source doesn't"
    if new_words & _NEGATIONS:
        return "it added a negation"
    if objection := _object_to_omissions(claim_words, source_words):
        return objection
    if _equates_strangers(claim_words, source_words):
        return "it equated two things that the source keeps apart"
    if _drops_the_speaker(claim, source):
        return "it gave someone's words as fact"
    if _CONDITIONS.search(source) and not _CONDITIONS.search(claim):
        return "it dropped a condition"
    if claim.count("(") != claim.count(")") or claim.count("“") != claim.count("”") or claim.count('"') % 2:
        return "" if claim in source else "it left a bracket or quotation open"
    return ""


def _object_to_omissions(claim_words: list[str], source_words: list[str]) -> str:
    """Look at what the claim skips in the source, before each run of words that it keeps."""
    dropped = {word for word in _QUALIFIERS if claim_words.count(word) < source_words.count(word)}
    kept_up_to = 0
    for start, _, length in SequenceMatcher(None, source_words, claim_words, False).get_matching_blocks():
        if not terms(" ".join(source_words[start : start + length])):
            continue
        skipped = source_words[kept_up_to:start]
        if dropped.intersection(skipped[-QUALIFIER_REACH:]):
            return "it dropped a negation or a doubt"
        if kept_up_to and _CONTRASTS.intersection(skipped):
            return "it joined two clauses that the source contrasts"
        kept_up_to = start + length
    return ""


def _equates_strangers(claim_words: list[str], source_words: list[str]) -> bool:
    """A new "X is a Y" needs X and Y side by side in the source, as in "the bridge, a steel arch"."""
    for subject, verb, article, following in zip(*(claim_words[shift:] for shift in range(4)), strict=False):
        if verb in _COPULAS and _COPULAS.isdisjoint(source_words) and article in ("a", "an", "the"):
            places = [
                [i for i, word in enumerate(source_words) if word == each] for each in (subject, following)
            ]
            if min((abs(a - b) for a in places[0] for b in places[1]), default=0) > APPOSITION_REACH:
                return True
    return False


def _drops_the_speaker(claim: str, source: str) -> bool:
    if _SAYING.search(claim) or not (saying := _SAYING.search(source)):
        return False
    # A reporter's plain "said" may go, but not one that opens a quotation, nor a verb that doubts.
    is_from_quotation = any(coverage(claim, quoted) > 0.8 for quoted in _QUOTATION.findall(source))
    return is_from_quotation or bool(saying["doubting"])


def _holds(text: str, part: str) -> bool:
    if count_words(part) > LONG_ANSWER_WORDS:  # the reader's long spans have loose ends
        return coverage(part, text) >= LEAST_KEPT
    wanted = re.sub(r"^((a|an|the|in|on|at|by|from|to|for|of|with|as) )+", "", " ".join(_words(part)))
    return f" {wanted} " in f" {' '.join(_words(text))} "


def _keeps_the_answer(claim: str, request: Request, evidence: Evidence) -> bool:
    # With no words marked, any part of the evidence may be the one that answers.
    is_open = not evidence.answer and request.intent != "polar"
    said, text = f"{evidence.subject} {claim}", evidence.text
    if is_open and coverage(text, said) < LEAST_KEPT:
        return False
    sentences = [text[start:end] for start, end in sentence_spans(text)]
    either_may_answer = len(sentences) > 1 and not 0 < count_words(evidence.answer) <= LONG_ANSWER_WORDS
    if either_may_answer and min(coverage(each, said) for each in sentences) < LEAST_KEPT_OF_EACH_SENTENCE:
        return False
    return all(_holds(claim, answer) for answer in (evidence.answer, evidence.best.rival_answer) if answer)


@dataclass(frozen=True)
class EntailmentVerifier:
    """Word checks stop changed names, numbers and negations; an NLI model stops swapped roles and splices."""

    model: Encoder

    def verify(self, request: Request, evidence: Evidence, draft: Draft) -> Verdict:
        opening = _VERDICT_WORD.match(draft.text)
        opening = None if opening and evidence.text.startswith(opening[0]) else opening
        claim = _capitalise(draft.text[opening.end() :], evidence.text) if opening else draft.text
        if not draft.complete:
            return Verdict(objection="it ran on too long")
        if not _keeps_the_answer(claim, request, evidence):
            return Verdict(objection="it left out the answer")
        if objection := self.object_to(claim, evidence.subject, evidence.text):
            return Verdict(objection=objection)
        # The fact stands without its "Yes" or "No", so that word stays only where wording and model agree.
        if opening and request.intent == "polar" and (opening[1] == "No") == bool(_DENIALS.search(claim)):
            label = "entailment" if opening[1] == "Yes" else "contradiction"
            if self._judge(evidence.text, _as_statement(request.message))[label] >= LEAST_POLAR_AGREEMENT:
                return Verdict(draft.text)
        return Verdict(claim)

    def supports(self, claim: str, spans: Sequence[Span]) -> tuple[Span, ...]:
        return next(((span,) for span in spans if not self.object_to(claim, span.subject, span.text)), ())

    def yes_or_no(self, request: Request, span: Span) -> str:
        odds = self._judge(f"{span.subject}. {span.text}", _as_statement(request.message))
        sure = {"yes": odds["entailment"], "no": odds["contradiction"]}
        return next((word for word, share in sure.items() if share >= LEAST_POLAR_AGREEMENT), "")

    def object_to(self, claim: str, subject: str, quote: str) -> str:
        """Why the quote doesn't support the claim. Empty if it does."""
        if claim == quote:
            return ""
        source = f"{subject}. {quote}" if subject else quote
        if objection := object_to_wording(claim, source):
            return objection
        return (
            ""
            if self._judge(source, claim)["entailment"] >= LEAST_ENTAILMENT
            else "the source doesn't entail it"
        )

    def _judge(self, premise: str, hypothesis: str) -> dict[str, float]:
        (logits,) = self.model(
            [encode_pair(self.model.tokenizer, premise, hypothesis, self.model.max_tokens)]
        )
        odds = np.exp(logits - logits.max())
        return dict(zip(self.model.labels, odds / odds.sum(), strict=True))


def _capitalise(claim: str, source: str) -> str:
    """Start a sentence, unless its first word is spelt as the source has it, like iPhone or max_size."""
    first = claim.partition(" ")[0]
    is_identifier = first in source and not (first.replace("-", "").isalpha() and first.islower())
    return claim if is_identifier else claim[:1].upper() + claim[1:]
