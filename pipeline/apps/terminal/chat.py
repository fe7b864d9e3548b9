"""The chat loop, on a terminal or through a pipe."""

import contextlib
import signal
import sys
from collections.abc import Iterator
from pathlib import Path

from rich.text import Text

from knowledge import UserError
from pipeline.api import Groundchat
from pipeline.apps.output import explain, json_line, printable, printable_line, tell
from pipeline.apps.side_knowledge import DEMO_QUESTIONS
from pipeline.apps.terminal import display, prompt
from pipeline.apps.terminal.commands import COMMANDS, Quit, Send, interpret, recall
from pipeline.apps.terminal.library import check_filters, lacks_passages, require_passages
from pipeline.apps.terminal.state import ChatState, ModelsUnavailable
from pipeline.apps.watching import Watcher


def run_chat(
    groundchat: Groundchat,
    paths: list[str],
    *,
    was_named: bool,
    demo: bool,
    name: str | None,
    as_json: bool,
    watch: bool = False,
) -> int:
    """Talk until the input ends. `was_named` says that the user chose the knowledge base."""
    with contextlib.closing(ChatState(groundchat)) as chat, contextlib.ExitStack() as watching:
        if name is not None:
            chat.resume(name)
        # --source names what the knowledge base holds, so the paths must join it there.
        if paths and chat.filters.sources and not was_named:
            raise UserError("Give either PATH or --source; to use both, name a knowledge base or notebook.")
        status = chat.talk_about(paths, keep=was_named) if paths else 0
        # Only someone who is there to read the notice may be given fiction unasked.
        may_offer_demo = sys.stdin.isatty() and not (was_named or chat.filters.sources)
        if demo or (may_offer_demo and lacks_passages(groundchat)):
            chat.use_demo()
            tell("This is the demo, and all fiction: a handbook and news from an invented town.")
            tell("To use your own documents, type /add PATH, or run `groundchat ingest PATH`.")
        check_filters(chat.groundchat, chat.filters)
        if watch:
            watching.callback(Watcher(groundchat if chat.is_demo else chat.groundchat, tell).close)
        if sys.stdin.isatty():
            _talk_on_terminal(chat, as_json)
            return 0
        return _talk_through_pipe(chat, as_json) or status


def _talk_on_terminal(chat: ChatState, as_json: bool) -> None:
    chat.start_loading()
    display.show(_welcome(chat), stderr=True)
    if chat.conversation.turns:
        display.show(recall(chat), stderr=True)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for line in prompt.typed_lines({name: command.meaning for name, command in COMMANDS.items()}):
        try:
            with _stoppable():
                _respond(chat, line, as_json)
        except Quit:
            return
        except KeyboardInterrupt:
            display.show(Text("Stopped.", "dim"), stderr=True)
        except (ModelsUnavailable, BrokenPipeError):
            raise
        except Exception as error:  # whatever went wrong with this line, the conversation is worth keeping
            display.show(Text(printable_line(explain(error)), "red"), stderr=True)


@contextlib.contextmanager
def _stoppable() -> Iterator[None]:
    """Heed Ctrl-C once, and only here: people press it twice, and the second must not end the chat."""

    def stop(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        raise KeyboardInterrupt

    signal.signal(signal.SIGINT, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)


def _talk_through_pipe(chat: ChatState, as_json: bool) -> int:
    require_passages(chat.groundchat)
    status = 0
    for number, line in enumerate(prompt.piped_lines(), start=1):
        try:
            _respond(chat, line, as_json)
        except Quit:
            break
        except (ModelsUnavailable, BrokenPipeError):
            raise
        except Exception as error:
            status = 3
            tell(f"error: line {number}: {explain(error)}")
            if as_json:
                print(json_line({"id": None, "line": number, "error": explain(error)}), flush=True)
    return status


def _respond(chat: ChatState, line: str, as_json: bool) -> None:
    line = printable(line).strip()
    outcome = interpret(chat, line) if line else None
    if isinstance(outcome, Send):
        chat.start_loading()  # before the spinner, which would fight with a download's progress
        with display.while_replying(spin_at_once=True) as on_sentence:
            reply = chat.reply(printable_line(outcome.message), on_sentence)
        try:
            chat.save()
        finally:  # a full disk should not cost the reply as well
            display.print_reply(reply, len(chat.conversation.turns), as_json=as_json)
    elif outcome is not None:
        display.show(outcome, stderr=as_json)


def _welcome(chat: ChatState) -> Text:
    settings = chat.groundchat.settings
    if not settings.use_knowledge:
        about = "No documents are in use, so replies are the model's own words."
    elif chat.is_demo:
        about = f"Try: {' '.join(DEMO_QUESTIONS)}"
    elif sources := chat.filters.sources:
        about = f"Ask about {', '.join(Path(source).name for source in sources)}."
    elif count := chat.groundchat.knowledge_base.document_count:
        about = f"Ask about your {count:,} documents." if count > 1 else "Ask about your document."
    else:
        about = "The knowledge base is empty: type /add PATH, or run `groundchat ingest PATH`."
    if settings.use_knowledge and not settings.verify:
        about += " Replies are not checked against their sources."
    hint = "/help lists the commands. Ctrl-D leaves."
    return Text.assemble(("groundchat", "bold"), "  ", (hint, "dim"), "\n", printable_line(about))
