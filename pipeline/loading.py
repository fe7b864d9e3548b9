"""Build a chatbot from settings. Nothing here imports torch once the models are exported."""

import hashlib
import os
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any

from knowledge import KnowledgeBase
from knowledge.paths import is_url
from pipeline.answerers import ANSWERERS, ungrounded
from pipeline.chatbot import Chatbot
from pipeline.runtime import formats, hub
from pipeline.runtime.encoders import load_encoder
from pipeline.runtime.language_models import load_language_model
from pipeline.runtime.machine import runtime_name
from pipeline.runtime.onnx.exported import is_cached, load_exported
from pipeline.runtime.progress import side_by_side
from pipeline.settings import HISTORY_BASE, MULTILINGUAL_RANKER, SHIPPED_WEIGHTS, Settings
from pipeline.stages.generator import Generator
from pipeline.stages.generator.gpt2 import GroundedGenerator
from pipeline.stages.history import History, checkpoint
from pipeline.stages.history.incremental import IncrementalHistory
from pipeline.stages.history.tagging import Tagger
from pipeline.stages.meaning import Meaning
from pipeline.stages.request import INTENTS
from pipeline.stages.retriever.bm25 import StoredRetriever
from pipeline.stages.selector import ByLanguage, Selector
from pipeline.stages.selector.bert import BertSelector
from pipeline.stages.selector.sentence_selector import SentenceSelector
from pipeline.stages.verifier.entailment import load_verifier

_loading_meaning = threading.Lock()


def load_chatbot(knowledge_base: KnowledgeBase | None, settings: Settings) -> Chatbot:
    """On first use this downloads and exports the models, with progress on standard error."""
    generator, selector, history, verifier = _model_names(settings)
    jobs: dict[str, Callable[[], Any]] = {
        "generator": lambda: load_generator(generator, settings),
        "selector": lambda: ByLanguage(
            load_selector(selector), _once(partial(load_selector, MULTILINGUAL_RANKER))
        ),
        "history": lambda: load_history(Path(history)),
        "verifier": lambda: load_verifier(Path(verifier)) if settings.verify else None,
    }
    # Other generators may import transformers, which no other thread may be doing just then.
    stages = {} if settings.generator is None else {"generator": jobs.pop("generator")()}
    stages |= zip(jobs, side_by_side(*jobs.values()), strict=True)
    chatbot = Chatbot(
        **stages,
        retriever=None,
        today=settings.today,
        answerers=ANSWERERS
        if settings.use_knowledge
        else {intent: [ungrounded.answer] for intent in INTENTS},
    )
    return chatbot if knowledge_base is None else with_knowledge(chatbot, knowledge_base)


def with_knowledge(chatbot: Chatbot, knowledge_base: KnowledgeBase) -> Chatbot:
    """The same models, answering from this knowledge base."""
    return replace(chatbot, retriever=StoredRetriever(knowledge_base), knowledge_base=knowledge_base)


def _once(load: Callable[[], Selector]) -> Callable[[], Selector]:
    """Threads that ask together wait for one copy."""
    lock, cached = threading.Lock(), cache(load)

    def loaded() -> Selector:
        with lock:
            return cached()

    return loaded


def load_generator(name: str, settings: Settings) -> Generator:
    if is_url(name):
        from pipeline.stages.generator.remote import RemoteGenerator

        return RemoteGenerator(name)
    if formats.BASELINE.describes(name):
        from pipeline.baselines.generator import load_baseline

        return load_baseline(Path(name))
    if formats.GENERATOR.describes(name):
        formats.GENERATOR.read(name)  # refuses a prompt that this release can't build
        return GroundedGenerator(load_language_model(name), grounded_vocabulary=settings.verify)
    from pipeline.stages.generator.prompted import load_prompted_generator

    return load_prompted_generator(name)


def load_selector(name: str) -> Selector:
    folder = Path(name)
    if not formats.SELECTOR.describes(folder):
        return SentenceSelector(load_encoder(name, "classification"))
    config = formats.SELECTOR.read(folder)
    if config["format"] == 1:  # its two models serve as they are, but it weighed signals that are gone
        config = formats.SELECTOR.read(SHIPPED_WEIGHTS / "selector")
    return BertSelector(
        load_encoder(str(folder / "ranker"), "classification"),
        load_encoder(str(folder / "reader"), "reading"),
        load_meaning(),
        config["weights"],
        config["probes"],
    )


def load_history(folder: Path) -> History:
    config, tagger_folder = formats.HISTORY.read(folder), checkpoint.tagger_folder(folder)
    tagger_config = formats.TAGGER.read(tagger_folder)
    models = Path(__file__).parent / "models"
    code = [models / f"{name}.py" for name in ("history", "incremental", "attention", "tagger")]
    network = load_exported(
        [checkpoint.weights_file(formats.HISTORY, folder), *code],
        partial(checkpoint.exportable_network, folder),
        "the history encoder",
    )
    tagger_network = load_exported(
        [checkpoint.weights_file(formats.TAGGER, tagger_folder), *code],
        partial(checkpoint.exportable_tagger, tagger_folder),
        "the message tagger",
    )
    words = frozenset(tagger_config["conversational_words"].split())
    tagger = Tagger(tagger_network, tagger_config["labels"], words)
    return IncrementalHistory(load_meaning(config["base"]), network, tagger, checkpoint.first_state(config))


def load_meaning(name: str = HISTORY_BASE) -> Meaning:
    """The history and the selector share one copy."""
    with _loading_meaning:
        return _load_meaning(name, runtime_name())


@lru_cache(maxsize=1)
def _load_meaning(name: str, runtime: str) -> Meaning:
    embed = load_exported(
        [*hub.model_files(name), Path(checkpoint.__file__)],
        partial(checkpoint.exportable_token_vectors, name),
        "the word vectors",
    )
    return Meaning(hub.load_tokenizer(name), embed)


def download_models() -> None:
    """Fetch and prepare every default model, so that later runs need no network."""
    side_by_side(partial(load_chatbot, None, Settings()), partial(load_selector, MULTILINGUAL_RANKER))


def is_ready(settings: Settings) -> bool:
    """Whether loading will be quick and silent, so that it can run while the user types."""
    if settings.generator or settings.selector or settings.history or settings.verifier:
        return False
    generator, selector, history, verifier = _model_names(settings)
    models: list[tuple[str, hub.Task]] = [
        (generator, "generation"),
        (f"{selector}/ranker", "classification"),
        (f"{selector}/reader", "reading"),
        (verifier, "classification"),
    ]
    return all(is_cached(*model) for model in models) and hub.is_downloaded(
        formats.HISTORY.read(history)["base"]
    )


def fingerprint(settings: Settings) -> str:
    """Changes whenever the models or the settings do."""
    models = [_fingerprint_model(name) for name in _model_names(settings)]
    options = replace(settings, generator=None, selector=None, history=None, verifier=None)
    return hashlib.sha256(repr((models, options, runtime_name())).encode()).hexdigest()[:16]


def _fingerprint_model(name: str) -> str:
    if not Path(name).is_dir():
        return name
    files = (file for file in Path(name).rglob("*") if file.suffix in (".json", ".safetensors"))
    return hub.fingerprint_files(sorted(files))


def _model_names(settings: Settings) -> list[str]:
    chosen = {"generator": settings.generator, "selector": settings.selector, "history": settings.history}
    chosen["verifier"] = settings.verifier
    return [
        os.path.expanduser(name or SHIPPED_WEIGHTS / stage)  # noqa: PTH111 (Path would mangle a URL)
        for stage, name in chosen.items()
    ]
