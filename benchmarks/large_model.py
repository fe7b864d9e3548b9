"""A large model, checked and unchecked, beside the default.

    python benchmarks/large_model.py http://127.0.0.1:8080/v1 SUITE... [--limit 60]

The model writes once for each question, and both of its rows are made from that one text. An outside judge
reads each generated sentence against the passages that the model was given. Quotes need no judge.
"""

import argparse
import json
import re
import tempfile
from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path

from faithfulness import JUDGE

from pipeline.answerers.synthesis.pieces import Splitter
from pipeline.api import Groundchat
from pipeline.conversation import Conversation
from pipeline.evaluation.rightness import Outcome, stands_in
from pipeline.evaluation.suites import read_suite, sample
from pipeline.stages.fixed_replies import fixed_reply
from pipeline.stages.generator.remote import RemoteGenerator

COLUMNS = ("questions", "right", "wrong", "generated", "sentences", "unsupported")


class Remembering(RemoteGenerator):
    """Asks the server once for each prompt, and keeps the passages of the last."""

    def __init__(self, url):
        super().__init__(url)
        self.written, self.sources = {}, []

    def write(self, messages, hear):
        if (key := json.dumps(messages)) not in self.written:
            pieces = []
            is_whole = super().write(messages, pieces.append)
            self.written[key] = "".join(pieces), is_whole
        self.sources += re.findall(r"<source>\n(.*?)\n</source>", messages[-1]["content"], re.DOTALL)
        text, is_whole = self.written[key]
        hear(text)
        return is_whole


def load_judge(name):
    from transformers import pipeline

    model = pipeline("text-classification", name)

    @cache
    def entails(source, claim):
        return model({"text": source, "text_pair": claim}, truncation="only_first")["label"] == "entailment"

    def is_supported(piece, sources):
        if piece.kind == "code":
            return all(stands_in(line, " ".join(sources)) for line in piece.text.split("\n") if line.strip())
        return any(entails(source, piece.text) for source in (*sources, " ".join(sources)))

    return is_supported


def claims_of(reply):
    """A bare yes or no is left to the suite's own verdict."""
    pieces = []
    splitter = Splitter(pieces.append)
    splitter.feed(reply.text.replace(fixed_reply("left_out"), "") if reply.mode == "generated" else "")
    splitter.end(is_whole=True)
    return [each for each in pieces if each.kind != "lead-in" and each.text not in ("Yes.", "No.")]


def measure(chatbot, questions, model, is_supported):
    counts = Counter()
    for question in questions:
        model.sources = []
        conversation = Conversation(list(question.turns))
        reply = chatbot.reply(conversation, question.message, question.knowledge, question.filters)
        sources = model.sources or [
            f"{each.title}. {each.heading}. {each.passage}" for each in reply.citations
        ]
        outcome, claims = Outcome(question, reply), claims_of(reply)
        counts.update(
            questions=1,
            right=outcome.is_right,
            wrong=outcome.is_wrong,
            generated=reply.mode == "generated",
            sentences=len(claims),
            unsupported=sum(not is_supported(claim, sources) for claim in claims),
        )
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("url")
    parser.add_argument("suites", nargs="+", type=Path)
    parser.add_argument("--limit", type=int, default=60, help="the size of each suite's fixed sample")
    parser.add_argument("--judge", default=JUDGE, help="an entailment model")
    options = parser.parse_args()
    suites = [read_suite(folder) for folder in options.suites]
    model, is_supported = Remembering(options.url), load_judge(options.judge)
    print(f"| suite | system | {' | '.join(COLUMNS)} |\n|---|---|{'--:|' * len(COLUMNS)}")
    for suite in suites:
        with tempfile.TemporaryDirectory() as folder, Groundchat(Path(folder, "kb")) as groundchat:
            if documents := suite.documents(Path(folder, "unpacked")):
                groundchat.ingest(*documents)
            checked = replace(groundchat.chatbot, generator=model)
            systems = {"default": groundchat.chatbot, "checked": checked}
            for name, chatbot in (systems | {"unchecked": replace(checked, verifier=None)}).items():
                counts = measure(chatbot, sample(suite.questions, options.limit), model, is_supported)
                figures = " | ".join(str(int(counts[column])) for column in COLUMNS)
                print(f"| {suite.folder.name} | {name} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
