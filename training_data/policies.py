"""Training rows about guidance and policies, and yes/no questions with their verdicts.

The questions in labels/policy_questions.jsonl are model-written, and point into their texts by offset.
Their evidence is the whole answer: a rule with its exception, or a list with its lead-in.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from training_data.public_rows import LABELS, Document, Record, clapnq, dialogue_row, json_lines, qed

NOT_FOUND = "I couldn't find that in the sources."
_REPLY_WORDS = 40


def tidy(text: str) -> str:
    """doc2dial has spaces before punctuation and in place of apostrophes, and numbers its links."""
    text = re.sub(r" ?\[ ?\d+ ?\]", "", text)
    text = re.sub(r"(?<=[A-Za-z]) (s|t|re|ll|ve|m|d)\b", r"'\1", text)
    return re.sub(r" +([,.;:!?)])", r"\1", text).strip()


def _rule(snippet: str) -> Document:
    """An OR-ShARC rule text is Markdown, and most begin with a heading."""
    heading = re.match(r"#+ *(.*)\n+", snippet)
    text = snippet[heading.end() :] if heading else snippet
    return Document(heading[1].strip() if heading else "", re.sub(r"(?m)^\* ", "- ", text).strip())


def policy_documents(folder: Path) -> dict[str, Document]:
    """Every document that the labels may name."""
    found = {
        f"doc2dial:{number}": Document(tidy(item["title"]), tidy(item["text"]), tidy(item["heading"]))
        for number, item in enumerate(json_lines(folder / "doc2dial/sections.jsonl"))
    }
    snippets = json.loads((folder / "or_sharc/id2snippet.json").read_bytes())
    found |= {f"sharc:{key}": _rule(snippet) for key, snippet in snippets.items()}
    found |= {f"qed:{item['example_id']}": document for item, document in qed(folder)}
    found |= {f"clapnq:{item['id']}": document for item, document in clapnq(folder)}
    for item in json_lines(LABELS / "invented_policies.jsonl"):
        found[item["document"]] = Document(item["title"], item["text"], item["heading"])
    return found


def policy_rows(folder: Path) -> Iterator[Record]:
    known = policy_documents(folder)
    for conversation in json_lines(LABELS / "policy_questions.jsonl"):
        document = known[conversation["document"]]
        history: list[str] = []
        for turn in conversation["turns"]:
            message = turn["message"]
            evidence = document.text[slice(*turn["evidence"])] if "evidence" in turn else ""
            labels = document.labels() | {
                "evidence": evidence,
                "answer": turn.get("answer", ""),
                "standalone": turn.get("standalone", message),
            }
            if "verdict" in turn:
                labels["verdict"] = turn["verdict"]
            yield dialogue_row(history, message, "", **labels)
            history += [message, " ".join(evidence.split()[:_REPLY_WORDS]) or NOT_FOUND]
