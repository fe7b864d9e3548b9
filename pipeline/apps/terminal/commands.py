"""The chat's slash commands."""

import difflib
import os
import re
import shlex
from collections.abc import Callable
from typing import NamedTuple

from rich.console import Group, RenderableType
from rich.text import Text

from knowledge import UserError
from knowledge.paths import canonical
from pipeline.apps.output import printable_line, tell
from pipeline.apps.saved_conversations import saved_names
from pipeline.apps.terminal import display
from pipeline.apps.terminal.library import require_passages
from pipeline.apps.terminal.state import ChatState

# One word after the slash, so that "/etc/hosts holds what?" is a message.
_COMMAND = re.compile(r"(/[A-Za-z?]*)(?:\s+(.*))?", re.DOTALL)
_ALIASES = {"/": "/help", "/?": "/help", "/exit": "/quit", "/q": "/quit", "/bye": "/quit", "/clear": "/reset"}
_TURNS_RECALLED = 3
_PASSAGES_SHOWN = 5


class Quit(Exception):
    """The user is leaving."""


class Command(NamedTuple):
    argument: str
    meaning: str
    # Returns a message to send, something to show, or nothing.
    run: Callable[[ChatState, str], "Send | RenderableType | None"]


class Send(NamedTuple):
    message: str


def interpret(chat: ChatState, line: str) -> Send | RenderableType | None:
    """Run the line if it is a command; otherwise it is a message to send."""
    match = _COMMAND.fullmatch(line)
    if not match:
        return Send(line)
    name = _ALIASES.get(match[1].lower(), match[1].lower())
    if name not in COMMANDS:
        close = difflib.get_close_matches(name, COMMANDS, n=1)
        raise UserError(f"There is no {name}. " + (f"Did you mean {close[0]}?" if close else "Try /help."))
    if match[2] and not COMMANDS[name].argument:
        raise UserError(f"{name} takes nothing after it.")
    return COMMANDS[name].run(chat, match[2] or "")


def recall(chat: ChatState) -> RenderableType:
    """Where a resumed conversation left off."""
    turns = chat.conversation.turns
    parts: list[RenderableType] = [Text(f'Resumed "{chat.name}" after turn {len(turns)}.', "dim")]
    for turn in turns[-_TURNS_RECALLED:]:
        said = Text.assemble(("you › ", "bold green"), printable_line(turn.message))
        parts += [Text(), said, display.styled_reply(turn.reply, turn.citations)]
    return Group(*parts)


def _help(chat: ChatState, _: str) -> RenderableType:
    commands = [(f"{name} {command.argument}", command.meaning) for name, command in COMMANDS.items()]
    keys = [("Ctrl-C", "Stop a reply, or clear the line"), ("↑, Ctrl-R", "Find what you typed before")]
    return display.two_columns(commands + keys)


def _sources(chat: ChatState, _: str) -> RenderableType:
    turns = chat.conversation.turns
    if chat.last_reply and chat.last_reply.nearest:
        return Group(
            Text("Nearest, though not an answer:", "yellow"), display.sources(chat.last_reply.nearest)
        )
    if not turns or not turns[-1].citations:
        return Text("The last reply has no source." if turns else "Ask something first.")
    return display.sources(turns[-1].citations)


def _why(chat: ChatState, _: str) -> RenderableType:
    return display.explanation(chat.last_reply) if chat.last_reply else Text("Ask something first.")


def _search(chat: ChatState, query: str) -> RenderableType:
    query = query or (chat.last_reply.trace.query if chat.last_reply else "")
    if not query:
        raise UserError("Say what to look for: /search WORDS.")
    require_passages(chat.groundchat)
    hits = chat.groundchat.search(query, _PASSAGES_SHOWN, chat.filters)
    return display.search_results(hits) if hits else Text("No passage matches.")


def _add(chat: ChatState, argument: str) -> None:
    if not argument:
        raise UserError("Say what to add: /add PATH, or /add URL.")
    chat.add(_split_paths(argument))
    chat.start_loading()


def _split_paths(argument: str) -> list[str]:
    """One path as typed, spaces and all, or paths as a shell takes them, as when files are dragged in."""
    if os.path.exists(canonical(argument)):  # noqa: PTH110 (Path.exists raises on a long list of names)
        return [argument]
    try:
        return shlex.split(argument)
    except ValueError:  # a lone quote
        return [argument]


def _save(chat: ChatState, name: str) -> None:
    if not (name := name or chat.name or ""):
        raise UserError("Give it a name: /save NAME.")
    chat.save_as(name)
    tell(f"Saving every turn. To come back: groundchat chat --name {shlex.quote(name)}")


def _resume(chat: ChatState, name: str) -> RenderableType:
    names = saved_names()
    listing = (
        f"Saved conversations: {', '.join(names)}." if names else "Nothing is saved yet: try /save NAME."
    )
    if not name:
        return Text(printable_line(listing))
    if name not in names:
        raise UserError(f'There is no "{name}". {listing}')
    chat.resume(name)
    return recall(chat)


def _reset(chat: ChatState, _: str) -> None:
    kept = f' "{chat.name}" stays saved.' if chat.name else ""
    chat.reset()
    tell(f"Starting a new conversation.{kept}")


def _quit(chat: ChatState, _: str) -> None:
    raise Quit


COMMANDS = {
    "/more": Command("", "Hear more on the same subject", lambda chat, _: Send("Tell me more.")),
    "/sources": Command("", "Show the last quote in its passage", _sources),
    "/why": Command("", "Show the query, candidates, their chances and timings", _why),
    "/search": Command("[WORDS]", "Show the passages that match these, or the last question", _search),
    "/add": Command("PATH", "Add a file, folder or URL to the knowledge base", _add),
    "/save": Command("NAME", "Keep this conversation", _save),
    "/resume": Command("[NAME]", "Continue a saved conversation, or list them", _resume),
    "/reset": Command("", "Start a new conversation", _reset),
    "/help": Command("", "Show this list", _help),
    "/quit": Command("", "Leave (or press Ctrl-D)", _quit),
}
