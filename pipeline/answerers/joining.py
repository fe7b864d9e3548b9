"""Several replies as one, for a message that asks several things."""

from collections.abc import Sequence
from dataclasses import replace

from pipeline.conversation import Reply


def join_replies(replies: Sequence[Reply]) -> Reply:
    """A paragraph for each. The whole is as sure as its least sure answer."""
    answered = [reply for reply in replies if reply.mode != "abstained"]
    if len(replies) == 1 or not answered:
        return replies[0]
    return replace(
        min(answered, key=lambda reply: reply.confidence),
        text="\n\n".join(dict.fromkeys(reply.text for reply in replies)),
        citations=tuple(dict.fromkeys(citation for reply in answered for citation in reply.citations)),
    )
