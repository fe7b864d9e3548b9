"""Turn a model's name into files on this machine.

A name is a Hugging Face name, a model folder, or a peft adapter folder, whose base is again a name.
"""

import hashlib
import json
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Literal

from tokenizers import Regex, Tokenizer, models, pre_tokenizers

from knowledge.errors import UserError
from pipeline.runtime.machine import TORCH_LOADING
from pipeline.runtime.progress import Activity, announced

Task = Literal["classification", "reading", "generation", "encoder-decoder", "features"]

# Our adapters were trained on these commits, so a later upload must not change the model under them.
PINNED_REVISIONS = {
    "openai-community/gpt2": "607a30d783dfa663caf39e06633721c8d4cfcd7e",
    "cross-encoder/ms-marco-MiniLM-L6-v2": "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1": "1427fd652930e4ba29e8149678df786c240d8825",
    "cross-encoder/nli-deberta-v3-xsmall": "a150876415327c80daeff35ca6f68f5ed8cf5c24",
    "cross-encoder/ms-marco-MiniLM-L2-v2": "1b5cd67b15209f24824c50370e0397743aa9b787",
    "deepset/tinyroberta-squad2": "12b287c9df677e28b07f0a023850dba68c997dbf",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
}

ADAPTER_CONFIG = "adapter_config.json"
WEIGHTS_INDEX = "model.safetensors.index.json"
# No pickles and no code: nothing that is downloaded can run.
DESCRIPTION_FILES = [
    "config.json",
    "generation_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "vocab.json",
    "vocab.txt",
    "merges.txt",
    "spiece.model",
    "tokenizer.model",
    "chat_template.jinja",
    ADAPTER_CONFIG,
    WEIGHTS_INDEX,
]
# A tokenizer needs all the files of one of these.
VOCABULARIES = [
    ["tokenizer.json"],
    ["vocab.json", "merges.txt"],
    ["vocab.txt"],
    ["spiece.model"],
    ["tokenizer.model"],
    ["spm.model"],
    ["sentencepiece.bpe.model"],
]
WEIGHT_FILES = ["model.safetensors", "model-*-of-*.safetensors", "adapter_model.safetensors"]


def fetch(name: str) -> Path:
    """The model's own folder. The network is used only if the model isn't on this machine."""
    return _find_locally(name) or _download(name)


def model_folders(name: str) -> list[Path]:
    """Every folder that the model is made from: the base first, then each adapter on top of it."""
    folders = [fetch(name)]
    while base := base_name(folders[0]):
        if (base_folder := fetch(base)) in folders:
            raise UserError(f"The adapter {name} is its own base. Name the base model in {ADAPTER_CONFIG}.")
        folders.insert(0, base_folder)
    return folders


def is_downloaded(name: str) -> bool:
    """Whether the model, and its base if it is an adapter, can be loaded without the network."""
    folder = _find_locally(name)
    if folder is None:
        return False
    base = base_name(folder)
    return base is None or _find_locally(base) is not None


def model_files(name: str) -> list[Path]:
    """The files that decide what the model computes."""
    return [
        file
        for folder in model_folders(name)
        for pattern in ["config.json", "tokenizer.json", ADAPTER_CONFIG, *WEIGHT_FILES]
        for file in sorted(folder.glob(pattern))
    ]


def fingerprint(name: str) -> str:
    """A short string that changes whenever the model does. Takes milliseconds."""
    return fingerprint_files(model_files(name))


def fingerprint_files(files: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for file in files:
        target, status = file.resolve(), file.stat()
        if target.parent.name == "blobs":  # Hugging Face names a blob by the hash of its content.
            digest.update(target.name.encode())
        elif status.st_size <= 16 * 2**20:  # By content, so that reinstalling an adapter changes nothing.
            digest.update(target.read_bytes())
        else:
            digest.update(f"{target} {status.st_size} {status.st_mtime_ns}".encode())
    return digest.hexdigest()[:16]


def read_config(name: str) -> dict[str, Any]:
    """The base model's config.json."""
    return _read_json(model_folders(name)[0] / "config.json")


def position_limit(config: dict[str, Any]) -> int:
    """The most tokens that a model with this config can read."""
    positions = config.get("n_positions") or config.get("max_position_embeddings") or 512
    if config.get("model_type") in {"roberta", "xlm-roberta", "camembert", "mpnet"}:
        return positions - config.get("pad_token_id", 1) - 1  # Their positions start after the padding id.
    return positions


def load_tokenizer(name: str) -> Tokenizer:
    """The model's tokenizer, with no padding or truncation. "[SEP]" in a user's text stays plain text."""
    folders = model_folders(name)
    require_vocabulary(name)
    files = [folder / "tokenizer.json" for folder in folders if (folder / "tokenizer.json").is_file()]
    try:
        if files:
            tokenizer = Tokenizer.from_file(str(files[-1]))
        else:
            with TORCH_LOADING:
                from transformers import AutoTokenizer  # Slow to import, but it converts older vocabularies.

            tokenizer = AutoTokenizer.from_pretrained(folders[0], trust_remote_code=False).backend_tokenizer
    except Exception as error:  # tokenizers raises nothing more specific.
        raise UserError(f"Can't read the tokenizer of {name}. Put a valid tokenizer.json in it.") from error
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True
    if isinstance(tokenizer.model, models.Unigram):
        _split_special_strings(tokenizer)
    return tokenizer


def require_vocabulary(name: str) -> None:
    """Without one, transformers makes a blank tokenizer, to which every word is unknown."""
    if not any(map(_has_vocabulary, model_folders(name))):
        raise UserError(f"Can't read the tokenizer of {name}: it has none. Put its tokenizer.json in it.")


def _has_vocabulary(folder: Path) -> bool:
    def is_filled(file: Path) -> bool:
        return file.is_file() and file.stat().st_size > 0

    return any(all(is_filled(folder / name) for name in names) for names in VOCABULARIES)


def _split_special_strings(tokenizer: Tokenizer) -> None:
    """A Unigram vocabulary also holds "[SEP]" as an ordinary piece, so cut it before it can match."""
    specials = [token.content for token in tokenizer.get_added_tokens_decoder().values() if token.special]
    if specials:
        pattern = "|".join(f"{re.escape(text[0])}(?={re.escape(text[1:])})" for text in specials)
        steps = [tokenizer.pre_tokenizer, pre_tokenizers.Split(Regex(pattern), "merged_with_previous")]
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence([step for step in steps if step is not None])


def _read_json(file: Path) -> dict[str, Any]:
    try:
        return json.loads(file.read_bytes())
    except (OSError, ValueError) as error:
        raise UserError(f"Can't read {file}: {error}. Restore it, or name another model.") from error


def base_name(folder: Path) -> str | None:
    """The model that the folder's adapter sits on. None if it holds a whole model."""
    if not (folder / ADAPTER_CONFIG).is_file():
        return None
    if base := _read_json(folder / ADAPTER_CONFIG).get("base_model_name_or_path"):
        return base
    raise UserError(f"{folder / ADAPTER_CONFIG} names no base model. Set base_model_name_or_path in it.")


def _is_complete(folder: Path) -> bool:
    if (folder / ADAPTER_CONFIG).is_file():
        needed = {"adapter_model.safetensors"}
    elif (folder / WEIGHTS_INDEX).is_file():
        needed = {"config.json", *_read_json(folder / WEIGHTS_INDEX)["weight_map"].values()}
    else:
        needed = {"config.json", "model.safetensors"}
    return all((folder / file).is_file() for file in needed)


def _is_whole_download(folder: Path) -> bool:
    """Another program may have fetched only the weights. An adapter uses its base's tokenizer."""
    return _is_complete(folder) and (_has_vocabulary(folder) or (folder / ADAPTER_CONFIG).is_file())


def _find_locally(name: str) -> Path | None:
    if (folder := Path(name).expanduser()).is_dir():
        if not _is_complete(folder):
            raise UserError(f"{name} holds no model. Name a folder with a config and .safetensors weights.")
        return folder.resolve()

    from huggingface_hub import constants

    # The cache's layout is documented, and reading it here spares each start the import of an HTTP client.
    repository = Path(constants.HF_HUB_CACHE) / f"models--{name.replace('/', '--')}"
    revision = PINNED_REVISIONS.get(name)
    if revision is None and (repository / "refs" / "main").is_file():
        revision = (repository / "refs" / "main").read_text().strip()
    if revision is None:
        return None
    snapshot = repository / "snapshots" / revision
    return snapshot if _is_whole_download(snapshot) else None


@contextmanager
def _progress_bars(shown: bool, activity: Activity | None = None) -> Iterator[Any]:
    """The hub draws three bars and leaves two open, over whatever comes next. This keeps one, and ends it."""
    from tqdm import tqdm

    class BytesWritten(tqdm):
        def __init__(self, *arguments: Any, desc: str = "", **options: Any) -> None:
            self._activity = activity if desc.startswith("Reconstructing") else None
            wanted = shown and desc.startswith("Reconstructing")
            layout = "{percentage:3.0f}%|{bar}| {n_fmt}B of {total_fmt}B, {remaining} left"
            options |= {"disable": not wanted, "leave": False, "bar_format": layout}
            super().__init__(*arguments, **options)
            open_bars.callback(self.close)

        def update(self, n: Any = 1) -> Any:
            if self._activity:
                self._activity.done_bytes += int(n or 0)
                self._activity.total_bytes = int(self.total or 0)
            return super().update(n)

    with ExitStack() as open_bars:
        yield BytesWritten


def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import RepositoryNotFoundError
    from huggingface_hub.utils import validate_repo_id

    unknown = f"There is no model folder or Hugging Face model named {name}. Check the name."
    try:
        validate_repo_id(name)
    except ValueError as error:
        raise UserError(unknown) from error
    download = partial(snapshot_download, name, revision=PINNED_REVISIONS.get(name))
    try:
        # Weights come last, so that a folder with weights is whole even after an interrupted download.
        with _progress_bars(shown=False) as bars:
            download(allow_patterns=DESCRIPTION_FILES, tqdm_class=bars)
        with (
            announced(f"Downloading {name}") as activity,
            _progress_bars(sys.stderr.isatty(), activity) as bars,
        ):
            folder = Path(download(allow_patterns=WEIGHT_FILES, tqdm_class=bars))
    except RepositoryNotFoundError as error:
        raise UserError(unknown) from error
    except Exception as error:  # Offline, refused, cut short, disk full: each library has its own class.
        raise UserError(
            f"The model {name} isn't on this machine and couldn't be downloaded ({type(error).__name__}). "
            "Connect to the internet and run `groundchat download`."
        ) from error
    if not _is_complete(folder):
        raise UserError(
            f"No safetensors weights could be downloaded for {name}. "
            "Connect to the internet and run `groundchat download`, or name a model that has them."
        )
    if not _is_whole_download(folder):
        raise UserError(
            f"The model {name} is only partly downloaded: its tokenizer is missing. "
            "Connect to the internet and run `groundchat download`."
        )
    return folder
