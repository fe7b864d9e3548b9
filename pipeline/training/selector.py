"""`train selector`: tune the ranker and the reader on BM25's hard negatives, then calibrate them."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import torch
from tokenizers import Encoding, Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from knowledge import Passage
from knowledge.sentences import Span, sentence_spans
from pipeline.runtime.hub import load_tokenizer
from pipeline.settings import RANKER_BASE, READER_BASE
from pipeline.stages.evidence import passage_subject
from pipeline.stages.request import Request
from pipeline.stages.selector.ranking import encode_candidate, ranker_query, reader_query
from pipeline.training.adapters import pad, save_adapter, with_adapter
from pipeline.training.calibration import calibrate
from pipeline.training.options import TrainingOptions
from pipeline.training.questions import Question, balanced, pose_questions
from pipeline.training.rows import Row, overlap
from pipeline.training.trainer import Job, fit

RANKER_NEGATIVES = 3
SENTENCE_GROUP_SHARE = 0.7  # of questions, which also train the ranker on single sentences
READER_NEGATIVE_SHARE = 0.3
UNTITLED_SHARE = 0.15
MAX_VALIDATION_EXAMPLES = 160


@dataclass(frozen=True)
class Example:
    """For the ranker, texts of which the first answers. For the reader, one text and its answer's tokens."""

    encodings: list[Encoding]
    target: Span = (0, 0)  # the first token stands for "no answer"


def encoder_inputs(encodings: Sequence[Encoding]) -> dict[str, Tensor]:
    return {
        "input_ids": pad([encoding.ids for encoding in encodings]),
        "token_type_ids": pad([encoding.type_ids for encoding in encodings]),
        "attention_mask": pad([encoding.attention_mask for encoding in encodings]),
    }


def collate(examples: Sequence[Example]) -> dict[str, Any]:
    inputs = encoder_inputs([encoding for example in examples for encoding in example.encodings])
    sizes = [len(example.encodings) for example in examples]
    return {"inputs": inputs, "sizes": sizes, "targets": torch.tensor([each.target for each in examples])}


class RankingLoss(nn.Module):
    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, inputs: dict[str, Tensor], sizes: list[int], targets: Tensor) -> Tensor:
        """Softmax orders a question's texts; the pointwise terms make scores comparable between questions."""
        losses = [
            -scores.log_softmax(0)[0]
            + 0.25 * (functional.softplus(-scores[0]) + functional.softplus(scores[1:]).mean())
            for scores in self.model(**inputs).logits[:, 0].float().split(sizes)
        ]
        return torch.stack(losses).sum()


class SpanLoss(RankingLoss):
    def forward(self, inputs: dict[str, Tensor], sizes: list[int], targets: Tensor) -> Tensor:
        output = self.model(**inputs)
        logits = torch.stack([output.start_logits, output.end_logits], dim=-1).float()  # (B, T, 2)
        logits = logits.masked_fill(inputs["attention_mask"][:, :, None] == 0, -torch.inf)
        return functional.cross_entropy(logits, targets, reduction="sum") / 2


def imperfect_reading(row: Row, chance: random.Random) -> Request:
    """What the history stage really hands on: some needed words missing, and some needless ones added."""
    request = row.request()
    if not row.turns or not (request.context_words or chance.random() < 0.3):
        return request
    previous = row.turns[-1]
    said = [
        word.strip(".,?") for word in f"{row.turns[0].message} {previous.message} {previous.reply}".split()
    ]
    needless = chance.choices([word for word in said if len(word) > 4] or [""], k=chance.choice([0, 0, 1, 2]))
    carried = [word for word in request.context_words if chance.random() < 0.75] + needless
    return replace(request, context_words=tuple(filter(None, carried))[:6], previous=previous)


def _subject(passage: Passage, question: Question, chance: random.Random) -> str:
    """Many files have no telling title, so the models must manage without."""
    return "" if chance.random() < UNTITLED_SHARE and not question.row.turns else passage_subject(passage)


def ranker_examples(questions: Sequence[Question], tokenizer: Tokenizer) -> list[Example]:
    chance, examples = random.Random(0), []
    for question in questions:
        if question.gold is None:
            continue
        passage, (start, end) = question.gold
        subject = _subject(passage, question, chance)
        rivals = question.rivals[:RANKER_NEGATIVES]
        request = imperfect_reading(question.row, chance)
        groups = [(ranker_query(request), [(each, each.text) for each in (passage, *rivals)])]
        if chance.random() < SENTENCE_GROUP_SHARE:
            # As in a turn, the sentences come from several passages.
            wrong = _wrong_sentences(question, passage)[:2]
            wrong += [sentence for rival in rivals[:2] for sentence in _wrong_sentences(question, rival)[:1]]
            groups.append((reader_query(request), [(passage, passage.text[start:end]), *wrong]))
        for asked, group in groups:
            texts = [(subject and passage_subject(source), text) for source, text in group]
            if len(texts) > 1:
                examples.append(Example([encode_candidate(tokenizer, asked, *text)[0] for text in texts]))
    return examples


def _wrong_sentences(question: Question, passage: Passage) -> list[tuple[Passage, str]]:
    """Those most like the question come first."""
    asked = question.row.standalone or question.row.message
    sentences = [passage.text[start:end] for start, end in sentence_spans(passage.text)]
    wrong = [sentence for sentence in sentences if not question.is_answered_by(passage, sentence)]
    return [(passage, sentence) for sentence in sorted(wrong, key=lambda sentence: -overlap(asked, sentence))]


def reader_examples(questions: Sequence[Question], tokenizer: Tokenizer) -> list[Example]:
    chance, examples = random.Random(0), []
    for question in questions:
        asked = reader_query(imperfect_reading(question.row, chance))
        if question.rivals and (question.gold is None or chance.random() < READER_NEGATIVE_SHARE):
            rival = question.rivals[0]
            examples.append(
                Example(
                    [encode_candidate(tokenizer, asked, _subject(rival, question, chance), rival.text)[0]]
                )
            )
        if question.gold is None:
            continue
        passage, (start, end) = question.gold
        # Where no few words answer, the span is the whole evidence.
        if question.row.answer and (found := passage.text.find(question.row.answer, start, end)) >= 0:
            start, end = found, found + len(question.row.answer)
        encoding, lead = encode_candidate(tokenizer, asked, _subject(passage, question, chance), passage.text)
        first, last = (encoding.char_to_token(lead + offset, sequence_index=1) for offset in (start, end - 1))
        if first is not None and last is not None:
            examples.append(Example([encoding], (first, last)))
    return examples


def train_part(
    part: str, training: list[Question], validation: list[Question], out: Path, options: TrainingOptions
) -> None:
    is_ranker = part == "ranker"
    base = RANKER_BASE if is_ranker else READER_BASE
    if options.start_from:
        base = str(Path(options.start_from) / part)
    model = with_adapter(base, "classification" if is_ranker else "span")
    prepare = partial(ranker_examples if is_ranker else reader_examples, tokenizer=load_tokenizer(base))
    job = Job(
        RankingLoss(model) if is_ranker else SpanLoss(model),
        prepare(balanced(training)),
        prepare(balanced(validation))[:MAX_VALIDATION_EXAMPLES],
        collate,
        length=lambda example: len(example.encodings) * max(map(len, example.encodings)),
        units=lambda example: 1,
        save=partial(save_adapter, model),
        epochs=1,
        batch_size=8 if is_ranker else 16,
        learning_rate=4e-4 if is_ranker else 3e-4,
    )
    fit(job, out / part, options)


def train_selector(training: list[Row], validation: list[Row], out: Path, options: TrainingOptions) -> None:
    questions = pose_questions(training, validation)
    for part in ("reader", "ranker"):
        train_part(part, *questions, out, options)
    calibrate(questions[1], out)
