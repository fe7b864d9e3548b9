"""Labels for the generator's auxiliary heads, all derived from the rows themselves."""

import re
from collections.abc import Sequence

from pipeline.training.rows import Row

PATTERN_LENGTH = 3
TURN_KINDS = ("user states", "user asks", "assistant states", "assistant asks", "the end")
QUESTION_TYPES = ("polar", "short answer", "remark", "answered no")

# Dialogue corpora don't label their questions, so these give rough labels.
_ASKS = re.compile(r"\?|\b(who|what|when|where|why|which|how)\b", re.IGNORECASE)
_OPENS_WITH_VERB = re.compile(
    r"(^|[.!?,] )(is|are|was|were|do|does|did|has|have|can|could|will|would|should)(n't)? (?!.* or )",
    re.IGNORECASE,
)
_SAYS_NO = re.compile(r"no\b[,.!]", re.IGNORECASE)


def question_types(row: Row) -> list[bool]:
    """Interview's subjective and combative labels aren't published, so the last three stand in for them."""
    return [
        row.intent == "polar" or bool(_OPENS_WITH_VERB.search(row.message)),
        bool(row.answer),
        not _is_question(row.message),
        bool(_SAYS_NO.match(row.reply)),
    ]


def patterns(rows: Sequence[Row]) -> list[list[int]]:
    """For each row, the kinds of the three turns after its reply, as the later rows show them."""
    following: dict[tuple[str, ...], Row] = {
        _exchange(row, row.turns[-1].message, row.turns[-1].reply, len(row.turns) - 1): row
        for row in rows
        if row.turns
    }

    def kinds_after(row: Row) -> list[int]:
        kinds: list[int] = []
        while len(kinds) < PATTERN_LENGTH and (
            later := following.get(_exchange(row, row.message, row.reply, len(row.turns)))
        ):
            kinds += [int(_is_question(later.message)), 2 + ("?" in later.reply)]
            row = later
        return (kinds + [TURN_KINDS.index("the end")] * PATTERN_LENGTH)[:PATTERN_LENGTH]

    return [kinds_after(row) for row in rows]


def _is_question(message: str) -> bool:
    return bool(_ASKS.search(message) or _OPENS_WITH_VERB.search(message))


def _exchange(row: Row, message: str, reply: str, position: int) -> tuple[str, ...]:
    return row.title, str(position), message, reply
