"""The real `serve` command on a loopback port of its own, with the scripted chatbot."""

import json
import os
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx
import openai
import pytest

from knowledge import default_directory, ingest
from pipeline.apps.server.bodies import MAX_BODY_BYTES
from pipeline.apps.server.chat_completions import parse_request, text_with_sources
from pipeline.apps.server.chores import chore_reply
from pipeline.conversation import Citation, Reply

OTTERS = "Otters eat fish.\n\nSources:\n- “Otters eat fish.” (Otters · animals.jsonl line 1 · 2025-03-01)"


@contextmanager
def serving(groundchat, *options):
    with groundchat.start("serve", "--port", "0", *options) as process:
        try:
            url = next(line for line in process.stderr if line.startswith("Serving at ")).split()[-1]
            with openai.OpenAI(base_url=url, api_key="sesame", max_retries=0) as client:
                yield client
        finally:
            process.terminate()
        log = process.stderr.read()
    assert "Traceback" not in log and "sesame" not in log


def user(content):
    return {"role": "user", "content": content}


def ask(client, *messages, **options):
    return client.chat.completions.create(model="groundchat", messages=list(messages), **options)


def test_the_official_client_gets_replies_whole_and_streamed(groundchat, animals):
    with serving(groundchat) as client:
        assert client.base_url.host == "127.0.0.1"
        assert [model.id for model in client.models.list()] == [client.models.retrieve("groundchat").id]

        parts = [{"type": "image_url", "image_url": {"url": "data:,"}}, {"type": "text", "text": "otters?"}]
        first = ask(client, {"role": "system", "content": "Talk about cows."}, user(parts), temperature=1)
        message = first.choices[0].message
        assert (message.content, message.mode, first.choices[0].finish_reason) == (OTTERS, "quoted", "stop")
        assert [(each["doc_id"], each["quote"]) for each in message.citations] == [
            ("otters", "Otters eat fish.")
        ]
        assert (
            ask(client, user(parts), message, user("recap")).choices[0].message.content == "You said: otters?"
        )

        Path("city.txt").write_text("Zoë saw 東京 🙂 today.", encoding="utf-8")
        ingest(["city.txt"], default_directory())
        whole = ask(client, user("saw today")).choices[0].message
        assert whole.content.startswith("Zoë saw 東京 🙂 today.")
        with client.chat.completions.stream(model="groundchat", messages=[user("saw today")]) as stream:
            pieces = [event.delta for event in stream if event.type == "content.delta"]
            streamed = stream.get_final_completion().choices[0].message
        assert len(pieces) > 4 and "".join(pieces) == streamed.content == whole.content
        assert streamed.citations == whole.citations


def test_it_suits_real_chat_windows(groundchat, animals):
    photo = {
        "type": "image_url",
        "image_url": {"url": "data:image/png;base64," + "iVB/+w0K" * MAX_BODY_BYTES},
    }
    call = {"id": "1", "type": "function", "function": {"name": "clock", "arguments": "{}"}}
    history = [
        user([photo, {"type": "text", "text": "otters?"}]),
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "noon"},
    ]
    with serving(groundchat) as client:
        whole = ask(client, *history)
        assert whole.choices[0].message.content == OTTERS
        assert (whole.usage.prompt_tokens, whole.usage.total_tokens) == (1, 1 + len(OTTERS.split()))
        *chunks, last = ask(client, *history, stream=True, stream_options={"include_usage": True})
        assert (last.choices, last.usage, {chunk.usage for chunk in chunks}) == ([], whole.usage, {None})
        assert all(chunk.choices for chunk in ask(client, *history, stream=True))

        history.append(whole.choices[0].message)
        assert ask(client, *history, user("recap")).choices[0].message.content == "You said: otters?"
        title = ask(client, *history, user("Write a short title for this conversation.")).choices[0].message
        assert (title.content, title.citations) == ("otters", [])


CHAT = "<chat_history>\nUSER: What do otters eat?\nASSISTANT: Fish.\n</chat_history>"


@pytest.mark.parametrize(
    ("messages", "expected"),
    [
        (
            [
                (
                    "user",
                    f'### Task:\nGenerate a brief title for the chat history.\nAs {{"title": ""}}\n{CHAT}',
                )
            ],
            '{"title": "What do otters eat"}',
        ),
        (
            [("user", f'Generate 1-3 tags for the themes of the chat history, as {{"tags": []}}\n{CHAT}')],
            '{"tags": ["Documents"]}',
        ),
        (
            [
                (
                    "user",
                    f'Suggest follow-up questions, based on the chat history: {{"follow_ups": []}}\n{CHAT}',
                )
            ],
            '{"follow_ups": []}',
        ),
        (
            [("system", "Provide a title for the conversation."), ("user", "User: Otters?\nAI: Fish.")],
            "Otters",
        ),
        ([("user", "Give this conversation a name.\n```\nOtters?\n\n---\n\nFish.\n```")], "Otters"),
        ([("system", "Provide a title for the conversation."), ("user", "What do otters eat?")], None),
        ([("user", "Hi"), ("user", "Give me the title of the chat policy.")], None),
        ([("user", "Hi"), ("user", "How do I create a title page?")], None),
    ],
)
def test_a_windows_own_requests_are_not_searched_for(messages, expected):
    reply = chore_reply(messages)
    assert (reply and reply.text) == expected


@pytest.mark.skipif(os.name != "posix", reason="the stand-in for a browser is a shell script")
def test_open_shows_the_page_and_watch_follows_a_folder(groundchat, monkeypatch, tmp_path):
    (browser := tmp_path / "browser").write_text('#!/bin/sh\necho "$1" > opening && mv opening opened\n')
    browser.chmod(0o700)
    monkeypatch.setenv("BROWSER", str(browser))
    (notes := tmp_path / "notes").mkdir()
    (notes / "cows.txt").write_text("Cows eat grass.")
    ingest([notes], default_directory())
    with serving(groundchat, "--open", "--watch") as client:
        (notes / "bees.txt").write_text("Bees make honey.")
        deadline = time.monotonic() + 60
        while not (ask(client, user("bees")).choices[0].message.citations and Path("opened").exists()):
            assert time.monotonic() < deadline
            time.sleep(0.05)
        assert "<title>groundchat" in httpx.get(Path("opened").read_text().strip(), trust_env=False).text


def test_a_chat_can_watch_too(groundchat):
    (note := Path("cows.txt")).write_text("Cows eat grass.")
    ingest([note], default_directory())
    with groundchat.start("chat", "--watch") as chat:
        deadline, reply = time.monotonic() + 60, ""
        while "clover" not in reply:
            assert time.monotonic() < deadline
            print("cows", file=chat.stdin, flush=True)
            reply = chat.stdout.readline()
            if "clover" not in note.read_text():
                note.write_text("Cows eat clover.")
            time.sleep(0.05)
        assert (chat.communicate(timeout=60)[1], chat.returncode) == ("", 0)


def test_models_that_cannot_load_end_the_command(groundchat, monkeypatch):
    monkeypatch.setenv("SCRIPTED_MODELS", "missing")
    result = groundchat("serve", "--port", "0")
    assert (result.returncode, "The model is missing" in result.stderr) == (1, True)


def test_eight_clients_at_once_hear_only_their_own_history(groundchat):
    def converse(number):
        for turn in range(10):
            said = f"client {number} turn {turn}"
            reply = ask(client, user(said), {"role": "assistant", "content": "Yes."}, user("recap"))
            assert reply.choices[0].message.content == f"You said: {said}"

    with serving(groundchat) as client, ThreadPoolExecutor(8) as pool:
        list(pool.map(converse, range(8)))


def test_bad_requests_get_errors_in_openais_shape(groundchat, animals, monkeypatch):
    monkeypatch.setenv("GROUNDCHAT_SERVE_KEY", "sesame")
    good = json.dumps({"messages": [user("otters?")]})
    cases = [
        (good, {"authorization": "Bearer guess"}, 401, "API key"),
        (good, {"authorization": ""}, 401, "API key"),
        (good, {"host": "127.0.0.1.example.com"}, 403, "Host"),
        (good, {"host": "[::1"}, 403, "Host"),
        (good, {"content-type": "text/plain"}, 415, "application/json"),
        (good + " " * MAX_BODY_BYTES, {}, 413, "bytes"),
        (iter([good.encode(), b" " * MAX_BODY_BYTES]), {}, 413, "bytes"),
        ("{oops", {}, 400, "Invalid JSON"),
        ("[" * 10_000, {}, 400, "Invalid JSON"),
        ("{}", {}, 400, "messages: Field required"),
        ('{"messages": []}', {}, 400, "must be the user's"),
        (json.dumps({"messages": [user(" ")]}), {}, 400, "no text"),
        (json.dumps({"messages": [user(7)]}), {}, 400, "messages.0.content"),
        (json.dumps({"messages": [user("otters?")], "n": 2}), {}, 400, "n: "),
        (json.dumps({"messages": [user("crash")], "stream": True}), {}, 500, "log"),
    ]
    with serving(groundchat) as client, httpx.Client(base_url=str(client.base_url), trust_env=False) as http:
        http.headers.update({"authorization": "Bearer sesame", "content-type": "application/json"})
        for body, headers, status, cause in cases:
            response = http.post("chat/completions", content=body, headers=headers)
            error = response.json()["error"]
            assert (response.status_code, set(error)) == (status, {"message", "type", "param", "code"})
            assert cause in error["message"]
        assert "/v1/models" in http.get("embeddings").json()["error"]["message"]
        assert http.get("models", headers={"host": "localhost:1"}).status_code == 200
        with pytest.raises(openai.AuthenticationError):
            client.with_options(api_key="guess").models.list()
        assert ask(client, user("otters?")).choices[0].message.content == OTTERS


def test_it_will_not_start_in_the_open_without_a_key_or_on_a_taken_port(groundchat, animals, monkeypatch):
    monkeypatch.setenv("SCRIPTED_MODELS", "missing")  # both refusals come before any model loads
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        for options, cause in [(["--host", "0.0.0.0"], "GROUNDCHAT_SERVE_KEY"), ([], "another --port")]:
            result = groundchat("serve", "--port", port, *options)
            assert (result.returncode, cause in result.stderr) == (1, True)


def earlier_reply(text):
    messages = [user("Otters?"), {"role": "assistant", "content": text}, user("And?")]
    conversation, _ = parse_request(json.dumps({"messages": messages}).encode()).transcript()
    return conversation.turns[0].reply


@pytest.mark.parametrize("as_sent_back", [str, lambda text: text.replace("\n", "\r\n") + "\n"])
def test_source_lines_come_off_the_history(as_sent_back):
    citations = [
        Citation("a", "", "a.md", "line 1", None, quote) for quote in ("One\nSources:\nline.", "Two.")
    ]
    assert earlier_reply(as_sent_back(text_with_sources(Reply("Fish.", "generated", citations)))) == "Fish."


def test_other_text_about_sources_stays_in_the_history():
    assert earlier_reply("Rivers.\n\nSources:\n- springs") == "Rivers.\n\nSources:\n- springs"


def test_a_document_cannot_make_a_chat_window_fetch_a_picture():
    citation = Citation("a", "![t](u)", "a.md", "line 1", None, "![x](y)")
    assert "![" not in text_with_sources(Reply("![x](y)", "quoted", (citation,)))
