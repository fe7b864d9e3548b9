"""How long a warm `search` call takes through the MCP SDK's client, there and back.

python benchmarks/mcp_search.py SUITE    # its documents are the knowledge base, its questions the queries
"""

import asyncio
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import psutil
from mcp import Client, StdioServerParameters

from pipeline.api import Groundchat
from pipeline.evaluation.suites import read_suite, sample

WARM_UP, CALLS = 10, 100


async def measure(directory, queries):
    arguments = ["-m", "cli", "mcp", "--kb", str(directory)]
    command = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    async with Client(command) as client:
        (server,) = psutil.Process().children()

        async def timed(query):
            started = time.perf_counter()
            if (result := await client.call_tool("search", {"query": query})).is_error:
                sys.exit(result.content[0].text)
            return 1000 * (time.perf_counter() - started)

        for query in queries[:WARM_UP]:
            await timed(query)
        before = sum(server.cpu_times()[:2]), time.process_time()
        times = [await timed(query) for query in queries]
        after = sum(server.cpu_times()[:2]), time.process_time()
    in_server, in_client = (
        1000 * (end - start) / len(times) for start, end in zip(before, after, strict=True)
    )
    print(f"{len(times)} calls: median {statistics.median(times):.1f} ms by the clock")
    print(f"processor time for each: {in_server:.1f} ms in the server, {in_client:.1f} ms in the client")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    suite = read_suite(Path(sys.argv[1]))
    with tempfile.TemporaryDirectory() as folder, Groundchat(Path(folder, "kb")) as groundchat:
        groundchat.ingest(*suite.documents(Path(folder, "unpacked")))
        print(f"{len(groundchat.knowledge_base):,} passages")
        asyncio.run(measure(groundchat.directory, [each.message for each in sample(suite.questions, CALLS)]))
