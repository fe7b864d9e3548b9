import os
import stat

import pytest

from knowledge import UserError
from pipeline.apps.saved_conversations import SavedConversation, private_folder, saved_names
from pipeline.conversation import Citation, Conversation, Turn

# Users have files like this one: every later release must open it.
VERSION_1 = """{"version": 1, "turns": [{"message": "Otters?", "reply": "Fish.", "citations": [
    {"doc_id": "o", "title": "Otters", "source": "a.md", "location": "line 1", "date": null,
     "quote": "Otters eat fish.", "url": null, "heading": "", "passage": "Otters eat fish. Daily."}]}]}"""
CITATION = Citation(
    "o", "Otters", "a.md", "line 1", None, "Otters eat fish.", passage="Otters eat fish. Daily."
)
CONVERSATION = Conversation([Turn("Otters?", "Fish.", (CITATION,))])


def test_version_1_opens():
    (private_folder() / "old.json").write_text(VERSION_1)
    assert SavedConversation("old").opened_with == CONVERSATION


@pytest.mark.skipif(os.name == "nt", reason="Windows has no permission bits")
def test_files_are_private():
    saved = SavedConversation("東京 v1.2")
    saved.write(CONVERSATION)
    assert [stat.S_IMODE(path.stat().st_mode) for path in (saved.path, saved.path.parent)] == [0o600, 0o700]
    assert saved_names() == ["東京 v1.2"]


@pytest.mark.parametrize("name", ["", "..", "../up", "/tmp/x", "a/b", "a\\b", ".hidden", "a\n", "a" * 51])
def test_a_name_is_never_a_path(name):
    with pytest.raises(UserError, match="cannot name"):
        SavedConversation(name)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"version": 2}', "newer"),
        (VERSION_1[:80], "damaged"),
        ("[]", "damaged"),
        (VERSION_1.replace('"Fish."', "3"), "damaged"),
    ],
)
def test_an_unreadable_file_is_refused_and_left_alone(text, cause):
    path = private_folder() / "odd.json"
    path.write_text(text)
    with pytest.raises(UserError, match=cause):
        SavedConversation("odd")
    assert path.read_text() == text


def test_a_failed_write_keeps_the_earlier_turns(monkeypatch):
    def full_disk(descriptor):
        raise OSError("No space left on device")

    saved = SavedConversation("trip")
    saved.write(CONVERSATION)
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        saved.write(Conversation())
    saved.close()
    assert SavedConversation("trip").opened_with == CONVERSATION
    assert not list(private_folder().glob("*.tmp"))


def test_one_chat_at_a_time_holds_a_name(groundchat, animals):
    saved = SavedConversation("trip")
    assert "open in another chat" in groundchat("chat", "--name", "trip").stderr
    saved.close()
