"""A small server of the tests' own, which speaks as much of OpenAI's API as is needed."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.respond(200, {"data": [{"id": name} for name in self.server.models]})

    def do_POST(self):
        """An answer is a text or a list of events to stream, a status with a body, or None to hang."""
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.bodies.append(body)
        answer = self.server.answer(body) if callable(self.server.answer) else self.server.answer
        if answer is None:
            self.server.over.wait()
        elif isinstance(answer, tuple):
            self.respond(*answer)
        else:
            self.stream(self.server.events(answer) if isinstance(answer, str) else answer)

    def begin(self, status, kind, headers):
        self.server.requests.append((self.path, self.headers))
        self.send_response(status)
        for name, value in {"content-type": kind, "location": "/elsewhere", **headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def respond(self, status, body, headers=None):
        kind = "application/json" if isinstance(body, dict) else "text/html"
        self.begin(status, kind, headers or {"retry-after-ms": "1"})
        self.wfile.write(json.dumps(body).encode())

    def stream(self, events):
        self.begin(200, "text/event-stream", {})
        for event in events:
            self.wfile.write(f"data: {json.dumps(event)}\n\n".encode())
        self.wfile.write(b"data: [DONE]\n\n")

    def log_message(self, *_):
        pass


def events(text, ending="stop", field="content"):
    for start in range(0, len(text), 3):
        yield {"choices": [{"delta": {field: text[start : start + 3]}, "finish_reason": None}]}
    if ending:
        yield {"choices": [{"delta": {}, "finish_reason": ending}]}
        yield {"choices": [], "usage": {}}


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.models, server.answer, server.events = ["only"], "Fish.", events
        server.requests, server.bodies, server.over = [], [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.over.set()
        server.shutdown()
