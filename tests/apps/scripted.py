"""The real command and the real chatbot, with scripted stages for models: `python scripted.py chat`.

The reply quotes the first sentence of the best passage. Some messages do more: "hang" blocks while the
file named by SCRIPTED_HANG exists, "flaky" fails while that named by SCRIPTED_OUTAGE does, "crash" raises,
"recap" lists the earlier messages, "warn" adds a warning, "settings" shows them, and those of `REPLIES`
get theirs. A message with "vaguely" finds only unlikely evidence. SCRIPTED_MODELS=missing fails to load.
Each load adds its process id to the file named by SCRIPTED_LOADS, and "hang" writes its own to its file.
"""

import os
import time
from pathlib import Path

import cli
from knowledge import UserError
from knowledge.sentences import sentence_spans
from pipeline import loading
from pipeline.conversation import Citation, Reply, Trace
from pipeline.stages.evidence import Evidence, Span
from pipeline.stages.generator import Draft
from pipeline.stages.request import Request
from pipeline.stages.verifier import Verdict

STEPS = "1. Unplug the [red]cable[/red].\n2. Hold the button until the light turns blue, " + "and wait, " * 9
STEPS += "patiently.\n   - Then 3*4*2 seconds."
COMMAND = "routerctl reset \\\n    --keep " + "x" * 90
REPLIES = {
    "steps": Reply(
        f"To reset it:\n\n{STEPS}\n\n```sh\n{COMMAND}\n```",
        "quoted",
        (
            Citation("r", "Router", "router.md", "line 3", None, f"To reset it:\n{STEPS}"),
            Citation("c", "Commands", "commands.md", "line 9", None, COMMAND),
        ),
    ),
    "total": Reply(
        "-12.50: the sum of Amount (2 rows).",
        "computed",
        (Citation("e", "", "expenses.csv", "line 2", None, "Item: Tea; Amount: -12.50"),),
        trace=Trace(program="SELECT sum(Amount)"),
        memory={"column": "Amount"},
    ),
    "warn": Reply("Hello.", "social", warnings=("the message was cut",)),
}


class History:
    def read(self, conversation, message):
        return Request(message)


class Selector:
    def select(self, request, hits):
        probability = 0.01 if "vaguely" in request.message else 0.9
        return Evidence(
            tuple(
                Span(hit.passage, sentence_spans(hit.passage.text)[0], probability=probability / rank)
                for rank, hit in enumerate(hits, start=1)
            )
        )


class Generator:
    def __init__(self, settings):
        self.settings = settings

    def generate(self, request, evidence):
        return Draft(evidence.text if evidence else "No idea.")


class Verifier:
    def verify(self, request, evidence, draft):
        return Verdict(objection="scripted")


def answer(request, stages):
    message = request.message
    if message == "hang" and (flag := Path(os.environ.get("SCRIPTED_HANG", "/no/flag"))).exists():
        flag.write_text(str(os.getpid()))
        while flag.exists():
            time.sleep(0.01)
    if message == "crash":
        raise RuntimeError("the model fell over")
    if message.startswith("flaky") and Path(os.environ.get("SCRIPTED_OUTAGE", "/no/flag")).exists():
        raise UserError("the server timed out")
    if message == "recap":
        return Reply(f"You said: {' / '.join(turn.message for turn in request.turns)}", "social")
    if message == "settings":
        return Reply(repr(stages.generator.settings), "social")
    return REPLIES.get(message)


def load_generator(name, settings):
    if os.environ.get("SCRIPTED_MODELS") == "missing":
        raise UserError("The model is missing; run `groundchat download`.")
    if log := os.environ.get("SCRIPTED_LOADS"):
        with Path(log).open("a") as file:
            print(os.getpid(), file=file)
    return Generator(settings)


def swap_stages(assign=setattr):
    assign(loading, "load_history", lambda *_: History())
    assign(loading, "load_selector", lambda *_: Selector())
    assign(loading, "load_generator", load_generator)
    assign(loading, "load_verifier", lambda *_: Verifier())
    assign(loading, "ANSWERERS", {**loading.ANSWERERS, "question": [answer]})


if __name__ in ("__main__", "__mp_main__"):  # the second is a batch's worker
    swap_stages()
if __name__ == "__main__":
    cli.main()
