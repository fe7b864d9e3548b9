"""The generate stage, served by any Hugging Face model, which is told in words what to do."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from knowledge.errors import UserError
from pipeline.runtime import hub
from pipeline.runtime.decoding import DecodingOptions, StepModel, decode
from pipeline.runtime.language_models import load_language_model
from pipeline.stages.evidence import Evidence
from pipeline.stages.generator import ContextOverflow, Draft, Messages, earlier_messages
from pipeline.stages.generator.gpt2 import MAX_REPLY_TOKENS
from pipeline.stages.generator.thinking import WithoutThinking
from pipeline.stages.request import Request
from pipeline.stages.words import one_line

INSTRUCTION = "Answer the question in one short, complete sentence. Use only words and facts from the source."
MAX_WRITTEN_TOKENS = 384


def instructions(request: Request, evidence: Evidence | None) -> Messages:
    """What to send a chat model. There is no system message, since some templates refuse one."""
    if evidence:
        source = f"{evidence.subject}. {evidence.text}" if evidence.subject else evidence.text
        content = f"{INSTRUCTION}\n\nSource: {source}\n\nQuestion: {request.query}"
        return [{"role": "user", "content": content}]
    return [*earlier_messages(request), {"role": "user", "content": request.message}]


@dataclass(frozen=True)
class PromptedGenerator:
    model: StepModel
    tokenizer: Tokenizer
    encode_prompt: Callable[[Messages], list[int]]
    stop_tokens: tuple[int, ...] = ()
    reply_lead: str = ""  # what stands between the prompt and the reply's first word

    def prompt(self, request: Request, evidence: Evidence | None) -> list[int]:
        """If it is too long, the start goes: the evidence and the question come last."""
        room = max(self.model.max_tokens - MAX_REPLY_TOKENS, self.model.max_tokens // 2)
        return self.encode_prompt(instructions(request, evidence))[-room:]

    def encode_reply(self, text: str) -> list[int]:
        return self.tokenizer.encode(self.reply_lead + one_line(text), add_special_tokens=False).ids

    def generate(self, request: Request, evidence: Evidence | None) -> Draft:
        options = DecodingOptions(
            MAX_REPLY_TOKENS, min_new_tokens=1, no_repeat_ngram_size=12, stop_tokens=self.stop_tokens
        )
        likely_copied = [self.encode_reply(evidence.text)] if evidence else []
        (decoded,) = decode(self.model, [self.prompt(request, evidence)], options, [likely_copied])
        return Draft(one_line(self.tokenizer.decode(decoded.tokens)), decoded.ended)


class ChatGenerator(PromptedGenerator):
    """A model with a chat template, which is taken to follow instructions: a `Writer`."""

    def write(self, messages: Messages, hear: Callable[[str], None]) -> bool:
        prompt, room = self.encode_prompt(messages), min(MAX_WRITTEN_TOKENS, self.model.max_tokens // 4)
        if len(prompt) + room > self.model.max_tokens:
            raise ContextOverflow(f"The generator reads at most {self.model.max_tokens} tokens.")
        speak, said = WithoutThinking(hear), 0

        def listen(reply: list[int]) -> list[int]:
            """Decoding asks for bans with the reply so far, before each token. This bans none."""
            nonlocal said
            text = self.tokenizer.decode(reply).rstrip("\ufffd")  # half a character waits for its rest
            speak(text[said:])
            said = max(said, len(text))
            return []

        options = DecodingOptions(room, stop_tokens=self.stop_tokens)
        (decoded,) = decode(self.model, [prompt], options, [[prompt]], bans=[listen])
        listen(decoded.tokens)
        return decoded.ended


def load_prompted_generator(name: str) -> PromptedGenerator:
    config = hub.read_config(name)
    _require_writer(name, config)
    if config.get("is_encoder_decoder"):
        from pipeline.runtime.torch.encoder_decoder import TorchEncoderDecoder

        tokenizer = hub.load_tokenizer(name)
        return PromptedGenerator(TorchEncoderDecoder(name), tokenizer, PlainPrompt(tokenizer))
    model = load_language_model(name)
    folders = hub.model_folders(name)
    if with_template := [folder for folder in folders if _has_chat_template(folder)]:
        template = ChatTemplate(with_template[-1])
        stop_tokens = (*template.end_tokens, *_declared_end_tokens(folders[0]))
        return ChatGenerator(model, model.tokenizer, template, stop_tokens)
    # A model that was never taught to chat goes on to invent the next question.
    return PromptedGenerator(
        model, model.tokenizer, PlainPrompt(model.tokenizer), _line_breaks(model.tokenizer), reply_lead=" "
    )


@dataclass(frozen=True)
class PlainPrompt:
    tokenizer: Tokenizer

    def __call__(self, messages: Messages) -> list[int]:
        labels = {"user": "Question: ", "assistant": "Answer: "}
        lines = [
            ("" if each["content"].startswith(INSTRUCTION) else labels[each["role"]]) + each["content"]
            for each in messages
        ]
        return self.tokenizer.encode("\n".join([*lines, "Answer:"])).ids


class ChatTemplate:
    """The model's own way of marking who says what. transformers renders it in a sandbox."""

    def __init__(self, folder: Path) -> None:
        from transformers import AutoTokenizer

        self._tokenizer: Any = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        end_token = self._tokenizer.eos_token_id
        self.end_tokens = [] if end_token is None else [end_token]
        marks = [token.content for token in self._tokenizer.added_tokens_decoder.values() if token.special]
        starts = [f"{re.escape(mark[0])}(?={re.escape(mark[1:])})" for mark in marks]
        self._mark_starts = re.compile("|".join(starts) or "(?!)")

    def __call__(self, messages: Messages) -> list[int]:
        # A space breaks up any "<|im_end|>" in a document, which could otherwise open a turn of its own.
        plain = [each | {"content": self._mark_starts.sub(r"\g<0> ", each["content"])} for each in messages]
        text = self._tokenizer.apply_chat_template(
            plain, tokenize=False, add_generation_prompt=True, enable_thinking=False
        )
        return self._tokenizer.encode(text, add_special_tokens=False)


def _require_writer(name: str, config: dict[str, Any]) -> None:
    """transformers would give a classifier a random output layer, and write noise with it."""
    classes = config.get("architectures") or []
    if classes and all(re.search("Classification|QuestionAnswering|MaskedLM", each) for each in classes):
        raise UserError(
            f"{name} is a {classes[0]}, which can't write replies. Name a causal or encoder-decoder model."
        )


def _read_settings(file: Path) -> dict[str, Any]:
    return json.loads(file.read_bytes()) if file.is_file() else {}


def _has_chat_template(folder: Path) -> bool:
    in_settings = _read_settings(folder / "tokenizer_config.json").get("chat_template")
    return bool(in_settings) or (folder / "chat_template.jinja").is_file()


def _declared_end_tokens(folder: Path) -> list[int]:
    """Chat models often end a turn with another token than the one that ends a text."""
    declared = _read_settings(folder / "generation_config.json").get("eos_token_id")
    return [declared] if isinstance(declared, int) else declared or []


def _line_breaks(tokenizer: Tokenizer) -> tuple[int, ...]:
    texts = tokenizer.decode_batch([[token] for token in range(tokenizer.get_vocab_size())])
    return tuple(token for token, text in enumerate(texts) if "\n" in text)
