"""Against the scripted server of conftest.py."""

import time

import pytest

from knowledge import Passage, UserError
from pipeline.runtime import disclosure
from pipeline.stages.evidence import Evidence, Span
from pipeline.stages.generator import ContextOverflow, Draft
from pipeline.stages.generator.remote import RemoteGenerator
from pipeline.stages.request import Request

PASSAGE = Passage(1, "o", "Otters", "a.md", "line 1", None, None, "", "Otters eat fish. A secret.")
EVIDENCE = Evidence((Span(PASSAGE, (0, 16)),))
READING = Request("What do they eat?", context_words=("otters",))


def completion(text, finish_reason="stop"):
    return {"choices": [{"message": {"content": text}, "finish_reason": finish_reason}]}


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


def test_a_streams_reasoning_is_passed_over_and_given_room(server):
    def think_first(body):
        is_enough = body["max_tokens"] > 1000
        yield from server.events("Hm.", None if is_enough else "length", "reasoning_content")
        yield from server.events("<think>Eels?</think> Fish.") if is_enough else ()

    server.answer = think_first
    assert RemoteGenerator(server.url).generate(READING, EVIDENCE) == Draft("Fish.")


def test_a_stream_that_just_stops_is_unfinished(server):
    server.answer = list(server.events("Fish and", ending=None))
    assert RemoteGenerator(server.url).generate(READING, EVIDENCE) == Draft("Fish and", complete=False)


def test_parameters_that_a_reasoning_model_refuses_are_asked_for_once(server):
    def refuse(body):
        for name in {"max_tokens", "temperature", "stream"} & set(body):
            return 400, {"error": {"message": f"'{name}' is not supported with this model.", "param": name}}
        return 200, completion("Fish.")

    server.answer, generator = refuse, RemoteGenerator(server.url)
    assert [generator.generate(READING, EVIDENCE).text for _ in range(2)] == ["Fish.", "Fish."]
    assert (len(server.bodies), set(server.bodies[-1])) == (5, {"model", "messages", "max_completion_tokens"})


def test_it_waits_as_long_as_a_busy_server_says(server, monkeypatch):
    waits, answers = [], iter([(429, {}, {"retry-after": "7"}), "Fish."])
    monkeypatch.setattr(time, "sleep", waits.append)
    server.answer = lambda _: next(answers)
    assert (RemoteGenerator(server.url).generate(READING, EVIDENCE).text, waits) == ("Fish.", [7])


@pytest.mark.parametrize(
    "answer",
    [
        (400, {"error": {"message": "Too long.", "code": "context_length_exceeded"}}),
        (400, {"message": "'max_tokens' is too large: the maximum context length is 512 tokens"}),
        (500, {"error": {"message": "Context size has been exceeded."}}),
        [{"error": {"message": "Too long.", "type": "exceed_context_size_error"}}],
    ],
)
def test_an_overflow_is_known_in_each_servers_words(server, answer):
    server.answer = answer
    with pytest.raises(ContextOverflow):
        RemoteGenerator(server.url).generate(READING, EVIDENCE)


def test_another_machine_is_named_once_and_first(server, monkeypatch, capsys):
    RemoteGenerator(f"{server.url}#near")
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(disclosure, "is_loopback", lambda _: False)
    server.shutdown()
    server.server_close()
    for _ in range(2):
        with pytest.raises(UserError, match="can't be reached"):
            RemoteGenerator(f"{server.url}#far")
    assert capsys.readouterr().err.count("will be sent to the generator at '127.0.0.1'") == 1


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
        ((429, {}), "HTTP 429 .* quota"),
        ([{"error": {"message": "sesame fell over"}}], r"broke off \(\[key\] fell over\)"),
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
