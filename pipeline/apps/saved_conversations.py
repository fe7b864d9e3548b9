"""Conversations kept by name, each a JSON file that only the user can read."""

import json
import os
from contextlib import ExitStack, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self, get_args

from filelock import FileLock, Timeout

from knowledge import UserError, data_home, private_data_home
from pipeline.conversation import Citation, Conversation, Mode, Turn
from pipeline.notebooks import check_name

# Later releases must go on opening every earlier version. Version 1 had no `mode` or `memory`.
FORMAT_VERSION = 2


def private_folder() -> Path:
    """Where everything that the user typed is kept."""
    folder = private_data_home() / "conversations"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def saved_names() -> list[str]:
    """The names of saved conversations, latest first."""
    paths = sorted(private_folder().glob("*.json"), key=lambda path: path.stat().st_mtime, reverse=True)
    return [path.stem for path in paths]


def read_conversation(name: str) -> Conversation:
    """The saved turns, or none where the name is new. The conversation may be open elsewhere."""
    path = _path_of(name)
    if not path.exists():
        return Conversation()
    try:
        saved = json.loads(path.read_bytes())
        if saved["version"] > FORMAT_VERSION:
            raise UserError(f"{path} was saved by a newer groundchat: upgrade to open it")
        return Conversation([_read_turn(**turn) for turn in saved["turns"]])
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"{path} is damaged ({error}): mend it, or use another name") from error


def remove_abandoned_drafts() -> None:
    """Delete what chats that were killed while saving have left."""
    for draft in (data_home() / "conversations").glob("*.tmp"):
        lock = draft.with_suffix(".lock")
        if not lock.exists():
            draft.unlink(missing_ok=True)
            continue
        with suppress(Timeout), FileLock(lock, timeout=0):
            draft.unlink(missing_ok=True)


class SavedConversation:
    """A name that this chat holds until `close`, so that two chats never overwrite each other's turns."""

    def __init__(self, name: str, *, must_be_new: bool = False) -> None:
        self.name = name
        self.path = _path_of(name)
        self._lock = FileLock(self.path.with_suffix(".lock"), thread_local=False)
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            raise UserError(f'"{name}" is open in another chat: close that, or use another name') from None
        try:
            if must_be_new and self.path.exists():
                raise UserError(f'"{name}" is taken: choose another name, or continue it with /resume {name}')
            self.opened_with = read_conversation(name)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._lock.release()

    def write(self, conversation: Conversation) -> None:
        """Replace the file in one step: a crash leaves either the old turns or the new."""
        saved = {"version": FORMAT_VERSION, "turns": [asdict(turn) for turn in conversation.turns]}
        draft = self.path.with_suffix(".tmp")
        try:
            draft.unlink(missing_ok=True)
            _write_privately(draft, json.dumps(saved, ensure_ascii=False, indent=1).encode())
            draft.replace(self.path)
        finally:
            draft.unlink(missing_ok=True)

    def move_to(self, other: "SavedConversation") -> None:
        """Rename the conversation, to a name that is held with `must_be_new`."""
        self.path.replace(other.path)

    def delete(self) -> None:
        self.path.unlink(missing_ok=True)


def _path_of(name: str) -> Path:
    check_name(name, "conversation")
    return private_folder() / f"{name}.json"


def _write_privately(path: Path, content: bytes) -> None:
    """Where the system allows, the file has no name until it is whole, so a kill leaves nothing behind."""

    def fill(descriptor: int) -> None:
        with os.fdopen(descriptor, "wb", closefd=False) as file:
            file.write(content)
        os.fsync(descriptor)

    with ExitStack() as opened:
        with suppress(AttributeError, OSError):
            opened.callback(os.close, nameless := os.open(path.parent, os.O_TMPFILE | os.O_WRONLY, 0o600))
            fill(nameless)
            # With a folder's descriptor, Python links what the path leads to, and not the path itself.
            os.link(f"/proc/self/fd/{nameless}", path, src_dir_fd=nameless)
            return
        opened.callback(os.close, named := os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        fill(named)


def _read_turn(message: str, reply: str, citations: list[dict[str, str]], **more: Any) -> Turn:
    turn = Turn(message, reply, tuple(Citation(**citation) for citation in citations), **more)
    if not (isinstance(message, str) and isinstance(reply, str)):
        raise TypeError("a turn is not text")
    if turn.mode not in (None, *get_args(Mode)) or not isinstance(turn.memory, dict):
        raise TypeError("a turn's mode or memory is not one that groundchat writes")
    return turn
