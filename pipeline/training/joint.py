"""`train joint`: the ranker and the generator learn together, after KnowledGPT (Zhao et al. 2020, §3.4).

The ranker samples a sentence, and is rewarded by how near the generator's reply to it comes to the true one.
The generator starts on the pseudo-labelled sentence, and gets the ranker's choice more and more often.
"""

import math
import random
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from accelerate import PartialState
from accelerate.utils import send_to_device
from tokenizers import Encoding, Tokenizer
from torch import Tensor, nn

from knowledge.errors import UserError
from pipeline.runtime.formats import GENERATOR, SELECTOR
from pipeline.runtime.hub import load_tokenizer
from pipeline.runtime.torch.backend import TorchLanguageModel
from pipeline.settings import SHIPPED_WEIGHTS
from pipeline.stages.evidence import Evidence
from pipeline.stages.generator.gpt2 import GroundedGenerator, grounded_prompt
from pipeline.stages.selector.inputs import Pair, encode_pairs, reader_query
from pipeline.training import generator as generator_recipe
from pipeline.training.adapters import save_adapter, with_adapter
from pipeline.training.options import TrainingOptions
from pipeline.training.rows import Row, overlap
from pipeline.training.selector.calibration import calibrate
from pipeline.training.selector.objectives import encoder_inputs
from pipeline.training.selector.questions import pose_questions
from pipeline.training.trainer import Job, fit

CANDIDATES = 6  # sentences for each row
LAST_PSEUDO_LABEL_SHARE = 0.5  # the generator's share of pseudo-labels decays from 1 to this
# The ranker's scores are far apart, so at temperature 1 it would hardly ever try a second sentence.
EXPLORATION_TEMPERATURE = 2.0
MAX_VALIDATION_EXAMPLES = 48


@dataclass(frozen=True)
class Choice:
    """A row's candidate sentences, the pseudo-labelled one first, and the ranker's input for each."""

    row: Row
    candidates: list[Evidence]
    encodings: list[Encoding]


def choices(rows: Sequence[Row], tokenizer: Tokenizer) -> list[Choice]:
    chance, made = random.Random(0), []
    for row in rows:
        label = row.find_evidence()
        others = [sentence for sentence in row.sentences() if sentence not in label]
        if label and others and row.reply:
            texts = [label, *chance.sample(others, min(len(others), CANDIDATES - 1))]
            question = reader_query(row.request())
            encodings = encode_pairs(tokenizer, [Pair(question, row.subject, text) for text in texts])
            made.append(Choice(row, [row.as_evidence(text) for text in texts], encodings))
    chance.shuffle(made)
    return made


def policy_gradient_loss(log_chances: Tensor, rewards: Tensor) -> Tensor:
    """REINFORCE, summed over the batch, with its mean reward as the baseline. Both are (B,)."""
    return -((rewards - rewards.mean()) * log_chances).sum()


def pseudo_label_share(completed: float) -> float:
    return math.exp(completed * math.log(LAST_PSEUDO_LABEL_SHARE))


class JointLoss(nn.Module):
    """Validation is end to end: one minus the F1 of the reply to the ranker's best sentence."""

    def __init__(self, ranker: Any, model: Any, generator_name: str) -> None:
        super().__init__()
        self.ranker, self.model = ranker, model
        self.language_model = TorchLanguageModel(generator_name, model.get_base_model())
        self.completed = 0.0  # the share of the run

    def forward(self, batch: Sequence[Choice]) -> Tensor:
        inputs = encoder_inputs([encoding for choice in batch for encoding in choice.encodings])
        scores = self.ranker(**send_to_device(inputs, self.model.device)).logits[:, 0].float()
        per_row = scores.split([len(choice.candidates) for choice in batch])
        logits = nn.utils.rnn.pad_sequence(list(per_row), True, -torch.inf)  # (B, candidates)
        if not self.training:
            return (1 - self._rewards(batch, logits.argmax(dim=1))).sum()
        policy = torch.distributions.Categorical(logits=logits / EXPLORATION_TEMPERATURE)
        chosen = policy.sample()  # (B,)
        keeps_label = torch.rand(len(batch), device=chosen.device) < pseudo_label_share(self.completed)
        selection_loss = policy_gradient_loss(policy.log_prob(chosen), self._rewards(batch, chosen))
        return selection_loss + self._likelihood_loss(batch, chosen.masked_fill(keeps_label, 0))

    def _rewards(self, batch: Sequence[Choice], chosen: Tensor) -> Tensor:
        requests = [
            (choice.row.request(), choice.candidates[index])
            for choice, index in zip(batch, chosen.tolist(), strict=True)
        ]
        # Autocast would cache weights that were cast without gradients, and training would reuse them.
        drafts = GroundedGenerator(self.language_model).generate_all(requests)
        torch.clear_autocast_cache()
        rewards = [overlap(draft.text, choice.row.reply) for draft, choice in zip(drafts, batch, strict=True)]
        return torch.tensor(rewards, dtype=torch.float32, device=chosen.device)

    def _likelihood_loss(self, batch: Sequence[Choice], given: Tensor) -> Tensor:
        """The mean over reply tokens, once for each row."""
        tokenizer, end_token = self.language_model.tokenizer, self.language_model.end_token
        examples = [
            generator_recipe.ReplyExample(
                grounded_prompt(tokenizer, choice.row.request(), choice.candidates[index]),
                generator_recipe.target_tokens(tokenizer, choice.row.reply, end_token),
            )
            for choice, index in zip(batch, given.tolist(), strict=True)
        ]
        tensors = send_to_device(generator_recipe.tokens_and_targets(examples), self.model.device)
        loss, _ = generator_recipe.reply_loss(self.model, *tensors)
        return loss * len(batch) / sum(len(example.reply) for example in examples)


def train_joint(training: list[Row], validation: list[Row], out: Path, options: TrainingOptions) -> None:
    start = Path(options.start_from or SHIPPED_WEIGHTS)
    if not (GENERATOR.describes(start / "generator") and SELECTOR.describes(start / "selector")):
        raise UserError(f"{start} must hold a trained generator and selector, in folders of those names")
    generator_name, ranker_name = str(start / "generator"), str(start / "selector" / "ranker")
    ranker, tokenizer = with_adapter(ranker_name, "classification"), load_tokenizer(ranker_name)
    objective = JointLoss(ranker, generator_recipe.trainable_generator(generator_name), generator_name)

    def save(folder: Path) -> None:
        generator_recipe.save_generator(objective.model, folder / "generator")
        save_adapter(ranker, folder / "selector" / "ranker")

    job = Job(
        objective,
        choices(training, tokenizer),
        choices(validation, tokenizer)[:MAX_VALIDATION_EXAMPLES],
        lambda batch: {"batch": batch},
        length=lambda choice: max(map(len, choice.encodings)),
        units=lambda choice: 1,
        save=save,
        epochs=1,
        batch_size=8,
        learning_rate=5e-5,
        before_step=lambda completed: setattr(objective, "completed", completed),
    )
    if not job.training:
        raise UserError("joint training needs rows whose knowledge has two sentences or more to choose from")
    fit(job, out, options)
    if PartialState().is_main_process:
        reader, skipped = Path("selector", "reader"), shutil.ignore_patterns("resume.*", "metrics.*")
        shutil.copytree(start / reader, out / reader, ignore=skipped, dirs_exist_ok=True)
    calibrate(training, pose_questions(training, validation)[1], out / "selector")
