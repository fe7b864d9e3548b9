"""How well replies keep to their sources.

    python benchmarks/faithfulness.py replies REPLIES.jsonl    # an outside judge reads a batch's output
    python benchmarks/faithfulness.py begin BEGIN.tsv          # our verifier against people's labels

The judge, facebook/bart-large-mnli, has no part in the product or its training.
"""

import csv
import json
import sys
import time
from pathlib import Path

from knowledge import Passage
from knowledge.sentences import sentence_spans
from pipeline.settings import SHIPPED_WEIGHTS
from pipeline.stages.evidence import Span
from pipeline.stages.verifier.entailment import load_verifier

JUDGE = "facebook/bart-large-mnli"


def judge_replies(path):
    from transformers import pipeline

    judge = pipeline("text-classification", JUDGE)
    records = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    pairs = [
        {
            "text": " ".join(f"{c['title']}. {c['quote']}" for c in record["citations"]),
            "text_pair": record["reply"],
        }
        for record in records
        if record.get("mode") == "generated"
    ]
    doubted = [pair for pair in pairs if judge(pair)["label"] != "entailment"]
    for pair in doubted:
        print(f"{pair['text']}\n  -> {pair['text_pair']}", file=sys.stderr)
    print(f"{len(pairs) - len(doubted)} of {len(pairs)} generated replies are entailed")


def score_on_begin(path):
    """A reply passes if each of its sentences does."""
    verifier = load_verifier(SHIPPED_WEIGHTS / "verifier")
    passed, started = {}, time.process_time()
    with path.open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            text, reply = row["knowledge"], row["response"]
            source = [Span(Passage(0, "", "", "", "", None, None, "", text), (0, len(text)))]
            verdicts = (verifier.supports(reply[start:end], source) for start, end in sentence_spans(reply))
            passed.setdefault(row["begin_label"], []).append(bool(reply.strip()) and all(verdicts))
    for label, verdicts in sorted(passed.items()):
        print(f"{label}: {sum(verdicts)} of {len(verdicts)} passed")
    seconds = (time.process_time() - started) / sum(map(len, passed.values()))
    print(f"{1000 * seconds:.0f} ms of processor time for each reply")


if __name__ == "__main__":
    tasks = {"replies": judge_replies, "begin": score_on_begin}
    if len(sys.argv) != 3 or sys.argv[1] not in tasks:
        sys.exit(__doc__)
    tasks[sys.argv[1]](Path(sys.argv[2]))
