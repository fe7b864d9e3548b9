"""What turn_speed.py needs on disk: questions, knowledge bases, and our models in the peers' formats.

Each thing is built once, in the benchmark's folder.
"""

import json
import random
import shutil
import sys
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from corpus import corpus_file

import knowledge
from pipeline.runtime import hub
from pipeline.settings import RANKER_BASE


def read_squad(path: Path) -> list[dict[str, Any]]:
    """Its paragraphs, each with `title`, `context` and `qas`."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            content = archive.read("dev-v1.1.json")
    else:
        content = path.read_bytes()
    return [
        paragraph | {"title": article["title"].replace("_", " ")}
        for article in json.loads(content)["data"]
        for paragraph in article["paragraphs"]
    ]


def sample_questions(paragraphs: list[dict[str, Any]], count: int) -> list[dict[str, str]]:
    chooser = random.Random(0)
    asked = [chooser.choice(paragraph["qas"]) for paragraph in chooser.sample(paragraphs, count)]
    return [{"question": each["question"].strip(), "answer": each["answers"][0]["text"]} for each in asked]


def build_knowledge_base(folder: Path, size: int, paragraphs: list[dict[str, Any]]) -> tuple[Path, int]:
    """`size` records of filler plus the paragraphs that hold the answers. Returns its folder and length."""
    answers, directory = folder / "squad.jsonl", folder / f"turn-kb-{size}"
    if not answers.exists():
        records = ({"title": each["title"], "text": each["context"]} for each in paragraphs)
        answers.write_text("".join(json.dumps(record) + "\n" for record in records))
    knowledge.ingest([corpus_file(folder, size), answers], directory)
    with knowledge.KnowledgeBase(directory) as base:
        return directory, len(base)


def build_peer_files(folder: Path, knowledge_base: Path, generator: str) -> Path:
    with knowledge.KnowledgeBase(knowledge_base) as base:
        peers = folder / f"turn-peers-{base.fingerprint[:12]}-{hub.fingerprint(generator)}"
        peers.mkdir(exist_ok=True)
        _once(peers / "index", lambda target: _write_passages_and_bm25s(base, target))
    _once(peers / "ranker", _write_int8_ranker)
    _once(peers / "generator", lambda target: _write_generator(generator, target))
    return peers


def _once(target: Path, write: Callable[[Path], None]) -> None:
    if not target.exists():
        print(f"Building the peers' {target.name}...", file=sys.stderr)
        unfinished = target.with_suffix(".part")
        shutil.rmtree(unfinished, ignore_errors=True)
        unfinished.mkdir()
        write(unfinished)
        unfinished.rename(target)


def _write_passages_and_bm25s(base: knowledge.KnowledgeBase, folder: Path) -> None:
    import bm25s
    import Stemmer

    passages = [{"title": passage.title, "text": passage.text} for passage in base.export()]
    texts = [f"{each['title']} {each['text']}" for each in passages]
    engine = bm25s.BM25()
    tokens = bm25s.tokenize(texts, stopwords="en", stemmer=Stemmer.Stemmer("english"), show_progress=False)
    engine.index(tokens, show_progress=False)
    engine.save(folder, corpus=passages, show_progress=False)  # Stock reads this corpus.jsonl too.


def _write_int8_ranker(folder: Path) -> None:
    """ONNX Runtime's own recipe: export, fuse attention and layer norms, quantize dynamically."""
    import onnx
    import torch
    from onnxruntime.quantization import quantize_dynamic
    from onnxruntime.transformers.optimizer import optimize_model
    from transformers import AutoModelForSequenceClassification

    class Ranker(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            # ONNX Runtime's optimizer recognises and fuses only the eager form of attention.
            self.model = AutoModelForSequenceClassification.from_pretrained(
                hub.fetch(RANKER_BASE), attn_implementation="eager"
            )

        def forward(self, ids: torch.Tensor, type_ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
            return self.model(input_ids=ids, token_type_ids=type_ids, attention_mask=mask).logits

    names, ones = ["ids", "type_ids", "attention_mask"], torch.ones(2, 8, dtype=torch.long)
    plain, fused = str(folder / "plain.onnx"), str(folder / "fused.onnx")
    torch.onnx.export(
        Ranker().eval(),
        (ones + 1, ones * 0, ones.triu().flip(1)),
        plain,
        input_names=names,
        dynamic_axes=dict.fromkeys(names, {0: "batch", 1: "tokens"}),
        dynamo=False,
    )
    optimize_model(plain, "bert", num_heads=12, hidden_size=384).save_model_to_file(fused)
    options = {"DefaultTensorType": onnx.TensorProto.FLOAT}
    quantize_dynamic(fused, folder / "int8.onnx", per_channel=True, extra_options=options)
    shutil.copy(hub.fetch(RANKER_BASE) / "tokenizer.json", folder)


def _write_generator(name: str, folder: Path) -> None:
    """Our adapter merged into GPT-2, for transformers and, in Q8_0, for llama.cpp."""
    import gguf

    from pipeline.runtime.torch.models import load_torch_model

    model, tokenizer = load_torch_model(name, "generation"), hub.load_tokenizer(name)
    model.save_pretrained(folder)
    tokenizer.save(str(folder / "tokenizer.json"))

    config, writer = model.config, gguf.GGUFWriter(folder / "q8_0.gguf", "gpt2")
    writer.add_block_count(config.n_layer)
    writer.add_context_length(config.n_positions)
    writer.add_embedding_length(config.n_embd)
    writer.add_feed_forward_length(4 * config.n_embd)
    writer.add_head_count(config.n_head)
    writer.add_layer_norm_eps(config.layer_norm_epsilon)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("gpt-2")
    writer.add_token_list([tokenizer.id_to_token(token) for token in range(config.vocab_size)])
    writer.add_token_merges([" ".join(pair) for pair in json.loads(tokenizer.to_str())["model"]["merges"]])
    writer.add_bos_token_id(config.bos_token_id)
    writer.add_eos_token_id(config.eos_token_id)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.GPT2, config.n_layer)
    for key, weight in model.transformer.state_dict().items():
        target = names.get_name(f"transformer.{key}", try_suffixes=(".weight", ".bias"))
        if weight.ndim == 1 or key.startswith("wpe"):
            writer.add_tensor(target, weight.numpy())
        else:
            rows = (weight if key.startswith("wte") else weight.T).contiguous().numpy()
            q8_0 = gguf.GGMLQuantizationType.Q8_0
            writer.add_tensor(target, gguf.quantize(rows, q8_0), raw_dtype=q8_0)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
