"""Ingest and search beside bm25s and rank-bm25, printed as Markdown. See docs/knowledge-base.md.

python benchmarks/knowledge_base.py [--sizes 100000 1000000] [--questions FILE] [--scifact ZIP]
"""

import argparse
import ast
import csv
import io
import itertools
import json
import math
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from corpus import corpus_file

import knowledge

GROUNDCHAT = Path(sys.executable).with_name("groundchat")
QUERY_COUNT, K = 200, 10
RANK_BM25_QUERIES, RANK_BM25_LARGEST = 10, 100_000
SYNC_FILES = 10_000


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_megabytes: float
    output: str


def run(*command: object) -> Run:
    """Run a command in a process of its own, so that its time and memory are its alone."""
    start = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed")
    return Run(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output)


def read_field(path: Path, field: str) -> Iterator[str]:
    with path.open(encoding="utf-8") as file:
        yield from (json.loads(line)[field] for line in file)


def query_sets(corpus: Path, size: int, questions: Path | None) -> dict[str, list[str]]:
    """Runs of eight words from the corpus, which are rich in its commonest terms; and real questions."""
    chooser = random.Random(0)
    chosen = set(chooser.sample(range(size), QUERY_COUNT))
    texts = (text for number, text in enumerate(read_field(corpus, "text")) if number in chosen)
    sets = {"excerpts": [" ".join(text.split()[26:34]) for text in texts]}
    if questions:
        sets["questions"] = chooser.sample(list(read_field(questions, "question")), QUERY_COUNT)
    return sets


def latencies(search: Callable[[str], object], sets: dict[str, list[str]], limit: int) -> list[str]:
    """The median and 95th percentile for each set, in milliseconds. Each query runs once."""
    search("warm up")
    cells = []
    for queries in sets.values():
        times = []
        for query in queries[:limit]:
            start = time.perf_counter()
            search(query)
            times.append((time.perf_counter() - start) * 1000)
        cells.append(f"{statistics.median(times):,.1f} / {sorted(times)[len(times) * 95 // 100]:,.1f}")
    return cells


def build_bm25s(texts: list[str], folder: Path) -> Callable[[str], object]:
    import bm25s
    import Stemmer

    settings = {"stopwords": "en", "stemmer": Stemmer.Stemmer("english"), "show_progress": False}
    engine = bm25s.BM25()
    engine.index(bm25s.tokenize(texts, **settings), show_progress=False)
    engine.save(folder)
    return lambda query: engine.retrieve(bm25s.tokenize(query, **settings), texts, K, show_progress=False)


def build_rank_bm25(texts: list[str], folder: Path) -> Callable[[str], object]:
    from rank_bm25 import BM25Okapi

    from knowledge.search.analysis import terms

    engine = BM25Okapi([terms(text) for text in texts])
    return lambda query: engine.get_top_n(terms(query), texts, K)


PEERS = {
    "bm25s": (build_bm25s, "bm25s", QUERY_COUNT),
    "rank-bm25": (build_rank_bm25, "rank_bm25", RANK_BM25_QUERIES),
}


def measure_peer(name: str, corpus: Path, sets: dict[str, list[str]]) -> dict[str, Any]:
    """Start-up, imports and reading the file are left out of a peer's time, though not out of ours."""
    build, module, query_count = PEERS[name]
    __import__(module)
    texts = list(read_field(corpus, "text"))
    with tempfile.TemporaryDirectory(dir=corpus.parent) as folder:
        start, cpu_start = time.perf_counter(), time.process_time()
        search = build(texts, Path(folder))
        seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
    return {"times": [seconds, cpu_seconds], "latencies": latencies(search, sets, query_count)}


def print_row(*cells: object) -> None:
    texts = (f"{cell:,.1f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"| {' | '.join(texts)} |", flush=True)


def compare_engines(size: int, arguments: argparse.Namespace) -> None:
    corpus = corpus_file(arguments.folder, size)
    sets = query_sets(corpus, size, arguments.questions)
    directory = arguments.folder / f"kb-{size}"
    shutil.rmtree(directory, ignore_errors=True)
    ours = run(GROUNDCHAT, "ingest", corpus, "--kb", directory)
    with knowledge.KnowledgeBase(directory) as base:
        searches = latencies(lambda query: base.search(query, K), sets, QUERY_COUNT)
    print_row(
        f"{size:,}", "groundchat", ours.seconds, ours.cpu_seconds, 1.0, round(ours.peak_megabytes), *searches
    )
    for name in PEERS if size <= RANK_BM25_LARGEST else ["bm25s"]:
        peer = run(sys.executable, __file__, "--peer", name, corpus, json.dumps(sets))
        result = json.loads(peer.output)
        ratio = f"{result['times'][0] / ours.seconds:.2f}"
        print_row(
            f"{size:,}", name, *result["times"], ratio, round(peer.peak_megabytes), *result["latencies"]
        )


def measure_sync(corpus: Path) -> None:
    with tempfile.TemporaryDirectory(dir=corpus.parent) as name:
        folder, texts = Path(name, "files"), read_field(corpus, "text")
        for number in range(SYNC_FILES):
            path = folder / str(number // 100) / f"{number}.txt"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("\n\n".join(itertools.islice(texts, 5)), encoding="utf-8")
        time.sleep(2)  # files younger than this are always read again
        command = GROUNDCHAT, "ingest", folder, "--kb", Path(name, "kb")
        print_row(f"First ingest of {SYNC_FILES:,} text files", f"{run(*command).seconds:.2f} s")
        times = []
        for edit in range(5):
            path.write_text(f"The gate code is {edit}.")
            result = run(*command)
            assert "1 updated" in result.output
            times.append(result.seconds)
        print_row("Ingest after one of them changed (median of 5)", f"{statistics.median(times):.2f} s")


def measure_scifact(archive: Path) -> None:
    """BEIR's test split, rebuilt from a CSV export of SciFact. An abstract ranks as its best passage."""

    def rows(member: str) -> Iterator[dict[str, str]]:
        with zipfile.ZipFile(archive) as files:
            yield from csv.DictReader(io.TextIOWrapper(files.open(member), encoding="utf-8"))

    relevant: dict[str, set[str]] = {}
    for row in rows("claims_validation.csv"):
        relevant.setdefault(row["claim"], set()).update(re.findall(r"\d+", row["cited_doc_ids"]))
    with tempfile.TemporaryDirectory() as name:
        corpus = Path(name, "scifact.jsonl")
        with corpus.open("w") as file:
            for row in rows("corpus_train.csv"):
                sentences = re.findall(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""", row["abstract"])
                text = " ".join(map(ast.literal_eval, sentences))
                print(json.dumps({"id": row["doc_id"], "title": row["title"], "text": text}), file=file)
        knowledge.ingest([corpus], Path(name, "kb"))
        with knowledge.KnowledgeBase(Path(name, "kb")) as base:
            scores = [
                ndcg([*dict.fromkeys(hit.passage.doc_id for hit in base.search(claim, 50))], wanted)
                for claim, wanted in relevant.items()
            ]
    print_row(f"SciFact nDCG@10 ({len(scores)} claims)", f"{statistics.mean(scores):.4f}")


def ndcg(ranking: Sequence[str], relevant: set[str]) -> float:
    gain = sum(1 / math.log2(rank + 2) for rank, doc_id in enumerate(ranking[:K]) if doc_id in relevant)
    return gain / sum(1 / math.log2(rank + 2) for rank in range(min(K, len(relevant))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="*", default=[100_000, 1_000_000])
    parser.add_argument(
        "--folder", type=Path, default=Path(tempfile.gettempdir(), "bench"), help="for corpora"
    )
    parser.add_argument("--questions", type=Path, help='JSON Lines with a "question" field, such as NQ-open')
    parser.add_argument("--scifact", type=Path, help="a zip of corpus_train.csv and claims_validation.csv")
    parser.add_argument("--peer", nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.peer:
        name, corpus, sets = arguments.peer
        print(json.dumps(measure_peer(name, Path(corpus), json.loads(sets))))
        return
    searches = [f"Search, {kind}: median / p95 (ms)" for kind in ("excerpts", "questions")]
    columns = ["Passages", "Engine", "Build (s)", "CPU (s)", "Build time ÷ ours", "Peak memory (MB)"]
    columns += searches if arguments.questions else searches[:1]
    print_row(*columns)
    print_row(*["---"] * len(columns))
    for size in arguments.sizes:
        compare_engines(size, arguments)
    print("\n| Measure | Result |\n| --- | --- |")
    measure_sync(corpus_file(arguments.folder, 100_000))
    if arguments.scifact:
        measure_scifact(arguments.scifact)


if __name__ == "__main__":
    main()
