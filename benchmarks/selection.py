"""How well knowledge is chosen on people's chit-chat, from Wizard of Wikipedia's test dialogues.

python benchmarks/selection.py rated FILE.json...    # WOW++: was the chosen sentence rated relevant?
python benchmarks/selection.py linking test.json     # does linking find the sentence that the wizard ticked?
"""

import json
import random
import sys
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from knowledge import Hit, KnowledgeBase, Passage, ingest
from pipeline.conversation import split_transcript
from pipeline.loading import load_history, load_selector
from pipeline.runtime.encoders import load_encoder
from pipeline.runtime.language_models import load_language_model
from pipeline.settings import RANKER_BASE, SHIPPED_WEIGHTS
from pipeline.stages.retriever.bm25 import InlineRetriever
from pipeline.stages.selector.inputs import Pair, relevance
from pipeline.training.datasets import read_file
from pipeline.training.linking import link, shortlist

LINKED_ROWS = 200


def read_context(history, turns):
    roles = ["user" if (len(turns) - index) % 2 else "assistant" for index in range(len(turns))]
    messages = [{"role": role, "content": text} for role, text in zip(roles, turns, strict=True)]
    conversation, message = split_transcript(messages)
    return replace(history.read(conversation, message), turns=tuple(conversation.turns))


def score_rated(paths):
    """Each system must choose one sentence. Contexts with no relevant one are left out."""
    history, selector = (
        load_history(SHIPPED_WEIGHTS / "history"),
        load_selector(str(SHIPPED_WEIGHTS / "selector")),
    )
    stock = load_encoder(RANKER_BASE, "classification")
    for path in paths:
        right = defaultdict(list)
        for context in json.loads(path.read_bytes()).values():
            rated = context["annotated_sentences"]
            is_relevant = [each["relevance"] == "relevant" for each in rated]
            if not any(is_relevant) or not context["turns"]:
                continue
            request, retriever = read_context(history, context["turns"]), InlineRetriever([])
            pairs = [each["label"].partition(" <knowledge_separator> ")[::2] for each in rated]
            retriever.passages = [
                Passage(number, "", title, "", "", None, None, "", text)
                for number, (title, text) in enumerate(pairs)
            ]
            hits: list[Hit] = retriever.retrieve(request)
            best = selector.select(request, hits).best
            right["chance"].append(np.mean(is_relevant))
            right["BM25"].append(is_relevant[hits[0].passage.id])
            right["stock cross-encoder"].append(
                is_relevant[relevance(stock, [Pair(request.message, *each) for each in pairs]).argmax()]
            )
            right["groundchat"].append(is_relevant[best.passage.id])
        figures = ", ".join(f"{name} {np.mean(marks):.1%}" for name, marks in right.items())
        print(f"{path.name}, {len(right['chance'])} contexts: {figures}")


def score_linking(paths):
    """Every ticked sentence goes into one knowledge base, and rows are linked without theirs."""
    rows = [row for path in paths for row in read_file(path) if row.knowledge]
    model = load_language_model(str(SHIPPED_WEIGHTS / "generator"))
    with tempfile.TemporaryDirectory() as folder:
        corpus, texts = Path(folder, "corpus.jsonl"), dict.fromkeys(row.knowledge[0] for row in rows)
        corpus.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts), encoding="utf-8")
        ingest([corpus], Path(folder, "kb"))
        marks = []
        with KnowledgeBase(Path(folder, "kb")) as knowledge_base:
            for row in random.Random(0).sample(rows, min(len(rows), LINKED_ROWS)):
                bare, ticked = replace(row, knowledge=()), (row.knowledge[0].strip(),)
                first = next(iter(shortlist(bare, knowledge_base)), bare).knowledge
                linked = link(bare, knowledge_base, model).knowledge
                marks.append(
                    (first == ticked, bool(linked), linked == ticked, bool(linked) and first == ticked)
                )
    by_search, linked, by_likelihood, both = np.sum(marks, axis=0)
    print(f"{len(marks)} rows, {len(texts):,} sentences. BM25's first is right for {by_search}.")
    print(f"Likelihood links {linked}, {by_likelihood} rightly; on those, BM25 is right for {both}.")


if __name__ == "__main__":
    tasks = {"rated": score_rated, "linking": score_linking}
    if len(sys.argv) < 3 or sys.argv[1] not in tasks:
        sys.exit(__doc__)
    tasks[sys.argv[1]]([Path(name) for name in sys.argv[2:]])
