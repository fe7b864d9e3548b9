"""Whether a reply to a suite's question is right. docs/commands.md states the rules.

The ways of splitting and comparing text are the suites' own, and share nothing with the stages': a change
to the product must not move the yardstick.
"""

import re
import unicodedata
from dataclasses import dataclass

from pipeline.conversation import Reply
from pipeline.evaluation.dialogue_metrics import ARTICLES, unigram_f1
from pipeline.evaluation.suites import Question

LEAST_PASSAGE_SHARE = 0.6

_HAN = re.compile("[\u3400-\u9fff]")
_FUNCTION_WORDS = {
    *ARTICLES,
    *("and", "or"),
    *("as", "at", "by", "for", "from", "in", "of", "on", "to", "with"),
    *("are", "be", "can", "is", "was", "were"),
    *("i", "it", "its", "that", "this", "you", "your"),
}
# "No." and "No, since" give a verdict; "No fee is due" does not.
_VERDICT_ENDINGS = ("", *",.:;!–—")


@dataclass(frozen=True)
class Outcome:
    question: Question
    reply: Reply
    retrieved_ids: tuple[str, ...] = ()

    @property
    def is_answer(self) -> bool:
        return is_answer(self.reply)

    @property
    def cites_gold(self) -> bool:
        return self.is_answer and any(self.question.is_gold(each.doc_id) for each in self.reply.citations[:1])

    @property
    def f1(self) -> float:
        scores = (unigram_f1(self.reply.text, each, _without_articles) for each in self.question.references)
        return max(scores, default=0.0) if self.is_answer else 0.0

    @property
    def is_right(self) -> bool:
        question, reply = self.question, self.reply
        if not (question.kind == "answerable" and self.is_answer and reply.citations):
            return False
        if length(reply.text) > question.max_words:
            return False
        if (has_answer := holds_answer(reply.text, question)) is not None:
            return has_answer
        if question.verdict:
            return _verdict(reply.text) == question.verdict
        return self.cites_gold and (not question.references or self.f1 >= question.least_f1)

    @property
    def is_wrong(self) -> bool:
        """A yes-or-no question that gets the gold document, but no verdict, is left to the reader."""
        left_open = bool(self.question.verdict) and self.cites_gold and not _verdict(self.reply.text)
        return self.is_answer and not self.is_right and not left_open


def is_answer(reply: Reply) -> bool:
    return reply.mode not in ("abstained", "social")


def holds_answer(text: str, question: Question) -> bool | None:
    """None where the question doesn't spell out its answer."""
    if question.answers:
        return any(holds(text, answer) for answer in question.answers)
    if question.all_answers:
        return all(holds(text, answer) for answer in question.all_answers)
    if passage_words := set(_tokens(question.passage)):
        telling = passage_words - _FUNCTION_WORDS or passage_words
        return len(telling.intersection(_tokens(text))) / len(telling) >= LEAST_PASSAGE_SHARE
    return None


def holds(text: str, part: str) -> bool:
    """Whether the part's words, less a leading article, stand in the text in a row."""
    words, wanted = _tokens(text), _tokens(part)
    if len(wanted) > 1 and wanted[0] in ARTICLES:
        del wanted[0]
    return bool(wanted) and any(words[start : start + len(wanted)] == wanted for start in range(len(words)))


def stands_in(quote: str, text: str) -> bool:
    quote, text = (re.sub(r"\s", "", unicodedata.normalize("NFKC", each)) for each in (quote, text))
    return bool(quote) and quote in text


def length(text: str) -> float:
    """In words. Two Han characters count as one."""
    rest, han_characters = _HAN.subn(" ", text)
    return len(rest.split()) + han_characters / 2


def _verdict(text: str) -> str:
    first = re.search(r"\w+", text)
    if first is None or first[0].lower() not in ("yes", "no"):
        return ""
    return first[0].lower() if text[first.end() :].lstrip()[:1] in _VERDICT_ENDINGS else ""


def _tokens(text: str) -> list[str]:
    """Words in lower case. Each Han character is one."""
    return re.findall(r"\w+", _HAN.sub(r" \g<0> ", unicodedata.normalize("NFKC", text).lower()))


def _without_articles(text: str) -> list[str]:
    return [word for word in _tokens(text) if word not in ARTICLES]
