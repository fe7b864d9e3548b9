"""One question, one reply."""

from knowledge import UserError
from pipeline.api import Groundchat
from pipeline.apps.output import printable_line
from pipeline.apps.terminal.display import print_reply, while_replying
from pipeline.apps.terminal.library import check_filters, require_passages


def run_ask(groundchat: Groundchat, message: str, *, as_json: bool = False) -> None:
    message = printable_line(message)
    if not message:
        raise UserError('The message is empty; try groundchat ask "What do you have?"')
    require_passages(groundchat)
    check_filters(groundchat)
    with while_replying(spin_at_once=False) as on_sentence:  # a first run draws its downloads meanwhile
        reply = groundchat.chat().send(message, on_sentence=on_sentence)
    print_reply(reply, 1, as_json=as_json)
