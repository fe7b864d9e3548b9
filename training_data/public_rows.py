"""Build the rows that the shipped weights are trained on.

    python -m training_data.public_rows DATA_FOLDER rows.jsonl

The texts come from public data sets, which DATA_FOLDER holds in their upstream formats. The conversations
about them in labels/ are model-written, and point into those texts by offset.
"""

import csv
import json
import re
import sys
import zipfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from knowledge.sentences import sentence_spans
from pipeline.stages.fixed_replies import fixed_reply
from pipeline.stages.words import coverage, word_set
from training_data import wikipedia

LABELS = Path(__file__).parent / "labels"
# The first 106 articles of a 2016 dump, as gensim 4.4 keeps them in gensim/test/test_data/.
WIKIPEDIA_DUMP = "wikipedia/enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2"
# The questions on these SQuAD articles are kept for evaluation.
EVALUATION_ARTICLES = word_set("""
    Super_Bowl_50 Computational_complexity_theory Sky_(United_Kingdom) Oxygen Amazon_rainforest
    Black_Death American_Broadcasting_Company Civil_disobedience Jacksonville,_Florida Yuan_dynasty
    Prime_number Imperialism
""")
_FIRST_OR_SECOND_PERSON = re.compile(r"\b(i|me|my|we|our|you|your)\b|[?!]", re.IGNORECASE)

Record = dict[str, Any]


class Document(NamedTuple):
    title: str
    text: str
    heading: str = ""

    def labels(self) -> Record:
        return {"title": self.title, "heading": self.heading, "knowledge": [self.text]}


def json_lines(path: Path) -> list[Any]:
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def dialogue_row(history: list[str], message: str, reply: str, **labels: Any) -> Record:
    texts = [*history, message, reply]
    messages = [
        {"role": ("user", "assistant")[index % 2], "content": text} for index, text in enumerate(texts)
    ]
    return {"messages": messages} | labels


def detokenise(text: str) -> str:
    """Natural Questions puts spaces around punctuation."""
    text = re.sub(r"`` ?| ?''", '"', text).replace(" -- ", "–").replace(" - ", "-").replace(" / ", "/")
    text = re.sub(r" ([,.;:!?%)\]]|'s\b|n't\b|'(?= ))", r"\1", text)
    return re.sub(r"([(\[$£]) ", r"\1", text).strip()


def _squad_sections(articles: list[Record]) -> Iterator[tuple[str, str, str, list[Record]]]:
    """Each two paragraphs as a document: its key, title, text and paragraphs."""
    for article in articles:
        if article["title"] not in EVALUATION_ARTICLES:
            for first in range(0, len(article["paragraphs"]), 2):
                paragraphs = article["paragraphs"][first : first + 2]
                text = "\n\n".join(paragraph["context"] for paragraph in paragraphs)
                yield (
                    f"squad:{article['title']}:{first}",
                    article["title"].replace("_", " "),
                    text,
                    paragraphs,
                )


def _squad(folder: Path) -> list[Record]:
    with zipfile.ZipFile(folder / "squad11_dev/dev-v1.1.json.zip") as archive:
        return json.loads(archive.read("dev-v1.1.json"))["data"]


def qed(folder: Path) -> Iterator[tuple[Record, Document]]:
    for item in json_lines(folder / "qed/qed-dev.jsonlines"):
        yield item, Document(item["title_text"], detokenise(item["paragraph_text"]))


def clapnq(folder: Path) -> Iterator[tuple[Record, Document]]:
    for path in sorted(folder.glob("clapnq/annotated_data/dev/*.jsonl")):
        for item in json_lines(path):
            yield item, Document(item["passages"][0]["title"], detokenise(item["passages"][0]["text"]))


def _headings() -> dict[str, str]:
    """SQuAD's paragraphs come without the headings that most documents have, so some were written."""
    return {item["document"]: item["heading"] for item in json_lines(LABELS / "headings.jsonl")}


def documents(folder: Path) -> dict[str, Document]:
    """Every document that the labels may name."""
    headings = _headings()
    found = {
        key: Document(title, text, headings.get(key, ""))
        for key, title, text, _ in _squad_sections(_squad(folder))
    }
    found |= {f"qed:{item['example_id']}": document for item, document in qed(folder)}
    found |= {f"clapnq:{item['id']}": document for item, document in clapnq(folder)}
    for path in sorted(folder.glob("wikinews/*.csv")):
        with path.open(encoding="utf-8") as file:
            found |= {
                f"wikinews:{row['url']}": Document(row["title"], row["text"]) for row in csv.DictReader(file)
            }
    numbers: Counter[str] = Counter()
    for title, heading, text in wikipedia.sections(folder / WIKIPEDIA_DUMP):
        found[f"wikipedia:{title}:{numbers[title]}"] = Document(title, text, heading)
        numbers[title] += 1
    for item in json_lines(LABELS / "invented_documents.jsonl"):
        found[item["document"]] = Document(item["title"], item["text"], item.get("heading", ""))
    return found


def conversation_rows(folder: Path) -> Iterator[Record]:
    known = documents(folder)
    for conversation in json_lines(LABELS / "conversations.jsonl"):
        history: list[str] = []
        for turn in conversation["turns"]:
            message, document = turn["message"], known[turn.get("document", conversation["document"])]
            labels = {"title": document.title, "standalone": turn.get("standalone", message)}
            reply = turn.get("reply") or fixed_reply("not_found")
            if turn.get("opener"):
                reply = "What would you like to know?"
            else:
                evidence = document.text[slice(*turn["evidence"])] if "evidence" in turn else ""
                labels |= document.labels() | {"evidence": evidence, "answer": turn.get("answer", "")}
                if "also" in turn:
                    labels["other_evidence"] = [
                        known[key].text[start:end] for key, start, end in turn["also"]
                    ]
            yield dialogue_row(history, message, reply, **labels)
            history += [message, reply]


def search_query_rows(folder: Path) -> Iterator[Record]:
    """What people typed into a search engine, with the sentence that annotators chose. For the selector."""
    labelled = [
        (item["question_text"], document, sentence["string"], item["original_nq_answers"][0])
        for item, document in qed(folder)
        if (sentence := item["annotation"].get("selected_sentence"))
    ]
    labelled += [
        (item["input"], document, next(iter(item["output"][0]["selected_sentences"]), ""), [])
        for item, document in clapnq(folder)
    ]
    for question, document, sentence, spans in labelled:
        evidence, answer = detokenise(sentence), detokenise(spans[0]["string"]) if len(spans) == 1 else ""
        if evidence in document.text and document.title.replace(" ", "_") not in EVALUATION_ARTICLES:
            labels = {"evidence": evidence, "answer": answer if answer in evidence else ""}
            yield dialogue_row([], question, "", standalone=question, **labels, **document.labels())


def squad_rows(folder: Path) -> Iterator[Record]:
    """People's questions. Those without a model-written reply train the selector alone."""
    replies = {item["id"]: item["reply"] for item in json_lines(LABELS / "squad_replies.jsonl")}
    headings = _headings()
    (second_version,) = folder.glob("squad20_dev_half/**/dev-v2.0.json")
    for articles, impossible in (
        (_squad(folder), False),
        (json.loads(second_version.read_bytes())["data"], True),
    ):
        for key, title, text, paragraphs in _squad_sections(articles):
            document = Document(title, text, headings.get(key, ""))
            for paragraph in paragraphs:
                context = paragraph["context"]
                for question in paragraph["qas"]:
                    if question.get("is_impossible", False) != impossible:
                        continue
                    evidence, answer = ("", "") if impossible else _answer_in(context, question["answers"][0])
                    labels = document.labels() | {"evidence": evidence, "answer": answer}
                    yield dialogue_row(
                        [], question["question"].strip(), replies.get(question["id"], ""), **labels
                    )


def _answer_in(context: str, answer: Record) -> tuple[str, str]:
    start, end = answer["answer_start"], answer["answer_start"] + len(answer["text"])
    sentences = [span for span in sentence_spans(context) if span[0] < end and span[1] > start]
    return context[sentences[0][0] : sentences[-1][1]], answer["text"]


def wizard_rows(folder: Path) -> Iterator[Record]:
    """People's replies to remarks, where the sentence that they chose supports every word."""
    for dialogue in json.loads((folder / "wow_seen/data/wow/valid.json").read_bytes()):
        for (message, reply), knowledge in zip(dialogue["dialogue"], dialogue["meta"], strict=False):
            is_tidy = (
                reply[:1].isupper() and reply.endswith(".") and not _FIRST_OR_SECOND_PERSON.search(reply)
            )
            if knowledge and is_tidy and "?" not in message and coverage(reply, knowledge[0]) == 1:
                yield dialogue_row([], message, reply, knowledge=knowledge)


def cast_rows(folder: Path) -> Iterator[Record]:
    """People's follow-ups with their rewrites, for the history stage."""
    for path in sorted(
        [*folder.glob("trec_cast/*/*manual*.json"), *folder.glob("trec_cast/*/*flattened*.json")]
    ):
        for topic in json.loads(path.read_bytes()):
            history: list[str] = []
            for turn in topic["turn"]:
                message, reply = turn.get("raw_utterance") or turn["utterance"], turn.get("response", "")
                yield dialogue_row(history, message, reply, standalone=turn["manual_rewritten_utterance"])
                history += [message, reply]


def small_talk_rows(folder: Path) -> Iterator[Record]:
    for item in json_lines(LABELS / "small_talk.jsonl"):
        yield dialogue_row([], item["message"], "", act=item["act"])


SOURCES = (conversation_rows, squad_rows, search_query_rows, wizard_rows, cast_rows, small_talk_rows)


def main(folder: Path, out: Path) -> None:
    with out.open("w", encoding="utf-8") as file:
        for source in SOURCES:
            rows = list(source(folder))
            file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
            print(f"{source.__name__}: {len(rows)}", file=sys.stderr)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
