"""People's questions whose answers run to a sentence or more: help pages, forum posts, papers and lists."""

import json
import random
import re
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

from knowledge.sentences import sentence_spans
from training_data import manuals
from training_data.policies import NOT_FOUND, policy_documents, tidy
from training_data.public_rows import Document, Record, clapnq, detokenise, dialogue_row, json_lines

LEAST_MESSAGE_WORDS = 5  # shorter turns of doc2dial mostly answer the agent
OPENING_WORDS = 60
HEADING_ROWS = 1500
FAQ_ROWS_PER_PLACE = 6
_CITATION_KEY = re.compile(r" ?(BIB|TAB|FIG|SEC)REF\d+")


def _covering(text: str, pieces: list[str]) -> str:
    """The stretch of the text from the first of the pieces to the last."""
    spans = [(start, start + len(piece)) for piece in pieces if piece and (start := text.find(piece)) >= 0]
    return text[min(spans)[0] : max(end for _, end in spans)] if spans else ""


def forum_rows(folder: Path) -> Iterator[Record]:
    """DoQA: follow-ups asked without sight of the post, a quarter of them unanswerable."""
    for path in sorted(folder.glob("doqa_cooking/*.jsonl")):
        for dialogue in json_lines(path):
            text, history = dialogue["text"].removesuffix("CANNOTANSWER").strip(), list[str]()
            for turn in dialogue["turns"]:
                evidence = "" if turn["answer"] == "CANNOTANSWER" else turn["answer"].strip()
                if not evidence or len(evidence.split()) > 2:
                    yield dialogue_row(history, turn["question"], "", knowledge=[text], evidence=evidence)
                history += [turn["question"], evidence or NOT_FOUND]


def help_page_rows(folder: Path) -> Iterator[Record]:
    """doc2dial's turns that the agent answers, rather than asks back, with the section that it drew on."""
    documents = {item["doc_id"]: item for item in json_lines(folder / "doc2dial/documents.jsonl")}
    for turn in json_lines(folder / "doc2dial/turns.jsonl"):
        *earlier, last = turn["history"]
        alternates = [each["role"] for each in turn["history"]] == ["user", "agent"] * (len(earlier) // 2) + [
            "user"
        ]
        asks_back = turn.get("reply", "?") is None or "?" in turn.get("reply", "?")
        answers_agent = bool(earlier) and "?" in earlier[-1]["utterance"]
        if (
            not alternates
            or asks_back
            or answers_agent
            or len(last["utterance"].split()) < LEAST_MESSAGE_WORDS
        ):
            continue
        heading, text = _section_at(documents[turn["doc_id"]], turn["answer_start"])
        document = Document(turn["doc_id"].partition("#")[0].partition(" | ")[0], tidy(text), tidy(heading))
        if (evidence := tidy(turn["answer"])) and evidence in document.text:
            history = [each["utterance"] for each in earlier[-6:]]
            yield dialogue_row(history, last["utterance"], "", evidence=evidence, **document.labels())


def _section_at(document: Record, offset: int) -> tuple[str, str]:
    spans = list(document["spans"].values())
    heading, start = "", 0
    for span, end in zip(spans, accumulate(map(len, spans)), strict=True):
        if span.startswith("\n\n"):
            if end - len(span) > offset:
                return heading, document["text"][start : end - len(span)]
            heading, start = span, end
    return heading, document["text"][start:]


def paper_rows(folder: Path) -> Iterator[Record]:
    """Qasper's questions, asked by readers of the abstract alone."""
    for item in json_lines(folder / "qasper/dev.jsonl"):
        text = _CITATION_KEY.sub("", next(iter(item["evidence"]), ""))
        if evidence := _covering(
            text, [_CITATION_KEY.sub("", each) for each in item["highlighted_evidence"]]
        ):
            yield dialogue_row([], item["text"], "", knowledge=[text], evidence=evidence)


def list_rows(folder: Path) -> Iterator[Record]:
    """MultiSpanQA's and CLAPNQ's search queries, whose answers take several phrases or sentences."""
    for item in json_lines(folder / "multispanqa/valid.jsonl"):
        words, text = item["context"], detokenise(" ".join(item["context"]))
        marked = [place for place, label in enumerate(item["label"]) if label != "O"]
        start, end = (len(detokenise(" ".join(words[:place]))) for place in (marked[0], marked[-1] + 1))
        sentences = [span for span in sentence_spans(text) if span[0] < end and span[1] > start + 1]
        evidence = text[sentences[0][0] : sentences[-1][1]]
        yield dialogue_row([], " ".join(item["question"]), "", knowledge=[text], evidence=evidence)
    for item, document in clapnq(folder):
        evidence = _covering(document.text, list(map(detokenise, item["output"][0]["selected_sentences"])))
        yield dialogue_row([], item["input"], "", evidence=evidence, **document.labels())


def look_alike_rows(folder: Path) -> Iterator[Record]:
    """Many hotels and restaurants answer the same questions, so only the name tells their pages apart."""
    chance = random.Random(0)
    for places in json.loads((folder / "dstc11_track5/data/knowledge.json").read_bytes()).values():
        for place in places.values():
            name, entries = place["name"].title(), list(place["faqs"].values())
            named = re.compile(rf"(the )?{re.escape(name)}", re.IGNORECASE)
            answers = [named.sub("this place", each["answer"]).strip() for each in entries]
            for number in chance.sample(range(len(entries)), min(len(entries), FAQ_ROWS_PER_PLACE)):
                question, first = entries[number]["question"], number - number % 6
                message = question if named.search(question) else f"{question.rstrip('?')} at {name}?"
                knowledge = ["\n\n".join(answers[first : first + 6])]
                yield dialogue_row([], message, "", title=name, knowledge=knowledge, evidence=answers[number])


def heading_rows(folder: Path) -> Iterator[Record]:
    """A heading as the query, and its section's opening as the answer. The section is shown without it."""
    sections = [Document(title, text, heading) for _, title, heading, text in manuals.sections(folder)]
    sections += [each for each in policy_documents(folder).values() if each.heading.endswith("?")]
    sections = [each for each in dict.fromkeys(sections) if 25 < len(each.text.split()) < 250]
    sections = [each for each in sections if len(each.heading.rpartition(" > ")[2].split()) > 2]
    for title, text, path in random.Random(0).sample(sections, min(len(sections), HEADING_ROWS)):
        above, _, heading = path.rpartition(" > ")
        ends = [end for _, end in sentence_spans(text)]
        end = next((end for end in ends if len(text[:end].split()) > OPENING_WORDS), ends[-1])
        yield dialogue_row(
            [], heading, "", evidence=text[:end].strip(), **Document(title, text, above).labels()
        )


SOURCES = (forum_rows, help_page_rows, paper_rows, list_rows, look_alike_rows, heading_rows)
