"""Conversations kept by name, each a JSON file that only the user can read."""

import json
import os
import re
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from knowledge import UserError, data_home
from pipeline.conversation import Citation, Conversation, Turn

# Later releases must go on opening every earlier version.
FORMAT_VERSION = 1
# No separators and no leading dot, so a name cannot leave the folder.
_NAME = re.compile(r"\w[\w .-]{0,49}")


def private_folder() -> Path:
    """Where everything that the user typed is kept."""
    folder = data_home() / "conversations"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def saved_names() -> list[str]:
    """The names of saved conversations, latest first."""
    paths = sorted(private_folder().glob("*.json"), key=lambda path: path.stat().st_mtime, reverse=True)
    return [path.stem for path in paths]


class SavedConversation:
    """A name that this chat holds until `close`, so that two chats never overwrite each other's turns."""

    def __init__(self, name: str, *, must_be_new: bool = False) -> None:
        if not _NAME.fullmatch(name):
            raise UserError(
                f'"{name}" cannot name a conversation: use up to 50 letters, digits, spaces, dots and '
                "dashes, starting with a letter or digit"
            )
        self.name = name
        self.path = private_folder() / f"{name}.json"
        self._lock = FileLock(self.path.with_suffix(".lock"))
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            raise UserError(f'"{name}" is open in another chat: close that, or use another name') from None
        try:
            if must_be_new and self.path.exists():
                raise UserError(f'"{name}" is taken: choose another name, or continue it with /resume {name}')
            self.opened_with = self._read()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._lock.release()

    def _read(self) -> Conversation:
        """The saved turns, or none where the name is new."""
        if not self.path.exists():
            return Conversation()
        try:
            saved = json.loads(self.path.read_bytes())
            if saved["version"] > FORMAT_VERSION:
                raise UserError(f"{self.path} was saved by a newer groundchat: upgrade to open it")
            return Conversation([_read_turn(**turn) for turn in saved["turns"]])
        except (ValueError, KeyError, TypeError) as error:
            raise UserError(f"{self.path} is damaged ({error}): mend it, or use another name") from error

    def write(self, conversation: Conversation) -> None:
        """Replace the file in one step: a crash leaves either the old turns or the new."""
        saved = {"version": FORMAT_VERSION, "turns": [asdict(turn) for turn in conversation.turns]}
        descriptor, draft = tempfile.mkstemp(dir=self.path.parent, suffix=".tmp")  # readable by us alone
        try:
            with os.fdopen(descriptor, "w", encoding="utf-8") as file:
                json.dump(saved, file, ensure_ascii=False, indent=1)
                file.flush()
                os.fsync(descriptor)
            Path(draft).replace(self.path)
        finally:
            Path(draft).unlink(missing_ok=True)


def _read_turn(message: str, reply: str, citations: list[dict[str, str]], **more: Any) -> Turn:
    if not (isinstance(message, str) and isinstance(reply, str)):
        raise TypeError("a turn is not text")
    return Turn(message, reply, tuple(Citation(**citation) for citation in citations), **more)
