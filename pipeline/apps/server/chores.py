"""What chat windows ask on their own account: a title for the conversation, tags, follow-ups, search words.

These prompts are written by programs, and are about the conversation rather than the documents.
"""

import json
import re
import textwrap
from collections.abc import Sequence

from pipeline.apps.output import printable_line
from pipeline.conversation import Reply

_TITLE_CHARACTERS = 48
_OPENING_CHARACTERS = 400  # a window's order comes first, and the conversation after it

_ORDER = re.compile(
    r"\b(?:generate|provide|write|create|give|suggest|summari[sz]e|reply with)\b[^.?\n]{0,80}?"
    r"\b(title|name|tags|follow-up|queries)\b|\bgenerating search (queries)",
    re.IGNORECASE,
)
_ABOUT_THE_CHAT = re.compile(
    r"\b(?:chat history|(?:this|the|our|following) (?:conversation|chat)"
    r"(?=\s*(?:[.,:;]|$)|\s+(?:a|above|below|based|in|that|using|with|without)\b))"
    r"|conversation summari[sz]er",
    re.IGNORECASE,
)
_QUOTED_MESSAGE = re.compile(
    r"""^(?:\W{0,3}(?:user|human)\s*:|<user>|```\w*\n)\s*"?(.+?)"?(?:</user>)?$""",
    re.IGNORECASE | re.MULTILINE,
)
_FIELDS = {"name": "title", "follow-up": "follow_ups"}


def chore_reply(messages: Sequence[tuple[str, str]]) -> Reply | None:
    """The reply to such a request, from each message's role and text. None for any other request."""
    if not messages:
        return None
    *earlier, (_, last) = messages
    quoted = _QUOTED_MESSAGE.search(last)
    said = quoted[1] if quoted else next((text for role, text in earlier if role == "user"), "")
    # A system prompt comes with every question, so it counts only before a conversation that is quoted.
    system = [text for role, text in earlier if role == "system" and quoted]
    for prompt in (last, *system) if said else ():
        opening = prompt[:_OPENING_CHARACTERS]
        if (order := _ORDER.search(opening)) and _ABOUT_THE_CHAT.search(opening):
            wanted = (order[1] or order[2]).lower()
            return Reply(_result(_FIELDS.get(wanted, wanted), printable_line(said), prompt), "social")
    return None


def _result(field: str, first_message: str, prompt: str) -> str:
    title = textwrap.shorten(first_message, _TITLE_CHARACTERS, placeholder="") or first_message
    title = title[:_TITLE_CHARACTERS].rstrip("?.!,;: ")
    if f'"{field}"' not in prompt:
        return title
    value = {"title": title, "tags": ["Documents"]}.get(field, [])
    return json.dumps({field: value}, ensure_ascii=False)
