"""No, I meant the Silver plan: the previous question, with another subject."""

from knowledge.search.analysis import terms
from pipeline.stages.meaning import Meaning
from pipeline.stages.words import WORD, coverage

LEAST_LIKENESS = 0.35  # below it, the subject adds to the question and replaces nothing
MOST_WORDS = 20  # of a long question, its last; each costs a few passes of the encoder


def correct(question: str, subject: str, meaning: Meaning) -> str:
    """The subject takes the place of the words that are most like it."""
    words = [word for word in WORD.finditer(question) if terms(word[0])][-MOST_WORDS:]
    longest = len(subject.split()) + 1
    phrases = [
        (first.start(), last.end())
        for index, first in enumerate(words)
        for last in words[index : index + longest]
        if len(question[first.start() : last.end()].split()) <= longest
        and coverage(question[first.start() : last.end()], subject) < 1  # "plan" alone is not what is wrong
    ]
    likeness = meaning.likeness(subject, [question[start:end] for start, end in phrases])
    if not phrases or likeness.max() < LEAST_LIKENESS:
        return f"{question} ({subject})"
    start, end = phrases[likeness.argmax()]
    return question[:start] + subject + question[end:]
