"""Where messages come from: a line editor on a terminal, plain lines from a pipe."""

import sys
from collections.abc import Iterable, Iterator, Mapping

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.history import FileHistory
from prompt_toolkit.output import create_output

from pipeline.apps.output import tell
from pipeline.apps.saved_conversations import private_folder, saved_names


def piped_lines() -> Iterator[str]:
    # As bytes, so that a line is answered as soon as it arrives, whatever the locale.
    for line in sys.stdin.buffer:
        yield line.decode("utf-8-sig", errors="replace")


def typed_lines(commands: Mapping[str, str]) -> Iterator[str]:
    """What the user types, until Ctrl-D. `commands` maps the commands to complete to their meanings."""
    history = private_folder() / "typed-lines.txt"
    history.touch(mode=0o600)
    editor: PromptSession[str] = PromptSession(
        [("bold ansigreen", "you › ")],
        history=FileHistory(history),
        completer=CommandCompleter(commands),
        reserve_space_for_menu=4,
        output=create_output(sys.stderr),  # standard output may be going to a file
    )
    while True:
        try:
            print(file=sys.stderr)
            yield editor.prompt()
        except KeyboardInterrupt:
            if not editor.default_buffer.text:
                tell("To leave, press Ctrl-D or type /quit.")
        except EOFError:
            return


class CommandCompleter(Completer):
    """Completes commands, the path after /add and the name after /resume."""

    def __init__(self, commands: Mapping[str, str]) -> None:
        self._commands = commands

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterable[Completion]:
        command, space, argument = document.text_before_cursor.partition(" ")
        if command == "/add" and space:
            return PathCompleter(expanduser=True).get_completions(Document(argument), event)
        if command == "/resume" and space:
            return (Completion(name, -len(argument)) for name in saved_names() if name.startswith(argument))
        if space or not command.startswith("/"):
            return ()
        return (
            Completion(name, -len(command), display_meta=meaning)
            for name, meaning in self._commands.items()
            if name.startswith(command)
        )
