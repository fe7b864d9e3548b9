import json
import random
from dataclasses import dataclass
from pathlib import Path

import pytest
import torch
from tokenizers import Tokenizer, models, pre_tokenizers

from pipeline.conversation import Turn
from pipeline.training.options import TrainingOptions
from pipeline.training.recipes import RECIPES
from pipeline.training.rows import Row

COLOURS = ["red", "blue", "green", "pink"]
FILLERS = ["well", "so", "now", "then", "please", "again"]
# Where the colour to be said stands: the part of the input that sets each model apart.
CLUES = {
    "rnn": "message",
    "lstm": "history",
    "gru": "history",
    "attention": "knowledge",
    "hred": "history",
    "transformer": "knowledge",
    "two-level": "candidates",
    "incremental": "history",
    "itdd": "knowledge",
    "dual-encoder": "history",
    "bert-ranker": "knowledge",
}


def colour_rows(clue: str, count: int, seed: int) -> list[Row]:
    """Only the clue tells the reply's colour, so a model that can't read it is right one time in four."""
    chance, rows = random.Random(seed), []
    for number in range(count):
        colour = COLOURS[number % len(COLOURS)]
        texts = {
            part: " ".join(chance.sample(FILLERS, chance.randint(1, 3)) + [colour] * (part == clue))
            for part in ("message", "history", "answer", "knowledge", "candidates", "other")
        }
        candidates = chance.sample([texts["candidates"], texts["other"]], 2) if clue == "candidates" else []
        turns = (Turn(texts["history"], texts["answer"]),)
        rows.append(
            Row(
                turns,
                texts["message"],
                f"it is {colour}",
                (texts["knowledge"],),
                candidates=tuple(candidates),
            )
        )
    return rows


@dataclass(frozen=True)
class Trained:
    name: str
    folder: Path
    unseen: list[Row]
    options: TrainingOptions


@pytest.fixture(autouse=True)
def one_thread(monkeypatch):
    """On a busy machine, a second thread makes tiny models many times slower."""
    monkeypatch.setenv("GROUNDCHAT_THREADS", "1")
    torch.set_num_threads(1)


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory) -> Path:
    from transformers import BertConfig, BertModel

    folder = tmp_path_factory.mktemp("bert")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "it", "is", *COLOURS, *FILLERS]
    tokenizer = Tokenizer(models.WordPiece({word: id for id, word in enumerate(words)}, unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"))
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 64}
    torch.manual_seed(0)
    BertModel(BertConfig(vocab_size=len(words), initializer_range=0.2, **sizes)).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session", params=CLUES)
def trained(request, tmp_path_factory) -> Trained:
    """Each model, trained once through its recipe."""
    torch.set_num_threads(1)  # this runs before `one_thread`
    name, folder = request.param, tmp_path_factory.mktemp(request.param)
    base = str(request.getfixturevalue("tiny_bert")) if name == "bert-ranker" else None
    options = TrainingOptions(max_steps=96, batch_size=16, learning_rate=8e-3, preset="tiny", start_from=base)
    RECIPES[name](colour_rows(CLUES[name], 400, 0), colour_rows(CLUES[name], 16, 1), folder, options)
    return Trained(name, folder, colour_rows(CLUES[name], 20, 2), options)


@pytest.fixture
def rows_file(tmp_path) -> Path:
    records = [
        {
            "messages": [
                {"role": "user", "content": row.message},
                {"role": "assistant", "content": row.reply},
            ],
            "knowledge": list(row.knowledge),
        }
        for row in colour_rows("knowledge", 40, 0)
    ]
    path = tmp_path / "rows.jsonl"
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path
