"""A history checkpoint: safetensors, and JSON that says what network they belong to.

The incremental encoder lies in the folder itself, and the tagger in a folder within it.
"""

from pathlib import Path
from typing import Any

import numpy as np

from pipeline.runtime.formats import HISTORY, TAGGER, Format, write_whole
from pipeline.runtime.hub import load_tokenizer
from pipeline.runtime.onnx.sample_texts import QUESTIONS_AND_PASSAGES
from pipeline.settings import SHIPPED_WEIGHTS

SHIPPED = SHIPPED_WEIGHTS / "history"
TAGGER_FOLDER = "tagger"


def weights_file(kind: Format, folder: Path) -> Path:
    return (folder / kind.file).with_suffix(".safetensors")


def tagger_folder(folder: Path) -> Path:
    """A checkpoint of version 1 has no tagger, and gets the shipped one."""
    return (folder if HISTORY.read(folder)["format"] > 1 else SHIPPED) / TAGGER_FOLDER


def first_state(config: dict[str, Any], rows: int = 1) -> list[np.ndarray]:
    """The network's state before any turn."""
    width, token_width = config["network"]["width"], config["network"]["token_width"]
    return [
        np.zeros((rows, 2, width), dtype=np.float32),
        np.zeros((rows, 2), dtype=bool),
        np.zeros((rows, config["slots"], width), dtype=np.float32),
        np.zeros((rows, config["slots"], config["traces"]), dtype=np.float32),
        np.zeros((rows, 2, token_width), dtype=np.float32),
    ]


def save(kind: Format, network: Any, config: dict[str, Any], folder: Path) -> None:
    from safetensors.torch import save as serialise

    halved = {name: weight.half() for name, weight in network.state_dict().items()}
    write_whole(weights_file(kind, folder), serialise(halved))
    kind.write(folder, config)


def network_config(folder: Path) -> dict[str, Any]:
    """The incremental encoder's settings, less what only version 1 had."""
    config = HISTORY.read(folder)
    config["network"].pop("acts", None)
    return {name: config[name] for name in ("base", "slots", "traces", "network")}


def load_network(folder: Path) -> Any:
    from pipeline.models.history import HistoryNetwork

    return _with_weights(HistoryNetwork(**network_config(folder)["network"]), weights_file(HISTORY, folder))


def load_tagger(folder: Path) -> Any:
    from pipeline.models.tagger import MessageTagger

    return _with_weights(MessageTagger(**TAGGER.read(folder)["network"]), weights_file(TAGGER, folder))


def _with_weights(network: Any, path: Path) -> Any:
    from safetensors.torch import load_file

    weights = load_file(path)
    network.load_state_dict({name: each for name, each in weights.items() if not name.startswith("act_head")})
    return network.eval()


def load_token_vectors(base: str) -> Any:
    from pipeline.models.history import TokenVectors
    from pipeline.runtime.torch.models import load_torch_model

    return TokenVectors(load_torch_model(base, "features")).eval()


def exportable_network(folder: Path) -> tuple[Any, ...]:
    config, random = HISTORY.read(folder), np.random.default_rng(0)
    sizes, slots = config["network"], config["slots"]
    inputs = {
        "texts": random.normal(0, 0.4, (1, 3, 9, sizes["token_width"])).astype(np.float32),
        "text_mask": np.ones((1, 3, 9), dtype=bool),
        "features": np.ones((1, slots, sizes["word_features"]), dtype=np.float32),
        "mentions": np.zeros((1, slots), dtype=np.int64),
        "replaced": np.zeros((1, slots), dtype=bool),
    }
    inputs |= zip(
        ("last_turn", "last_turn_mask", "words", "traces", "gists"), first_state(config), strict=True
    )
    axes = {"texts": {2: "T"}, "text_mask": {2: "T"}, "last_turn": {1: "S"}, "last_turn_mask": {1: "S"}}
    return load_network(folder), inputs, axes


def exportable_tagger(folder: Path) -> tuple[Any, ...]:
    sizes = TAGGER.read(folder)["network"]
    inputs = {
        "tokens": np.random.default_rng(0).normal(0, 0.4, (1, 9, sizes["token_width"])).astype(np.float32),
        "mask": np.ones((1, 9), dtype=bool),
        "spellings": np.arange(9, dtype=np.int64)[None],
        "shapes": np.ones((1, 9, sizes["shapes"]), dtype=np.float32),
    }
    return load_tagger(folder), inputs, {name: {1: "T"} for name in inputs}


def exportable_token_vectors(base: str) -> tuple[Any, ...]:
    texts = [text for pair in QUESTIONS_AND_PASSAGES for text in pair]
    first, *more = (
        {"token_ids": np.array([each.ids] * 3, dtype=np.int64), "mask": np.ones((3, len(each)), dtype=bool)}
        for each in load_tokenizer(base).encode_batch(texts)
    )
    return load_token_vectors(base), first, {name: {0: "B", 1: "T"} for name in first}, more
