"""People's messages from public data sets, with the intent that their form makes plain.

These rules label only the clear cases and leave the rest out. The tagger learns the unclear ones from
labels/intents.jsonl.
"""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

Labelled = tuple[str, str]  # a message, and its intent or ""

_WH = r"(who|whose|whom|what|whats|when|where|why|which|how)\b"
_VERB = r"(is|are|was|were|do|does|did|has|have|had|can|could|will|would|should|must|may|am)(n'?t)?\b"
_LEAD = r"((and|but|so|ok|oh|also|well|hi|hello),? )*"
# Words that might call for another intent or for a tag.
_UNCLEAR = re.compile(
    r"differen|compar|\bvs\b|versus|similar|latest|\bnews\b|happened|summar|tell me .*about|know .*about|"
    r"\b(else|other|another|more|mean|meant|according|sure|yourself|your favou?rite|about you|how are you)\b|"
    r"\b(1[5-9]|20)\d\d|\b(today|yesterday|tomorrow|tonight|ago|century|recent\w*|january|february|march|"
    r"april|june|july|august|september|october|november|december)\b|\b(last|this|past) "
    rf"(week|month|year|night)|(\band|,) {_WH}.*{_WH}|{_WH}.*(\band|,) ({_WH}|{_VERB})|\?.*\w|"
    r"[][{}<>~^|$\n]",
    re.IGNORECASE,
)
_ASKS_POLITELY = r"(can|could|would|will|do) (you|u)\b"
_CLINC_QUESTIONS = ("banking", "credit_cards", "kitchen_and_dining", "auto_and_commute", "travel", "work")
_CLINC_SMALL_TALK = {"thank_you": "thanks", "goodbye": "farewell"} | dict.fromkeys(
    ("who_made_you", "what_is_your_name", "are_you_a_bot", "how_old_are_you", "what_are_your_hobbies"),
    "identity",
)


def json_lines(path: Path) -> list[Any]:
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def plain_intent(message: str, otherwise: str = "") -> str:
    """By the last sentence. `otherwise` is what this source's statements and orders are."""
    if _UNCLEAR.search(message) or len(message.split()) > 45:
        return ""
    last = re.split(r"(?<=\w\w[.!]) +", message.lower())[-1]
    last = re.sub(f"^{_LEAD}", "", last)
    if re.match(r"(what|who)('?s| is| are| was| were) (?!the |my |his |her |its )(\S+ ?){1,3}$", last):
        return ""  # may be a topic
    if re.match(rf"(\w+ )?{_WH}", last) and not re.match(r"when (i|you|we|the)\b", last):
        return "question" if otherwise != "remark" or "?" in last else ""
    if re.match(_ASKS_POLITELY, last):
        return "question" if re.search(_WH, last) else ""
    if re.match(_VERB, last):
        return "" if " or " in last or (otherwise == "remark" and "?" not in last) else "polar"
    if re.search(rf"\b(if|whether|love|like|enjoy)\b|{_VERB} (i|you|we|it|there)\b", last):
        return "" if otherwise != "remark" or "?" in last or re.search(_WH, last) else otherwise
    if otherwise == "remark" and re.search(rf"\?|\b{_WH}|tell|wonder|know|need|want|thank", message.lower()):
        return ""
    return otherwise if len(message.split()) >= 4 else ""


def _label(messages: Sequence[str], otherwise: str = "") -> list[Labelled]:
    tidy = dict.fromkeys(" ".join(message.split()) for message in messages)
    return [(message, intent) for message in tidy if (intent := plain_intent(message, otherwise))]


def situations(folder: Path) -> list[str]:
    """What people say of themselves before they ask."""
    scenarios = (item["scenario"].partition(". ")[0] for item in json_lines(folder / "or_sharc/dev.jsonl"))
    return sorted({f"{each.strip('. ')}." for each in scenarios if each and not _UNCLEAR.search(each)})


def public_messages(folder: Path) -> Iterator[tuple[list[Labelled], int]]:
    """Each source's messages, and how many of them to use."""
    clinc = json.loads((folder / "clinc150/data_oos_plus.json").read_bytes())["train"]
    domains = json.loads((folder / "clinc150/domains.json").read_bytes())
    asking = {name for domain in _CLINC_QUESTIONS for name in domains[domain]}
    yield _label([text for text, name in clinc if name in asking], "question"), 1800
    yield [(text, _CLINC_SMALL_TALK[name]) for text, name in clinc if name in _CLINC_SMALL_TALK], 400

    for path, field, count in (
        ("nq_open/NQ-open.dev.jsonl", "question", 900),
        ("or_sharc/dev.jsonl", "question", 300),
        ("wikitablequestions/train.jsonl", "question", 1000),
        ("qasper/dev.jsonl", "text", 500),
    ):
        yield _label([item[field] for item in json_lines(folder / path)]), count
    cooking = json_lines(folder / "doqa_cooking/train.jsonl")
    yield _label([turn["question"] for item in cooking for turn in item["turns"]]), 1500
    openings = [item["history"][0] for item in json_lines(folder / "doc2dial/turns.jsonl")]
    yield _label([each["utterance"] for each in openings if each["role"] == "user"], "question"), 500
    wizard = json.loads((folder / "wow_seen/data/wow/valid.json").read_bytes())
    yield _label([pair[0] for item in wizard for pair in item["dialogue"]], "remark"), 2000

    travel = json.loads((folder / "kdconv/data/travel/dev.json").read_bytes())
    chinese = [each["message"] for item in travel for each in item["messages"]]
    yield [(each, "question") for each in chinese if each.endswith("？") and len(each) < 24], 600


def row_messages(path: Path) -> list[Labelled]:
    """The messages of training rows that ask about some knowledge."""
    rows = [row for row in json_lines(path) if row.get("knowledge")]
    messages = [row["messages"][-2]["content"] for row in rows if not row.get("verdict")]
    # In lower case and without a stop, a statement is a problem or a search more often than a remark.
    terse = [each for each in messages if each[:1].islower() and each[-1:].isalnum()]
    polar = [row["messages"][-2]["content"] for row in rows if row.get("verdict")]
    return list(dict.fromkeys([*_label(messages), *_label(terse, "question"), *_label(polar)]))
