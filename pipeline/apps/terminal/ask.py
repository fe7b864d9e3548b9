"""One question, one reply."""

from pathlib import Path

from knowledge import UserError
from pipeline import loading
from pipeline.apps.knowledge_choice import choose_knowledge
from pipeline.apps.terminal.display import print_reply
from pipeline.apps.terminal.library import require_passages
from pipeline.apps.terminal.output import printable_line
from pipeline.conversation import Conversation
from pipeline.settings import Settings


def run_ask(message: str, directory: Path | None, settings: Settings, *, as_json: bool = False) -> None:
    message = printable_line(message)
    if not message:
        raise UserError('The message is empty; try groundchat ask "What do you have?"')
    base = choose_knowledge(directory, settings)
    require_passages(base)
    print_reply(loading.load_chatbot(base, settings).reply(Conversation(), message), 1, as_json=as_json)
