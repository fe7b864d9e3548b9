"""Build the verifier's rows: yes/no questions with their verdicts, and claims, supported or not.

    python -m training_data.entailment DATA_FOLDER ROWS.jsonl... OUT.jsonl

ROWS are the rows of the other stages. A claim's row has a supported sentence as its reply, and
unsupported ones as its `candidates`. labels/entailment.jsonl and labels/list_items.jsonl are model-written.
"""

import csv
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from random import Random

from knowledge.sentences import sentence_spans
from pipeline.stages.words import coverage, one_line
from training_data.false_claims import false_claim
from training_data.policies import policy_documents
from training_data.public_rows import LABELS, Document, Record, dialogue_row, json_lines

ALTERED_REPLIES = 1700
ALTERED_RULES = 500
FAQ_ENTRIES = 300
PERSONAL_REPLIES = 600
WRITTEN_CLAIM_REPEATS = 2  # they are few, and the only ones that paraphrase freely

_VERDICT = re.compile(r"(Yes|No)[,.] ")
_POLAR = re.compile(r"(?i)(is|are|can|do|does|did|was|were|will|must|should|may|has|have)\b(?!.* or )")
_PERSONAL = re.compile(r"(?i)\b(i|me|my|love|awesome|cool|great|wow)\b|\?")
_OPENERS = ("Well, ", "Yes, ", "Actually, ", "Yeah ", "According to the passage, ", "The text says that ")


def _claim_row(document: Document, evidence: str, claim: str, *false_claims: str) -> Record:
    labels = document.labels() | {"evidence": evidence, "candidates": list(false_claims)}
    return dialogue_row([], evidence, claim, **labels)


def _sentences(text: str) -> list[str]:
    return [one_line(text[start:end]) for start, end in sentence_spans(text)]


def written_rows(folder: Path, chance: Random) -> Iterator[Record]:
    known = policy_documents(folder)
    for item in json_lines(LABELS / "entailment.jsonl"):
        document = known[item["document"]]
        for question in item["questions"]:
            labels = {"evidence": document.text[slice(*question["evidence"])], "verdict": question["verdict"]}
            yield dialogue_row([], question["message"], "", **labels, **document.labels())
        for claim in item["claims"] * WRITTEN_CLAIM_REPEATS:
            sides = [claim["claim"]] if claim["supported"] else ["", claim["claim"]]
            yield _claim_row(document, document.text[slice(*claim["evidence"])], *sides)


def list_rows(folder: Path, chance: Random) -> Iterator[Record]:
    """Each item stands under a heading of either sense, so that only the heading can decide."""
    for group in json_lines(LABELS / "list_items.jsonl"):
        for item, question in group["items"].items():
            for verdict in ("yes", "no", "yes", "no"):
                others = chance.sample([other for other in group["items"] if other != item], 2)
                shown = chance.sample([item, *others], 3) if chance.random() < 0.6 else [item]
                title, heading = chance.choice(group["titles"]), chance.choice(group["headings"][verdict])
                text = "\n".join(f"- {each}" for each in shown)
                leads_in = chance.random() < 0.3
                document = (
                    Document(title, f"{heading}:\n{text}") if leads_in else Document(title, text, heading)
                )
                yield dialogue_row(
                    [], question, "", evidence=document.text, verdict=verdict, **document.labels()
                )
            says = f"{heading}: {item.lower()}."
            yield _claim_row(document, document.text, says, f"{item} is {others[0].lower()}.")


def faq_rows(folder: Path, chance: Random) -> Iterator[Record]:
    """An answer that opens with its verdict, mostly with that word taken away."""
    domains = json.loads((folder / "dstc11_track5/data/knowledge.json").read_bytes())
    entries = [
        (place, faq) for each in domains.values() for place in each.values() for faq in place["faqs"].values()
    ]
    chance.shuffle(entries)
    for word in ("Yes", "No"):
        found = [(place, faq) for place, faq in entries if faq["answer"].startswith(f"{word}, ")]
        for place, faq in found[: FAQ_ENTRIES // 2]:
            bare = faq["answer"].removeprefix(f"{word}, ")
            text = chance.choice(
                [bare, bare, f"{faq['question']} {word}.", f"Q: {faq['question']} A: {bare}"]
            )
            labels = Document(place["name"].title(), text).labels()
            yield dialogue_row([], faq["question"], "", evidence=text, verdict=word.lower(), **labels)


def wizard_rows(folder: Path, chance: Random) -> Iterator[Record]:
    """People's replies, labelled by their words. Every sentence that BEGIN has is left out."""
    in_begin = set()
    for path in folder.glob("begin/*/*.tsv"):
        with path.open(encoding="utf-8") as file:
            rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
            in_begin |= {re.sub(r"\W", "", row["knowledge"].lower()) for row in rows}
    pairs = [
        (knowledge[0], one_line(reply))
        for dialogue in json.loads((folder / "wow_seen/data/wow/valid.json").read_bytes())
        for (_, reply), knowledge in zip(dialogue["dialogue"], dialogue["meta"], strict=False)
        if knowledge and re.sub(r"\W", "", knowledge[0].lower()) not in in_begin
    ]
    asides = [
        each for _, reply in pairs for each in _sentences(reply) if _PERSONAL.search(each) and len(each) < 45
    ]
    unsupported = []
    for source, reply in pairs:
        shared, is_personal = coverage(reply, source), bool(_PERSONAL.search(reply))
        if shared >= 0.8 and not is_personal:
            aside = chance.choice(asides)
            altered = false_claim(reply, source, chance.choice(pairs)[0], chance)[0]
            false = chance.choice([f"{aside} {reply}", f"{reply} {aside}", altered or aside])
            yield _claim_row(Document("", source), source, reply, false)
        elif shared < 0.45 or (is_personal and shared < 0.8):
            unsupported.append((-shared, source, reply))
    for _, source, reply in sorted(unsupported)[:PERSONAL_REPLIES]:  # the nearest to their sources
        yield _claim_row(Document("", source), source, "", reply)


def polar_rows(rows: list[Record]) -> Iterator[Record]:
    for row in rows:
        *history, message, reply = row["messages"]
        opening = _VERDICT.match(reply["content"]) if row.get("evidence") else None
        verdict = row.get("verdict") or (opening[1].lower() if opening else "")
        if verdict or (row.get("evidence") == "" and _POLAR.match(message["content"])):
            messages = [*history, message, {"role": "assistant", "content": ""}]
            yield row | {"messages": messages, "verdict": verdict, "act": "polar"}


def altered_rows(rows: list[Record], chance: Random) -> Iterator[Record]:
    """Replies, and sentences of rules and manuals, each beside a copy with an error."""
    made: dict[bool, list[tuple[float, Record]]] = {True: [], False: []}
    for row in rows:
        evidence, reply = row.get("evidence"), _VERDICT.sub("", row["messages"][-1]["content"])
        if not evidence or len(evidence.split()) > 60 or not row.get("knowledge"):
            continue
        document = Document(row.get("title", ""), row["knowledge"][0], row.get("heading", ""))
        claim = reply or chance.choice(_sentences(evidence))
        claim = claim[:1].upper() + claim[1:]
        false, weight = false_claim(claim, one_line(evidence), document.text, chance)
        if false and claim.endswith("."):
            opener = chance.choice(_OPENERS) if chance.random() < 0.1 else ""
            priority = chance.random() ** (1 / weight)  # a weighted sample, which favours the rare kinds
            made[bool(reply)].append(
                (priority, _claim_row(document, evidence, opener + claim, opener + false))
            )
    for is_reply, count in ((True, ALTERED_REPLIES), (False, ALTERED_RULES)):
        yield from (row for _, row in sorted(made[is_reply], key=lambda pair: -pair[0])[:count])


def main(folder: Path, row_files: list[Path], out: Path) -> None:
    chance, given = Random(0), [row for path in row_files for row in json_lines(path)]
    sources = {
        each.__name__: each(folder, chance) for each in (written_rows, list_rows, faq_rows, wizard_rows)
    }
    sources |= {"polar_rows": polar_rows(given), "altered_rows": altered_rows(given, chance)}
    with out.open("w", encoding="utf-8") as file:
        for name, source in sources.items():
            rows = list(source)
            file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
            print(f"{name}: {len(rows)}", file=sys.stderr)


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), [Path(name) for name in sys.argv[2:-1]], Path(sys.argv[-1]))
