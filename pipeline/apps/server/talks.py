"""The conversations that pages have open. One with a name is a saved conversation, as in the terminal."""

import secrets
import threading
from collections import OrderedDict
from dataclasses import dataclass, field

from starlette.exceptions import HTTPException

from knowledge import UserError
from pipeline.apps.saved_conversations import SavedConversation, read_conversation, saved_names
from pipeline.conversation import Conversation, Reply

MOST_OPEN = 100


@dataclass
class Talk:
    """Its name is held only for each write, so an open page never locks the terminal out."""

    id: str = field(default_factory=secrets.token_urlsafe)
    name: str | None = None
    conversation: Conversation = field(default_factory=Conversation)
    replies: dict[int, Reply] = field(default_factory=dict)  # by turn; a saved turn holds less than these

    def reply(self, number: int) -> Reply:
        if not 0 <= number < len(self.conversation.turns):
            raise UserError("The conversation has no such turn.")
        turn = self.conversation.turns[number]
        mode = turn.mode or ("quoted" if turn.citations else "social")
        return self.replies.get(number) or Reply(turn.reply, mode, turn.citations, memory=turn.memory)

    def draft(self) -> Conversation:
        """A copy for one turn, which counts only if it is then passed to `accept`."""
        if self.name:
            with SavedConversation(self.name) as saved:
                self._catch_up(saved)
        # The encoder's cache is moved rather than shared, since a stopped turn may still be using it.
        state, self.conversation.state = self.conversation.state, None
        return Conversation(list(self.conversation.turns), state)

    def accept(self, draft: Conversation, reply: Reply) -> None:
        if not self.name:
            self._append(draft, reply)
            return
        with SavedConversation(self.name) as saved:
            self._catch_up(saved)
            self._append(draft, reply)
            saved.write(self.conversation)

    def keep_as(self, name: str) -> None:
        """Save the conversation, or rename it if it is saved already."""
        if name == self.name:
            return
        if name in saved_names():
            raise UserError(f'There is already a conversation "{name}"; choose another name.')
        with SavedConversation(name, must_be_new=True) as new:
            if self.name in saved_names():
                with SavedConversation(str(self.name)) as old:
                    old.move_to(new)
            else:
                new.write(self.conversation)
        self.name = name

    def delete(self) -> None:
        if self.name:
            with SavedConversation(self.name) as saved:
                saved.delete()
        self.name, self.conversation, self.replies = None, Conversation(), {}

    def _append(self, draft: Conversation, reply: Reply) -> None:
        turns = self.conversation.turns
        self.conversation = draft if draft.turns[:-1] == turns else Conversation([*turns, draft.turns[-1]])
        self.replies[len(turns)] = reply

    def _catch_up(self, saved: SavedConversation) -> None:
        """The terminal, or another page, may have added turns."""
        if saved.path.exists() and len(saved.opened_with.turns) != len(self.conversation.turns):
            self.conversation, self.replies = saved.opened_with, {}


class Talks:
    def __init__(self) -> None:
        self._open: OrderedDict[str, Talk] = OrderedDict()
        self._lock = threading.Lock()

    def begin(self, name: str | None = None) -> Talk:
        """A new conversation, or the saved one of this name."""
        if name and name not in saved_names():
            raise UserError(f'There is no conversation "{name}".')
        talk = Talk(name=name, conversation=read_conversation(name)) if name else Talk()
        with self._lock:
            self._open[talk.id] = talk
            if len(self._open) > MOST_OPEN:
                self._open.popitem(last=False)
        return talk

    def __getitem__(self, talk_id: str) -> Talk:
        with self._lock:
            if talk_id not in self._open:
                raise HTTPException(410, "The server no longer holds this conversation; reload the page.")
            self._open.move_to_end(talk_id)
            return self._open[talk_id]
