"""`train history`: the tagger, and the incremental encoder, which learns what a message needs from before."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from pipeline.conversation import Citation, Turn
from pipeline.models.history import TRACES, HistoryNetwork
from pipeline.runtime.formats import HISTORY, TAGGER
from pipeline.runtime.hub import load_tokenizer
from pipeline.settings import HISTORY_BASE
from pipeline.stages.history import checkpoint
from pipeline.stages.history.incremental import pad_tokens, without_fixed_reply
from pipeline.stages.history.word_memory import SLOTS, WORD_FEATURES, TurnInputs, WordMemory
from pipeline.stages.request import SEARCHED
from pipeline.training.options import TrainingOptions
from pipeline.training.rows import Row
from pipeline.training.tagger import labelled, train_tagger
from pipeline.training.token_vectors import UNKNOWN, Vectors, embed_texts
from pipeline.training.trainer import Job, fit

WIDTH = 128
VARIANTS = 6  # of each conversation: with other openings, endings, and forms of reply
MAX_TURNS = 12
MAX_VALIDATION_EXAMPLES = 200


@dataclass(frozen=True)
class Step:
    """One turn's inputs, and the labels of its message."""

    inputs: TurnInputs
    links: tuple[int, int]  # needs history, same topic
    carry: np.ndarray  # (SLOTS,)


class HistoryLoss(nn.Module):
    def __init__(self, network: HistoryNetwork, config: dict[str, Any]) -> None:
        super().__init__()
        self.network, self.config = network, config

    @torch.autocast("cpu", enabled=False)  # on matrices this small, converting costs more than it saves
    def forward(self, steps: list[dict[str, Any]]) -> Tensor:
        """Conversations come longest first, so each step's rows are the first rows of the step before."""
        device, losses = steps[0]["links"].device, []
        first_state = checkpoint.first_state(self.config, len(steps[0]["links"]))
        state = [torch.from_numpy(array).to(device) for array in first_state]
        for step in steps:
            rows = len(step["links"])
            links, carry, *state = self.network(*step["inputs"], *(part[:rows] for part in state))
            for logits, labels in ((links, step["links"]), (carry, step["carry"])):
                known = labels != UNKNOWN
                losses.append(
                    functional.binary_cross_entropy_with_logits(logits[known], labels[known], reduction="sum")
                )
        return torch.stack(losses).sum()


def conversations(rows: Sequence[Row]) -> list[list[Row]]:
    """Rows chained into conversations. A turn that has no row of its own is read, but has no labels."""
    path = lambda row: (row.title, *(turn.message for turn in row.turns), row.message)  # noqa: E731
    by_path = {path(row): row for row in rows}
    continued = {key[:length] for key in by_path for length in range(2, len(key))}
    return [
        [
            by_path.get(key[: index + 2]) or Row((), turn.message, turn.reply, evidence="")
            for index, turn in enumerate(row.turns)
        ]
        + [row]
        for key, row in by_path.items()
        if key not in continued
    ]


def episodes(rows: Sequence[Row], variants: int) -> list[list[list[Row]]]:
    """Each a few conversations in a row, so that the topic changes, and then one lone message."""
    chance = random.Random(0)
    chained = conversations(rows)
    dialogues = [each for each in chained if len(each) > 1] or chained
    alone = [each for each in chained if len(each) == 1 and not each[0].knowledge] or chained
    questions = [each for each in chained if not each[0].knowledge] or chained
    made = []
    for variant in range(variants):
        for dialogue in dialogues:
            if variant % 2:  # people who browse their documents seldom stay long on one subject
                pools = [dialogues, dialogues, questions, chained]
                parts = [dialogue, *(chance.choice(chance.choice(pools)) for _ in range(3))]
                episode = [part[: chance.randint(1, 3)] for part in parts]
            else:
                episode = [chance.choice(dialogues)[: chance.randint(1, 3)]] * (chance.random() < 0.3)
                episode.append(dialogue[:MAX_TURNS])
            made.append([*episode, chance.choice(alone)[:1]])
    return made


def _as_heard(row: Row, style: str) -> Turn:
    """A turn as chat keeps it, as a plain transcript has it, or with the bare answer as its reply."""
    reply = without_fixed_reply(Turn(row.message, row.reply)).reply
    if style == "cited" and (evidence := row.find_evidence()):
        return Turn(row.message, reply, (Citation("", row.title, "", "", None, evidence),))
    return Turn(row.message, (row.answer or reply) if style == "terse" else reply)


def label_episode(episode: list[list[Row]], tokenizer: Tokenizer, chance: random.Random) -> list[Step]:
    memory, steps, last_title = WordMemory(), [], ""
    style = chance.choice(["cited", "cited", "plain", "terse"])
    for conversation in episode:
        for index, row in enumerate(conversation):
            needed = row.needed_words()
            carry = np.full(SLOTS, UNKNOWN, dtype=np.float32)
            links: tuple[int, int] = (UNKNOWN, UNKNOWN)
            is_labelled = index == 0 or bool(row.turns)
            if memory.turns and is_labelled:
                carry[: len(memory.words)] = [word.key in needed for word in memory.words]
                links = (bool(needed), index > 0 or (bool(row.title) and row.title == last_title))
            if chance.random() < 0.4:  # or a missing question mark would pass for a sign of a follow-up
                row = replace(
                    row, message=row.message.rstrip("?.!") if row.message[-1:] in "?.!" else f"{row.message}?"
                )
            inputs, memory = memory.advance(_as_heard(row, style), tokenizer)
            steps.append(Step(inputs, links, carry))
            last_title = row.title
    return steps


def collate(examples: Sequence[list[Step]], vectors: Vectors) -> dict[str, Any]:
    examples, batches = sorted(examples, key=len, reverse=True), []
    stack = lambda arrays: torch.from_numpy(np.stack(list(arrays)))  # noqa: E731
    for index in range(len(examples[0])):
        steps = [example[index] for example in examples if index < len(example)]
        texts = [text for step in steps for text in step.inputs.texts]
        padded = nn.utils.rnn.pad_sequence([vectors[tuple(text.ids)] for text in texts], batch_first=True)
        inputs = [
            padded.float().unflatten(0, (-1, 3)),
            torch.from_numpy(pad_tokens(texts)[1]).unflatten(0, (-1, 3)),
            stack(step.inputs.features for step in steps),
            stack(step.inputs.mention_positions(padded.shape[1]) for step in steps),
            stack(step.inputs.replaced for step in steps),
        ]
        labels = {
            "links": torch.tensor([step.links for step in steps], dtype=torch.float32),
            "carry": stack(step.carry for step in steps),
        }
        batches.append({"inputs": inputs} | labels)
    return {"steps": batches}


def train_history(training: list[Row], validation: list[Row], out: Path, options: TrainingOptions) -> None:
    """A half that the rows teach nothing is copied from the starting checkpoint, or the shipped one."""
    start = Path(options.start_from or checkpoint.SHIPPED)
    start_tagger, out_tagger = checkpoint.tagger_folder(start), out / checkpoint.TAGGER_FOLDER
    messages = labelled(training)
    teaches_intents = len({row.label for row in messages}) > 1
    if teaches_intents and not any(row.turns for row in training):
        out.mkdir(parents=True, exist_ok=True)
        checkpoint.save(HISTORY, checkpoint.load_network(start), checkpoint.network_config(start), out)
    else:
        train_network(_in_dialogue(training), _in_dialogue(validation), out, options)
    if teaches_intents:
        train_tagger(messages, labelled(validation) or validation, start_tagger, out_tagger, options)
    else:
        out_tagger.mkdir(exist_ok=True)
        checkpoint.save(TAGGER, checkpoint.load_tagger(start_tagger), TAGGER.read(start_tagger), out_tagger)


def _in_dialogue(rows: Sequence[Row]) -> list[Row]:
    """A tagged message without history may still lean on some, as "Why?" does. A topic never does."""
    return [
        row
        for row in rows
        if row.label in SEARCHED and (row.tags is None or row.turns or row.knowledge or row.label == "topic")
    ]


def train_network(training: list[Row], validation: list[Row], out: Path, options: TrainingOptions) -> None:
    tokenizer, chance = load_tokenizer(HISTORY_BASE), random.Random(options.seed)
    training_steps, validation_steps = (
        [label_episode(episode, tokenizer, chance) for episode in episodes(rows, variants)]
        for rows, variants in ((training, VARIANTS), (validation, 2))
    )
    vectors = embed_texts(
        text for steps in training_steps + validation_steps for step in steps for text in step.inputs.texts
    )
    token_width = next(iter(vectors.values())).shape[1] if vectors else 1
    sizes = {"token_width": token_width, "width": WIDTH, "word_features": WORD_FEATURES}
    config = {"base": HISTORY_BASE, "slots": SLOTS, "traces": TRACES, "network": sizes}
    torch.manual_seed(options.seed)
    network = (
        checkpoint.load_network(Path(options.start_from)) if options.start_from else HistoryNetwork(**sizes)
    )
    job = Job(
        HistoryLoss(network, config),
        training_steps,
        chance.sample(validation_steps, min(len(validation_steps), MAX_VALIDATION_EXAMPLES)),
        partial(collate, vectors=vectors),
        length=lambda steps: sum(len(text) for step in steps for text in step.inputs.texts),
        units=len,
        save=partial(checkpoint.save, HISTORY, network, config),
        epochs=1,
        batch_size=16,
        learning_rate=1e-3,
    )
    fit(job, out, options)
