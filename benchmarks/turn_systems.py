"""The systems that turn_speed.py compares. Each runs as a process of its own, and imports only what it uses.

The process reads a JSON request a line, `[method, argument]`, and writes a JSON result a line.
"""

import atexit
import copy
import json
import os
import re
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from pipeline.runtime.machine import thread_count
from pipeline.stages.generator.gpt2 import MAX_REPLY_TOKENS, build_prompt
from pipeline.stages.request import Request

Row = dict[str, str]  # question, answer
PASSAGES = 8
END_TOKEN = 50256
SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s+(?=[A-Z\"])")


class Groundchat:
    def __init__(self, knowledge_base: str, models: dict[str, str]) -> None:
        from knowledge import KnowledgeBase
        from pipeline.conversation import Conversation
        from pipeline.loading import load_chatbot
        from pipeline.settings import Settings

        self.chatbot = load_chatbot(KnowledgeBase(knowledge_base), Settings(**models))  # type: ignore[arg-type]
        self.conversations = {"new": Conversation(), "short": Conversation(), "long": Conversation()}

    def turn(self, row: Row) -> dict[str, Any]:
        conversation = copy.copy(self.conversations[row.get("conversation", "new")])
        conversation.turns = list(conversation.turns)
        reply = self.chatbot.reply(conversation, row["question"])
        return {"text": reply.text, "mode": reply.mode, "stages": reply.timings_ms}

    def converse(self, rows: list[Row]) -> dict[str, Any]:
        """Hold a long conversation and a conversation of one turn, both ending on the same question."""
        for row in rows:
            self.chatbot.reply(self.conversations["long"], row["question"])
        self.chatbot.reply(self.conversations["short"], rows[-1]["question"])
        return {}


class Peer:
    """Retrieve 8 passages, score all their sentences, and generate from the best."""

    retrieve: Callable[[str], list[dict[str, str]]]
    score: Callable[[list[tuple[str, str]]], np.ndarray]
    generate: Callable[[list[list[int]]], list[list[int]]]

    def __init__(self, folder: Path) -> None:
        self.tokenizer = Tokenizer.from_file(str(folder / "generator" / "tokenizer.json"))

    def turn(self, row: Row) -> dict[str, Any]:
        return self.batch([row])

    def batch(self, rows: list[Row]) -> dict[str, Any]:
        times = [time.perf_counter()]
        found = [self.retrieve(row["question"]) for row in rows]
        times.append(time.perf_counter())
        prompts = [self._prompt(row, passages) for row, passages in zip(rows, found, strict=True)]
        times.append(time.perf_counter())
        texts = self.tokenizer.decode_batch(self.generate(prompts))
        times.append(time.perf_counter())
        stages = dict(zip(("retrieve", "select", "generate"), np.diff(times) * 1000, strict=True))
        return {"text": texts[0], "mode": "generated", "stages": stages}

    def _prompt(self, row: Row, passages: list[dict[str, str]]) -> list[int]:
        sentences = [
            (each["title"], text) for each in passages for text in SENTENCE_BREAK.split(each["text"])
        ]
        title, sentence = sentences[self.score([(row["question"], text) for _, text in sentences]).argmax()]
        # Our generator is told which words answer, or it says more. Peers are told for free.
        answer = row["answer"] if row["answer"] in sentence else ""
        return build_prompt(self.tokenizer, Request(row["question"]), title, sentence, answer)


class Stock(Peer):
    def __init__(self, folder: str, ranker: str) -> None:
        import torch
        import transformers
        from rank_bm25 import BM25Okapi

        super().__init__(Path(folder))
        torch.set_num_threads(thread_count())
        torch.set_grad_enabled(False)
        self.torch = torch
        self.ranker = transformers.AutoModelForSequenceClassification.from_pretrained(ranker)
        self.ranker_tokenizer = transformers.AutoTokenizer.from_pretrained(ranker)
        self.generator = transformers.AutoModelForCausalLM.from_pretrained(Path(folder, "generator"))

        started = time.perf_counter()
        with Path(folder, "index", "corpus.jsonl").open(encoding="utf-8") as lines:
            passages = list(map(json.loads, lines))
        words = re.compile(r"\w+").findall
        index = BM25Okapi(words(f"{each['title']} {each['text']}".lower()) for each in passages)
        self.retrieve = lambda question: index.get_top_n(words(question.lower()), passages, PASSAGES)
        self.index_seconds = time.perf_counter() - started

    def score(self, pairs: list[tuple[str, str]]) -> np.ndarray:
        inputs = self.ranker_tokenizer(pairs, padding=True, truncation=True, return_tensors="pt")
        return self.ranker(**inputs).logits[:, 0].numpy()

    def generate(self, prompts: list[list[int]]) -> list[list[int]]:
        width = max(map(len, prompts))
        ids = self.torch.tensor([[END_TOKEN] * (width - len(prompt)) + prompt for prompt in prompts])
        output = self.generator.generate(
            ids,
            attention_mask=(ids != END_TOKEN).long(),
            max_new_tokens=MAX_REPLY_TOKENS,
            pad_token_id=END_TOKEN,
        )
        return output[:, width:].tolist()


class Assembled(Peer):
    """`batch_size` is the cross-encoder's; `server` is llama-server's path, or None for llama-cpp-python."""

    def __init__(self, folder: str, batch_size: int, server: str | None, lookup: bool) -> None:
        import bm25s
        import onnxruntime
        import Stemmer

        super().__init__(Path(folder))
        model = str(Path(folder, "generator", "q8_0.gguf"))
        complete = _llama_server(server, model, lookup) if server else _llama_cpp_python(model, lookup)
        self.generate = lambda prompts: list(map(complete, prompts))

        index = bm25s.BM25.load(Path(folder, "index"), load_corpus=True, mmap=True, show_progress=False)
        analysis = {"stopwords": "en", "stemmer": Stemmer.Stemmer("english"), "show_progress": False}
        self.retrieve = lambda question: list(
            index.retrieve(bm25s.tokenize(question, **analysis), k=PASSAGES, show_progress=False).documents[0]
        )

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = thread_count()
        options.add_session_config_entry("session.force_spinning_stop", "1")  # Or llama.cpp would suffer.
        self.ranker = onnxruntime.InferenceSession(Path(folder, "ranker", "int8.onnx"), options)
        self.ranker_tokenizer = Tokenizer.from_file(str(Path(folder, "ranker", "tokenizer.json")))
        self.ranker_tokenizer.no_padding()
        self.ranker_tokenizer.enable_truncation(512)
        self.batch_size = batch_size

    def score(self, pairs: list[tuple[str, str]]) -> np.ndarray:
        encodings = [self.ranker_tokenizer.encode(*pair) for pair in pairs]
        order, scores = np.argsort([len(each) for each in encodings]), np.zeros(len(pairs))
        for indices in np.split(order, range(self.batch_size, len(order), self.batch_size)):
            batch = [encodings[index] for index in indices]
            for encoding in batch:
                encoding.pad(len(batch[-1]))
            names = ("ids", "type_ids", "attention_mask")
            inputs = {name: np.array([getattr(each, name) for each in batch]) for name in names}
            scores[indices] = self.ranker.run(None, inputs)[0][:, 0]
        return scores


def _llama_cpp_python(model: str, lookup: bool) -> Callable[[list[int]], list[int]]:
    from llama_cpp import Llama
    from llama_cpp.llama_speculative import LlamaPromptLookupDecoding

    llama = Llama(
        model,
        n_ctx=1024,
        n_threads=thread_count(),
        n_threads_batch=thread_count(),
        draft_model=LlamaPromptLookupDecoding(num_pred_tokens=8) if lookup else None,
        logits_all=lookup,
        verbose=False,
    )

    def complete(prompt: list[int]) -> list[int]:
        reply: list[int] = []
        for token in llama.generate(prompt, temp=0, top_k=1):
            if token == END_TOKEN or len(reply) == MAX_REPLY_TOKENS:
                break
            reply.append(token)
        return reply

    return complete


def _llama_server(program: str, model: str, lookup: bool) -> Callable[[list[int]], list[int]]:
    import httpx

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} -c 1024 -np 1 -t {thread_count()} --cache-ram 0"
    if lookup:
        options += " --spec-type ngram-simple --spec-ngram-simple-size-n 2 --spec-ngram-simple-size-m 8"
    server = subprocess.Popen(
        [program, "-m", model, *options.split()], stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    atexit.register(server.terminate)
    client = httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False)
    while True:
        try:
            client.get("/health").raise_for_status()
            break
        except httpx.HTTPError:
            if server.poll() is not None:
                raise SystemExit(f"{program} didn't start") from None
            time.sleep(0.01)
    request = {
        "n_predict": MAX_REPLY_TOKENS,
        "temperature": 0,
        "samplers": ["top_k"],
        "top_k": 1,
        "return_tokens": True,
    }
    return lambda prompt: client.post("/completion", json=request | {"prompt": prompt}).json()["tokens"]


def serve(name: str, arguments: dict[str, Any]) -> None:
    results = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Whatever a library prints stays out of the results.
    system = {"groundchat": Groundchat, "stock": Stock, "assembled": Assembled}[name](**arguments)
    for line in sys.stdin:
        method, argument = json.loads(line)
        started = time.perf_counter()
        result = getattr(system, method)(argument)
        result |= {
            "seconds": time.perf_counter() - started,
            "index_seconds": getattr(system, "index_seconds", 0),
        }
        print(json.dumps(result), file=results, flush=True)


if __name__ == "__main__":
    serve(sys.argv[1], json.loads(sys.argv[2]))
