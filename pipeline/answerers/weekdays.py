"""An article's "on Tuesday", as a date."""

import datetime
import re

from pipeline.stages.periods import WEEKDAYS, weekday_before

_ON_A_WEEKDAY = re.compile(
    rf"\b[Oo]n ({'|'.join(name.title() for name in WEEKDAYS)})\b(?!,? (\d|\(|and |to |[A-Z][a-z]+\.? \d))"
)
_FUTURE = re.compile(r"\b(will|due|scheduled|expected)\b")
_HABIT = re.compile(r"\b(is|are|must|every|each)\b")  # a handbook's Friday is every Friday
_PAST = re.compile(r"\b(\w+ed|was|were|said|told|won|met|began|took|made|left|fell|rose|held|had)\b")


def with_weekdays_dated(text: str, published: str | None) -> str:
    """Only where the tense is plain: a wrong date would be worse than none."""
    if not published or len(published) < len("YYYY-MM-DD"):
        return text

    def dated(found: re.Match[str]) -> str:
        clause = re.split(r"[.;!?] ", text[: found.start()])[-1]
        is_future = bool(_FUTURE.search(clause))
        if not is_future and (_HABIT.search(clause) or not _PAST.search(clause)):
            return found[0]
        day = datetime.date.fromisoformat(published) + datetime.timedelta(7 * is_future)
        return f"{found[0]} ({weekday_before(found[1].lower(), day)})"

    return _ON_A_WEEKDAY.sub(dated, text)
