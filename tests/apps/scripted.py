"""The real command with a scripted chatbot in place of the models: `python scripted.py chat`.

The chatbot quotes the first sentence of the best passage. Some messages do more:
"hang" blocks while the file named by SCRIPTED_HANG exists, "crash" raises, "recap" lists the earlier
messages, "warn" adds a warning, and "settings" shows them. SCRIPTED_MODELS=missing fails to load.
Each load adds its process id to the file named by SCRIPTED_LOADS, and "hang" writes its own to its file.
"""

import os
import re
import sys
import time
from pathlib import Path

import cli
from knowledge import UserError
from pipeline.conversation import Candidate, Citation, Reply, Trace, Turn


class ScriptedChatbot:
    def __init__(self, knowledge_base, settings):
        self.knowledge_base = knowledge_base
        self.settings = settings

    def reply(self, conversation, message, knowledge=None, filters=None):
        reply = self._reply(conversation, message, knowledge)
        conversation.turns.append(Turn(message, reply.text, reply.citations))
        return reply

    def _reply(self, conversation, message, knowledge):
        if message == "hang" and (flag := Path(os.environ.get("SCRIPTED_HANG", "/no/flag"))).exists():
            flag.write_text(str(os.getpid()))
            while flag.exists():
                time.sleep(0.01)
        if message == "crash":
            raise RuntimeError("the model fell over")
        if message == "recap":
            return Reply(f"You said: {' / '.join(turn.message for turn in conversation.turns)}", "social")
        if message == "warn":
            return Reply("Hello.", "social", warnings=("the message was cut",))
        if message == "settings":
            return Reply(repr(self.settings), "social")
        if knowledge is not None:
            return Reply(" ".join(knowledge), "quoted")
        return self._quote(message)

    def _quote(self, message):
        for hit in self.knowledge_base.search(message, 1, self.settings.filters):
            found = hit.passage
            quote = re.split(r"(?<=\.) ", found.text)[0]
            place = found.doc_id, found.title, found.source, found.location, found.date
            trace = Trace(f"query for {message}", (Candidate(found.title, quote, hit.score, 7.25),), 0.9)
            citation = Citation(*place, quote, passage=found.text)
            return Reply(quote, "quoted", (citation,), {"select": 70, "total": 200}, trace=trace)
        return Reply("The sources don't say.", "abstained")


def load_chatbot(knowledge_base, settings):
    if os.environ.get("SCRIPTED_MODELS") == "missing":
        raise UserError("The model is missing; run `groundchat download`.")
    if log := os.environ.get("SCRIPTED_LOADS"):
        with Path(log).open("a") as file:
            print(os.getpid(), file=file)
    return ScriptedChatbot(knowledge_base, settings)


def is_ready(settings):
    return settings.generator is None


def fingerprint(settings):
    return repr(settings)


if __name__ == "__main__":
    sys.modules["pipeline.loading"] = sys.modules[__name__]
    cli.main()
