"""Whether the conversation has already said a sentence."""

from collections.abc import Sequence

from pipeline.conversation import Turn
from pipeline.stages.words import count_words, coverage, one_line

SAID = 0.8  # of a sentence's words, where no citation shows what was quoted


def was_said(turns: Sequence[Turn], sentence: str) -> bool:
    sentence = one_line(sentence)
    for turn in turns:
        quotes = [one_line(citation.quote) for citation in turn.citations]
        if any(quote.endswith(sentence) or sentence.startswith(quote) for quote in quotes):
            return True
        if coverage(sentence, turn.reply) >= SAID or (not quotes and _is_retelling(turn.reply, sentence)):
            return True
    return False


def _is_retelling(reply: str, sentence: str) -> bool:
    return count_words(reply) >= 4 and coverage(reply, sentence) == 1
