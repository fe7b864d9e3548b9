"""Against a small server of the test's own, which speaks as much of OpenAI's API as is needed."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from knowledge import Passage, UserError
from pipeline.stages.evidence import Evidence
from pipeline.stages.generator import Draft
from pipeline.stages.generator.remote import RemoteGenerator
from pipeline.stages.request import Request

PASSAGE = Passage(1, "o", "Otters", "a.md", "line 1", None, None, "", "Otters eat fish. A secret.")
EVIDENCE = Evidence(PASSAGE, (0, 16))
READING = Request("What do they eat?", context_words=("otters",))


def completion(text, finish_reason="stop"):
    return {"choices": [{"message": {"content": text}, "finish_reason": finish_reason}]}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.respond(200, {"data": [{"id": name} for name in self.server.models]})

    def do_POST(self):
        self.server.bodies.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        if self.server.answer:
            self.respond(*self.server.answer)
        else:
            self.server.over.wait()

    def respond(self, status, body):
        self.server.requests.append((self.path, self.headers))
        self.send_response(status)
        self.send_header("content-type", "application/json" if isinstance(body, dict) else "text/html")
        self.send_header("location", "/elsewhere")
        self.send_header("retry-after-ms", "1")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.models, server.answer = ["only"], (200, completion("Fish."))
        server.requests, server.bodies, server.over = [], [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.over.set()
        server.shutdown()


def test_it_sends_the_evidence_and_the_question_and_no_more(server):
    assert RemoteGenerator(server.url).generate(READING, EVIDENCE) == Draft("Fish.")
    assert [path for path, _ in server.requests] == ["/v1/models", "/v1/chat/completions"]
    [body] = server.bodies
    [message] = body["messages"]
    assert (body["model"], body["temperature"]) == ("only", 0)
    assert message["content"].endswith("Otters. Otters eat fish.\n\nQuestion: What do they eat? (otters)")


@pytest.mark.parametrize(
    ("answer", "draft"),
    [
        (completion("<think>\nHm.\n</think>\nThey eat\nfish."), Draft("They eat fish.")),
        (completion("<think>Hm, so", "length"), Draft("", complete=False)),
        (completion(None), Draft("")),
    ],
)
def test_drafts_are_one_line_without_thinking(server, answer, draft):
    server.answer = 200, answer
    assert RemoteGenerator(server.url).generate(READING, None) == draft


def test_one_of_several_models_must_be_named(server):
    server.models = ["small", "big:7b"]
    with pytest.raises(UserError, match="offers small, big:7b; .*#NAME"):
        RemoteGenerator(server.url)
    RemoteGenerator(f"{server.url}/v1/#big:7b").generate(READING, EVIDENCE)
    assert server.bodies[0]["model"] == "big:7b"


@pytest.mark.parametrize("key", ["", "ours"])
def test_only_its_own_key_is_sent(server, monkeypatch, key):
    for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "GROUNDCHAT_SERVE_KEY"):
        monkeypatch.setenv(name, "theirs")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: theirs\nAuthorization: Bearer theirs")
    monkeypatch.setenv("GROUNDCHAT_GENERATOR_KEY", key)
    RemoteGenerator(server.url).generate(READING, EVIDENCE)
    for _, headers in server.requests:
        assert headers["authorization"] == (f"Bearer {key}" if key else None)
        assert "theirs" not in str(headers)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((401, {"error": {"message": "sesame is wrong"}}), "refused the key .* GROUNDCHAT_GENERATOR_KEY"),
        ((500, {"error": {"message": "no memory\nfor sesame"}}), r"HTTP 500 \(no memory for \[key\]\)"),
        ((307, {}), "HTTP 307"),
        ((200, "<html>"), "usually ends in /v1"),
        ((200, {"choices": []}), "usually ends in /v1"),
        (None, "within 1 s; .* GROUNDCHAT_GENERATOR_TIMEOUT"),
    ],
)
def test_a_failure_names_its_cause_and_costs_one_reply(server, monkeypatch, answer, cause):
    monkeypatch.setenv("GROUNDCHAT_GENERATOR_KEY", "sesame")
    monkeypatch.setenv("GROUNDCHAT_GENERATOR_TIMEOUT", "60" if answer else "1")
    generator = RemoteGenerator(server.url)
    good, server.answer = server.answer, answer
    with pytest.raises(UserError, match=cause) as raised:
        generator.generate(READING, EVIDENCE)
    assert "sesame" not in str(raised.value)
    assert "/elsewhere" not in [path for path, _ in server.requests]
    server.answer = good
    assert generator.generate(READING, EVIDENCE).text == "Fish."


def test_a_stopped_server_is_noticed_at_the_start(server):
    server.shutdown()
    server.server_close()
    with pytest.raises(UserError, match="can't be reached .* start it"):
        RemoteGenerator(server.url)


@pytest.mark.parametrize(
    ("url", "variables", "cause"),
    [
        ("http://me:sesame@{}", {}, "password"),
        ("http://{}/v1?key=sesame", {}, "password"),
        ("http://{}:sesame", {}, "malformed"),
        ("http://", {}, "malformed"),
        ("http://{}", {"KEY": "sesame\nseed"}, "line break"),
        ("http://{}", {"TIMEOUT": "soon"}, "number of seconds"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_sent(server, monkeypatch, url, variables, cause):
    for name, value in variables.items():
        monkeypatch.setenv(f"GROUNDCHAT_GENERATOR_{name}", value)
    with pytest.raises(UserError, match=cause) as raised:
        RemoteGenerator(url.format(server.url.removeprefix("http://")))
    assert ("sesame" in str(raised.value), server.requests) == (False, [])
