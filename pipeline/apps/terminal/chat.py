"""The chat loop, on a terminal or through a pipe."""

import contextlib
import signal
import sys
from collections.abc import Iterator
from pathlib import Path

from rich.console import Console
from rich.text import Text

from pipeline.apps.knowledge_choice import is_demo
from pipeline.apps.terminal import display, prompt
from pipeline.apps.terminal.commands import COMMANDS, Quit, Send, interpret, recall
from pipeline.apps.terminal.library import require_passages
from pipeline.apps.terminal.output import explain, json_line, printable, printable_line, tell
from pipeline.apps.terminal.state import ChatState, ModelsUnavailable
from pipeline.settings import Settings


def run_chat(
    paths: list[str], directory: Path | None, settings: Settings, *, name: str | None, as_json: bool
) -> int:
    """Talk until the input ends. Returns the exit status."""
    with contextlib.closing(ChatState(directory, settings)) as chat:
        if name is not None:
            chat.resume(name)
        status = chat.add(paths, alone=True) if paths else 0
        chat.open_knowledge()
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
    require_passages(chat.knowledge_base)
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
        with Console(stderr=True).status(""):
            reply = chat.reply(printable_line(outcome.message))
        try:
            chat.save()
        finally:  # a full disk should not cost the reply as well
            display.print_reply(reply, len(chat.conversation.turns), as_json=as_json)
    elif outcome is not None:
        display.show(outcome, stderr=as_json)


def _welcome(chat: ChatState) -> Text:
    base = chat.knowledge_base
    if base is None:
        about = "No documents are in use, so replies are the model's own words."
    elif is_demo(base):
        about = "Try: Who was Mara Voss? When does the bridge reopen? What do otters eat?"
    elif sources := chat.settings.filters.sources:
        about = f"Ask about {', '.join(Path(source).name for source in sources)}."
    elif count := base.document_count:
        about = f"Ask about your {count:,} documents." if count > 1 else "Ask about your document."
    else:
        about = "The knowledge base is empty: type /add PATH, or run `groundchat ingest PATH`."
    if base is not None and not chat.settings.verify:
        about += " Replies are not checked against their sources."
    hint = "/help lists the commands. Ctrl-D leaves."
    return Text.assemble(("groundchat", "bold"), "  ", (hint, "dim"), "\n", printable_line(about))
