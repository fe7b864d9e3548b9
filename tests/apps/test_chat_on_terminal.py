"""The chat as a person uses it, in a tmux server of the test's own."""

import shlex
import shutil
import subprocess
import tempfile
import time

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")


class Terminal:
    def __init__(self, socket):
        self._tmux = ["tmux", "-u", "-f", "/dev/null", "-S", socket]

    def tmux(self, *arguments):
        return subprocess.run([*self._tmux, *arguments], capture_output=True, encoding="utf-8").stdout

    def run(self, command):
        script = f"trap : INT; {shlex.join(command)}; echo exit=$?; sleep 60"
        self.tmux("new-session", "-d", "-x", "100", "-y", "60", "sh", "-c", script)
        self.wait_for("you ›")

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def wait_for(self, text):
        """Wait until the text shows and the chat is idle or over. Returns the screen."""
        deadline = time.monotonic() + 30
        while True:
            screen = self.tmux("capture-pane", "-p").rstrip()
            if text in screen and (screen.endswith("you ›") or "exit=" in screen):
                return screen
            assert time.monotonic() < deadline, f"no {text!r} in:\n{screen}"
            time.sleep(0.03)


@pytest.fixture
def terminal():
    # Not tmp_path, which can be too long for a socket.
    with tempfile.TemporaryDirectory() as folder:
        terminal = Terminal(f"{folder}/socket")
        yield terminal
        terminal.tmux("kill-server")


def test_ctrl_c_stops_a_reply_and_keeps_the_conversation(groundchat, animals, hang, terminal):
    terminal.run([*groundchat.command, "chat"])
    terminal.press("otters?", "Enter")
    assert "Otters eat fish.\n  ↳ Otters · animals.jsonl line 1 · 2025-03-01" in terminal.wait_for("↳")
    assert "\x1b[36m" in terminal.tmux("capture-pane", "-p", "-e")

    terminal.press("hang", "Enter")
    hang.wait_until_reached()
    terminal.press("C-c", "C-c", "C-c")
    terminal.wait_for("Stopped.")
    terminal.press("crash", "Enter")
    terminal.wait_for("the model fell over")
    terminal.press("never sent", "C-c")
    terminal.wait_for("never sent")
    terminal.press("recap", "Enter")
    assert "You said: otters?\n" in terminal.wait_for("You said")

    terminal.press("C-d")
    assert terminal.wait_for("exit=").endswith("exit=0")


def test_typed_lines_are_remembered_and_no_color_is_heeded(groundchat, animals, terminal):
    terminal.run([*groundchat.command, "chat", "--name", "farm"])
    terminal.press("cows?", "Enter")
    terminal.wait_for("Cows eat grass.")
    terminal.press("/quit", "Enter")
    terminal.wait_for("exit=0")

    terminal.run(["env", "NO_COLOR=1", *groundchat.command, "chat", "--name", "farm"])
    terminal.wait_for('Resumed "farm" after turn 1.\n\nyou › cows?\nCows eat grass.')
    terminal.press("Up", "Up", "C-a", "DC", "DC", "DC", "otter", "Enter")
    terminal.wait_for("Otters eat fish.")
    styled = terminal.tmux("capture-pane", "-p", "-e")
    assert "\x1b[36m" not in styled and "\x1b[32m" not in styled


def test_lists_and_code_keep_their_shape_and_a_refusal_shows_the_nearest(groundchat, animals, terminal):
    terminal.run([*groundchat.command, "chat"])
    terminal.press("steps", "Enter")
    screen = terminal.wait_for("commands.md")
    assert "\n  1. Unplug the [red]cable[/red].\n  2. Hold the button" in screen
    assert "wait,\n     and wait," in screen and "\n     - Then 3*4*2 seconds.\n" in screen
    assert "```" not in screen and screen.count("Unplug") == screen.count("routerctl") == 1
    copied = terminal.tmux("capture-pane", "-p", "-J")  # with the lines that the terminal folded joined
    assert f"\n        --keep {'x' * 90}" in copied

    terminal.press("vaguely otters?", "Enter")
    refusal = "sources.\n  Nearest, though not an answer:\n  “Otters eat fish.”\n  ↳ Otters"
    assert refusal in terminal.wait_for("Nearest")


def test_a_person_with_no_documents_is_offered_the_demo(groundchat, terminal):
    terminal.run([*groundchat.command, "chat"])
    terminal.press("sourdough?", "Enter")
    assert "all fiction" in terminal.wait_for("Saltwind Bakery")
