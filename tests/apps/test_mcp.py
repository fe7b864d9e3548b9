"""`groundchat mcp`, through the SDK's own client."""

import asyncio
import json
import os

import pytest
from mcp import Client, StdioServerParameters

from knowledge import default_directory, ingest


@pytest.fixture
def connect(groundchat, animals, tmp_path):
    (tmp_path / "mill.md").write_text("".join(f"# Floor {n}\n\nSack {n} holds flour.\n\n" for n in range(5)))
    (tmp_path / "diary.txt").write_text("Never ingested: the key is under the mat.")
    ingest([tmp_path / "mill.md"], default_directory())

    def connect(session, *options):
        async def run():
            program, *script = groundchat.command
            server = StdioServerParameters(
                command=program, args=[*script, "mcp", *options], env=dict(os.environ)
            )
            async with Client(server) as client:

                async def call(tool, **arguments):
                    """The result, or an error's text."""
                    result = await client.call_tool(tool, arguments)
                    if result.is_error:
                        return result.content[0].text
                    assert json.loads(result.content[0].text) == result.structured_content
                    return result.structured_content

                await session(client, call)

        asyncio.run(run())

    return connect


def ids(result):
    return [passage["doc_id"] for passage in result["passages"]]


def test_an_agent_asks_searches_and_reads(connect, tmp_path):
    async def session(client, call):
        tools = (await client.list_tools()).tools
        assert [tool.name for tool in tools] == ["ask", "search", "read", "list_sources"]
        assert all(tool.annotations.read_only_hint and tool.description for tool in tools)

        reply = await call("ask", question="What do otters eat?")
        assert (reply["reply"], reply["citations"][0]["doc_id"]) == ("Otters eat fish.", "otters")
        assert (await call("ask", question="What do otters eat?", source="mill.md"))["mode"] == "abstained"

        assert sorted(ids(await call("search", query="eat"))) == ["cows", "otters"]
        assert ids(await call("search", query="eat", since="2025")) == ["otters"]
        [hit] = (await call("search", query="sack 2", k=1))["passages"]
        around = await call("read", passage_id=hit["passage_id"], count=3)
        assert [each["heading"] for each in around["passages"]] == ["Floor 1", "Floor 2", "Floor 3"]
        rest = await call("read", document=hit["doc_id"], start=around["next"])
        assert ([each["text"] for each in rest["passages"]], rest["next"]) == (["Sack 4 holds flour."], None)
        assert "東京" in (await call("read", document="sums"))["passages"][0]["text"]
        assert [each["passage_count"] for each in (await call("list_sources"))["sources"]] == [4, 5]

        for name in ("diary.txt", str(tmp_path / "diary.txt")):
            assert "has no document" in await call("read", document=name)
            assert "Nothing in the knowledge base" in await call("search", query="key", source=name)
        assert "Several documents" in await call("read", document="animals.jsonl")
        assert "either" in await call("read")
        assert "not a clear date" in await call("search", query="eat", since="soon")
        assert "empty" in await call("ask", question=" ")

    connect(session)


def test_an_agent_cannot_widen_the_commands_filters(connect):
    async def session(client, call):
        assert [each["passage_count"] for each in (await call("list_sources"))["sources"]] == [4]
        assert ids(await call("search", query="eat flour")) == ["otters"]
        assert "Nothing in the knowledge base" in await call("search", query="flour", source="mill.md")
        assert ids(await call("search", query="eat", since="1990", source="animals.jsonl")) == ["otters"]
        assert "is after" in await call("search", query="eat", since="1990", until="1991")
        assert "has no document" in await call("read", document="mill.md")
        readable = [await call("read", passage_id=number) for number in range(12)]
        assert [ids(each) for each in readable if isinstance(each, dict)] == [["otters"]]

    connect(session, "--source", "animals.jsonl", "--since", "2025")
