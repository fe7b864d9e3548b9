"""Build the rows that teach the history stage what a message wants.

    python -m training_data.intents DATA_FOLDER intent_rows.jsonl [ROWS.jsonl ...]

labels/intents.jsonl holds model-written messages, with `$slots` to fill and these marks:

    [subject]   {named source}   <words to drop>   ~period~   ^wants something new^   |the next question

A message whose intent is "same" takes that of the message that fills its `$ask` or `$request`. People's
messages come from the data sets in DATA_FOLDER, and from any files of training rows that are named.
"""

import json
import random
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from training_data.weak_intents import Labelled, json_lines, plain_intent, public_messages, row_messages
from training_data.weak_intents import situations as public_situations

LABELS = Path(__file__).parent / "labels"
MARKS = {"[]": "subject", "{}": "source", "<>": "filler", "~~": "period", "^^": "novelty"}
PLAIN_COPIES, COPIES_A_SLOT, COMPOSED_COPIES = 4, 12, 60
FROM_EACH_ROW_FILE = 2000
ASKING = ("question", "polar")
ABOUT_DOCUMENTS = ("summary", "author", "document_date", "document_length", "contents", "mentions", "changes")
PREFIXED = (*ABOUT_DOCUMENTS, "timeline", "comparison", "topic", "source")

_SLOT = re.compile(r"\$([A-Za-z_]+)")
_COMPOSED = re.compile(r"\$(ask|request|next)")
_MARKED = re.compile(r"\[.*?]|\{.*?}|<.*?>|~.*?~|\^.*?\^|\|")
_PRONOUN = re.compile(
    r"\b(he|she|him|her|his|they|them|their|its)\b|(?<![其吉])[他她它]|其(?!他)|[这那该此呢彼]", re.IGNORECASE
)


def parse(marked: str) -> tuple[str, dict[str, list[list[int]]]]:
    """The message without its marks, and where each tag's words stand in it."""
    tags: dict[str, list[list[int]]] = {name: [] for name in (*MARKS.values(), "opening")}
    text, position = "", 0
    for match in _MARKED.finditer(marked):
        text += marked[position : match.start()]
        words = match[0][1:-1]
        name = "opening" if match[0] == "|" else MARKS[match[0][0] + match[0][-1]]
        tags[name].append([len(text), len(text) + (len(words) or 1)])
        text, position = text + words, match.end()
    text += marked[position:]
    return text, tags | {"pronoun": [list(match.span()) for match in _PRONOUN.finditer(text)]}


class Writer:
    """Fills a template's slots, and types the result as carelessly as people do."""

    def __init__(self, slots: dict[str, list[str]], chance: random.Random) -> None:
        self.slots, self.chance = slots, chance
        self.pools: dict[str, list[Sequence[Labelled]]] = {}  # whole messages, by the slot that they fill

    def write(self, template: str, intent: str) -> Labelled:
        intents = []

        def fill(match: re.Match[str]) -> str:
            name = match[1]
            if name in self.slots:
                return _SLOT.sub(fill, self.chance.choice(self.slots[name]))
            pools = self.pools["request" if name == "request" else "ask"]
            message, its_intent = self.chance.choice(self.chance.choice(pools))
            intents.append(its_intent)
            before = match.string[: match.start()].rstrip("|> ")
            opens = name == "Ask" or not before or before[-1] in ".!?"
            message = (message[0].upper() if opens else message[0].lower()) + message[1:]
            if name == "asking":
                return message.rstrip("?.! ")
            stop = "." if its_intent not in ASKING or not plain_intent(message) else "?"
            return message if message[-1] in "?.!" else message + stop

        message = _SLOT.sub(fill, template).replace("[the ", "the [")
        return message, intents[0] if intent == "same" else intent

    def vary(self, message: str, intent: str) -> str:
        roll = self.chance.random
        if roll() < 0.35:
            message = message.lower()
        elif roll() < 0.5:
            message = message[0].upper() + message[1:]
        # Some questions are told from statements by their mark alone.
        is_needed = message.endswith("?") and intent in ("polar", "source") and not plain_intent(message)
        if message[-1] in "?.!？。！":
            message = message[:-1] if roll() < 0.4 and not is_needed and len(message) > 3 else message
        elif roll() < 0.4:
            asks = plain_intent(message) or (intent in PREFIXED and roll() < 0.5)
            message += ("?" if asks else ".") if message.isascii() else ""
        if roll() < 0.08 and (words := list(re.finditer(r"[a-z]{5,}", message))):
            word = self.chance.choice(words)
            at = self.chance.randrange(word.start() + 1, word.end() - 1)
            message = message[:at] + message[at + 1] + message[at] * (roll() < 0.5) + message[at + 2 :]
        return message


def _row(marked: str, intent: str) -> dict[str, Any]:
    text, tags = parse(marked)
    if intent in (*ASKING, "remark"):
        del tags["subject"]  # not labelled there
    messages = [{"role": "user", "content": text}, {"role": "assistant", "content": ""}]
    return {"messages": messages, "act": intent, "tags": tags}


def _titles(folder: Path) -> list[str]:
    titles = {item["title_text"].partition(" (")[0] for item in json_lines(folder / "qed/qed-dev.jsonlines")}
    return sorted(each for each in titles if len(each.split()) <= 3 and re.fullmatch(r"[A-Za-z' -]+", each))


def intent_rows(folder: Path, row_files: Sequence[Path] = ()) -> Iterator[dict[str, Any]]:
    chance, labels = random.Random(0), json_lines(LABELS / "intents.jsonl")
    sources = [*public_messages(folder), *((row_messages(path), FROM_EACH_ROW_FILE) for path in row_files)]
    public = [each for found, count in sources for each in chance.sample(found, min(count, len(found)))]
    slots = defaultdict(list, title=_titles(folder), situation=public_situations(folder))
    slots["remark"] = [text for text, intent in public if intent == "remark" and text[-1] in ".!"]
    for label in labels:
        slots[label.get("slot", "")] += label.get("values", [])
    writer = Writer(dict(slots), chance)

    templates = [(label["message"], label["intent"]) for label in labels if "message" in label]
    templates += [(label["message"], label["act"]) for label in json_lines(LABELS / "small_talk.jsonl")]
    written = [
        writer.write(template, intent)
        for template, intent in templates
        if not _COMPOSED.search(template)
        for _ in range(COPIES_A_SLOT * min(template.count("$"), 2) or PLAIN_COPIES)
    ]

    def pool(messages: Sequence[Labelled], intents: Sequence[str]) -> list[Labelled]:
        single = (each for each in messages if not re.search(r"[{|]|[.!?] |[^ -~]", each[0]))
        return [(text, intent) for text, intent in single if intent in intents and 9 < len(text) < 70]

    writer.pools = {
        "ask": [pool(public, ASKING), pool(written, ASKING)],
        "request": [pool(written, PREFIXED)],
    }
    written += [
        writer.write(template, intent)
        for template, intent in templates
        if _COMPOSED.search(template)
        for _ in range(COMPOSED_COPIES)
    ]
    for message, intent in written + public:
        yield _row(writer.vary(message, intent), intent)


def main(folder: Path, out: Path, *row_files: Path) -> None:
    rows = list(intent_rows(folder, row_files))
    out.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8")
    print(dict(Counter(row["act"] for row in rows)), file=sys.stderr)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
