import json
import os
import stat
import subprocess
import sys

import pytest

from knowledge import UserError
from pipeline.apps.saved_conversations import (
    SavedConversation,
    private_folder,
    read_conversation,
    saved_names,
)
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


def test_version_1_goes_on_as_version_2_with_each_turns_mode_and_memory(command, animals):
    (path := private_folder() / "old.json").write_text(VERSION_1)
    command("chat", "--name", "old", stdin="total\n")
    old, new = read_conversation("old").turns
    assert (old, json.loads(path.read_text())["version"]) == (CONVERSATION.turns[0], 2)
    assert (new.mode, new.memory) == ("computed", {"column": "Amount"})


@pytest.mark.skipif(sys.platform != "linux", reason="needs files without a name")
@pytest.mark.parametrize("fatal_step", ["os.fsync", "os.replace"])
def test_a_killed_chat_leaves_no_transcript_in_a_temporary_file(command, animals, fatal_step):
    code = f"""if True:
        import os
        from pipeline.apps.saved_conversations import *
        {fatal_step} = lambda *_: os._exit(9)
        SavedConversation("trip").write(Conversation([Turn("My secret?", "Kept.")]))
    """
    assert subprocess.run([sys.executable, "-c", code]).returncode == 9
    if fatal_step == "os.replace":  # for an instant, the draft has a name
        (private_folder() / "tmp_of_release_1.tmp").write_text("My secret?")
        command("chat")
    assert not [path for path in private_folder().iterdir() if "secret" in path.read_text()]


def test_rename_and_delete():
    with SavedConversation("old") as old, SavedConversation("new", must_be_new=True) as new:
        old.write(CONVERSATION)
        old.move_to(new)
        assert (saved_names(), read_conversation("new")) == (["new"], CONVERSATION)
        new.delete()
    assert saved_names() == []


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
        ('{"version": 3}', "newer"),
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
