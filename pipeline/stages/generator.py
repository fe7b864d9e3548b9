"""The generate stage: GPT-2 says the evidence as a reply to the message."""

import re
from dataclasses import dataclass
from typing import Protocol

from tokenizers import Tokenizer

from pipeline.runtime.decoding import DecodingOptions, decode
from pipeline.runtime.language_models import LanguageModel
from pipeline.stages.evidence import Evidence
from pipeline.stages.reading import Reading
from pipeline.stages.words import WORD, clip, one_line

MAX_REPLY_TOKENS = 80
# GPT-2 numbers its tokens by frequency, so the first ones hold the punctuation and the function words.
COMMON_TOKENS = 2000


@dataclass(frozen=True)
class Draft:
    """A reply that nobody may see before the verifier has."""

    text: str
    complete: bool = True  # False if a length limit cut it short


class Generator(Protocol):
    def generate(self, reading: Reading, evidence: Evidence | None) -> Draft: ...


def build_prompt(
    tokenizer: Tokenizer, reading: Reading, subject: str, evidence: str, answer: str
) -> list[int]:
    """Each part has a budget of its own, so no message can push the evidence out. Training uses this too."""
    if answer:
        # The spaces keep the answer's tokens the same as they will be in the reply.
        marked = rf"(?<!\w){re.escape(one_line(answer))}(?!\w)"
        evidence = re.sub(marked, lambda match: f"{{ {match[0]} }}", one_line(evidence), count=1)
    # The message comes first, so that a causal model reads the evidence with it in mind.
    parts = [
        ("", subject, 24),
        ("Q: ", reading.standalone, 120),
        ("S: ", evidence, 300),
        ("Key: ", answer, 60),
    ]
    lines = [label + clip(tokenizer, one_line(text), budget) for label, text, budget in parts if text]
    return tokenizer.encode("\n".join([*lines, "A:"]), add_special_tokens=False).ids


def encode_reply(tokenizer: Tokenizer, text: str) -> list[int]:
    return tokenizer.encode(" " + one_line(text), add_special_tokens=False).ids


@dataclass(frozen=True)
class GroundedGenerator:
    model: LanguageModel
    # Limits the output layer to the evidence's words and common ones: the verifier would stop any other.
    grounded_vocabulary: bool = True

    def generate(self, reading: Reading, evidence: Evidence | None) -> Draft:
        tokenizer = self.model.tokenizer
        subject, text, answer = (
            (evidence.subject, evidence.text, evidence.answer) if evidence else ("", "", "")
        )
        prompt = build_prompt(tokenizer, reading, subject, text, answer)
        prompt = prompt[-max(1, self.model.max_tokens - MAX_REPLY_TOKENS) :]
        sources = [encode_reply(tokenizer, source) for source in (text, reading.message, subject)]
        allowed = None
        if evidence and self.grounded_vocabulary:
            words = WORD.findall(f"{subject} {text}")
            spellings = " ".join(f"{word} {word.lower()} {word.capitalize()}" for word in words)
            common = range(min(COMMON_TOKENS, tokenizer.get_vocab_size()))
            allowed = {*common, *prompt, *sources[0], *encode_reply(tokenizer, f"Yes, No, {spellings}")}
        options = DecodingOptions(max_new_tokens=MAX_REPLY_TOKENS, no_repeat_ngram_size=12)
        (decoded,) = decode(self.model, [prompt], options, [sources], allowed_tokens=[allowed])
        return Draft(one_line(tokenizer.decode(decoded.tokens)), decoded.ended)
