"""The generate stage: GPT-2 says the evidence as a reply to the message."""

import re
from collections.abc import Sequence

from tokenizers import Tokenizer

from pipeline.runtime.batching import Gathered
from pipeline.runtime.decoding import Bans, DecodingOptions, decode, forced_loss
from pipeline.runtime.language_models import LanguageModel
from pipeline.stages.evidence import Evidence
from pipeline.stages.generator import Draft
from pipeline.stages.request import Request
from pipeline.stages.words import WORD, clip, one_line

MAX_REPLY_TOKENS = 80
DECODING = DecodingOptions(max_new_tokens=MAX_REPLY_TOKENS, no_repeat_ngram_size=12)
# GPT-2 numbers its tokens by frequency, so the first ones hold the punctuation and the function words.
COMMON_TOKENS = 2000


def build_prompt(
    tokenizer: Tokenizer, request: Request, subject: str, evidence: str, answer: str
) -> list[int]:
    """Each part has a budget of its own, so no message can push the evidence out. Training uses this too."""
    if answer:
        # The spaces keep the answer's tokens the same as they will be in the reply.
        marked = rf"(?<!\w){re.escape(one_line(answer))}(?!\w)"
        evidence = re.sub(marked, lambda match: f"{{ {match[0]} }}", one_line(evidence), count=1)
    # The message comes first, so that a causal model reads the evidence with it in mind.
    parts = [
        ("", subject, 24),
        ("Q: ", request.query, 120),
        ("S: ", evidence, 300),
        ("Key: ", answer, 60),
    ]
    lines = [label + clip(tokenizer, one_line(text), budget) for label, text, budget in parts if text]
    return tokenizer.encode("\n".join([*lines, "A:"]), add_special_tokens=False).ids


def encode_reply(tokenizer: Tokenizer, text: str) -> list[int]:
    return tokenizer.encode(" " + one_line(text), add_special_tokens=False).ids


def grounded_prompt(tokenizer: Tokenizer, request: Request, evidence: Evidence | None) -> list[int]:
    parts = (evidence.subject, evidence.text, evidence.key_words) if evidence else ("", "", "")
    return build_prompt(tokenizer, request, *parts)


def reply_surprise(
    model: LanguageModel, request: Request, evidence: Evidence | None, reply: str
) -> tuple[float, int]:
    """The summed cross-entropy of a given reply, and the number of its tokens."""
    tokenizer = model.tokenizer
    return forced_loss(model, grounded_prompt(tokenizer, request, evidence), encode_reply(tokenizer, reply))


def ban_early_stop(tokenizer: Tokenizer, evidence: Evidence | None) -> Bans:
    """GPT-2 likes to end on a clause of the evidence that comes before the answer. It must read on."""
    answer = evidence.key_words if evidence else ""
    before = encode_reply(tokenizer, evidence.text.partition(answer)[0]) if evidence and answer else []
    stop = tokenizer.encode(".", add_special_tokens=False).ids[-1]
    # The source's own full stops stay open to it, as in "U.S." or at a sentence's end.
    places = {tuple(before[end - 2 : end]) for end in range(2, len(before)) if before[end] != stop}
    return lambda reply: (
        [stop] if tuple(reply[-2:]) in places and answer not in tokenizer.decode(reply) else []
    )


class GroundedGenerator:
    def __init__(self, model: LanguageModel, grounded_vocabulary: bool = True) -> None:
        self.model = model
        # Limits the output layer to the evidence's words and common ones, which saves time and invention.
        self.grounded_vocabulary = grounded_vocabulary
        self._generate = Gathered(self.generate_all) if model.gains_from_batches else self.generate_all

    def generate(self, request: Request, evidence: Evidence | None) -> Draft:
        return self._generate([(request, evidence)])[0]

    def generate_all(self, requests: Sequence[tuple[Request, Evidence | None]]) -> list[Draft]:
        prompts, sources, allowed = zip(*(self._inputs(*request) for request in requests), strict=True)
        bans = [ban_early_stop(self.model.tokenizer, evidence) for _, evidence in requests]
        replies = decode(self.model, prompts, DECODING, sources, allowed_tokens=allowed, bans=bans)
        return [Draft(one_line(self.model.tokenizer.decode(each.tokens)), each.ended) for each in replies]

    def _inputs(
        self, request: Request, evidence: Evidence | None
    ) -> tuple[list[int], list[list[int]], set[int] | None]:
        """The prompt, the texts that the reply is likely to copy, and the tokens that it may use."""
        tokenizer = self.model.tokenizer
        prompt = grounded_prompt(tokenizer, request, evidence)
        prompt = prompt[-max(1, self.model.max_tokens - MAX_REPLY_TOKENS) :]
        subject, text = (evidence.subject, evidence.text) if evidence else ("", "")
        sources = [encode_reply(tokenizer, source) for source in (text, request.message, subject)]
        if not (evidence and self.grounded_vocabulary):
            return prompt, sources, None
        words = WORD.findall(f"{subject} {text}")
        spellings = " ".join(f"{word} {word.lower()} {word.capitalize()}" for word in words)
        common = range(min(COMMON_TOKENS, tokenizer.get_vocab_size()))
        return (
            prompt,
            sources,
            {*common, *prompt, *sources[0], *encode_reply(tokenizer, f"Yes, No. {spellings}")},
        )
