"""Fit text to a model's budget, and compare texts by their words."""

import re

from tokenizers import Encoding, Tokenizer

from knowledge.search.analysis import terms

WORD = re.compile(r"\w+(?:[.,:&/-]\w+)*[+#]*")
HAN = re.compile("[\u3040-\u30ff\u3400-\u9fff]")  # with kana: scripts that put no spaces between words


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def one_line(text: str) -> str:
    return " ".join(text.split())


def count_words(text: str) -> float:
    """Two Chinese or Japanese characters count as a word."""
    spaced, characters = HAN.subn(" ", text)
    return len(spaced.split()) + characters / 2


def coverage(text: str, source: str) -> float:
    """The share of the text's search terms that the source has too."""
    wanted = set(terms(text))
    return len(wanted & set(terms(source))) / len(wanted) if wanted else 0.0


def clip(tokenizer: Tokenizer, text: str, max_tokens: int) -> str:
    """The start of `text` that fits in `max_tokens`."""
    if len(text.encode()) < max_tokens:  # no token is shorter than a byte
        return text
    offsets = tokenizer.encode(text, add_special_tokens=False).offsets
    return text if len(offsets) <= max_tokens else text[: offsets[max_tokens][0]].rstrip()


def encode_pair(tokenizer: Tokenizer, first: str, second: str, max_tokens: int) -> Encoding:
    """Both texts as one input. Where they are too long, the first keeps at most half of the room."""
    encoding = tokenizer.encode(first, second)
    if len(encoding) <= max_tokens:
        return encoding
    room = max_tokens - 8  # special tokens, and a word that splits differently once cut
    first = clip(tokenizer, first, room // 2)
    return tokenizer.encode(first, clip(tokenizer, second, room - len(tokenizer.encode(first))))
