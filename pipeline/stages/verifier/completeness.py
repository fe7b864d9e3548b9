"""A true draft may still be no answer: it may break off, or skip the words that were asked for."""

import re

from knowledge.sentences import sentence_spans
from pipeline.stages.evidence import Evidence
from pipeline.stages.verifier.exact import words_of
from pipeline.stages.words import count_words, coverage

LONG_ANSWER_WORDS = 12
LEAST_KEPT = 0.7  # of the words of a long answer, or of evidence with none marked
LEAST_KEPT_OF_EACH_SENTENCE = 0.5


def breaks_off(claim: str, source: str) -> bool:
    is_open = claim.count("(") != claim.count(")") or claim.count("“") != claim.count("”")
    return (is_open or claim.count('"') % 2 == 1) and claim not in source


def keeps_the_answer(claim: str, evidence: Evidence) -> bool:
    said, text = f"{evidence.subject} {claim}", evidence.text
    # With no words marked, any part of the evidence may be the one that answers.
    if not evidence.answer and coverage(text, said) < LEAST_KEPT:
        return False
    sentences = [text[start:end] for start, end in sentence_spans(text)]
    either_may_answer = len(sentences) > 1 and not 0 < count_words(evidence.answer) <= LONG_ANSWER_WORDS
    if either_may_answer and min(coverage(each, said) for each in sentences) < LEAST_KEPT_OF_EACH_SENTENCE:
        return False
    return all(_holds(claim, answer) for answer in (evidence.answer, evidence.best.rival_answer) if answer)


def _holds(text: str, part: str) -> bool:
    if count_words(part) > LONG_ANSWER_WORDS:  # the reader's long spans have loose ends
        return coverage(part, text) >= LEAST_KEPT
    wanted = re.sub(r"^((a|an|the|in|on|at|by|from|to|for|of|with|as) )+", "", " ".join(words_of(part)))
    return f" {wanted} " in f" {' '.join(words_of(text))} "
