"""The one training loop: any device, any number of processes, resumable to the bit."""

import hashlib
import json
import math
import os
import random
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Generic, TypeVar

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from accelerate.utils import send_to_device
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from tqdm import tqdm

from knowledge.errors import UserError
from pipeline.training.options import TrainingOptions

Example = TypeVar("Example")

RESUME_FILE = "resume.safetensors"
METRICS_FILE = "metrics.jsonl"
WARMUP_SHARE = 0.05
VALIDATIONS_PER_RUN = 8
PATIENCE = 3  # validations without a new best
SAVE_EVERY_SECONDS = 60
BATCHES_PER_BUCKET = 50  # sorting within buckets saves padding and still shuffles


@dataclass(frozen=True)
class Job(Generic[Example]):
    """What a recipe hands the trainer. `epochs`, `batch_size` and `learning_rate` are its defaults."""

    objective: nn.Module  # called with a collated batch as keywords; returns the loss summed over its units
    training: Sequence[Example]
    validation: Sequence[Example]
    collate: Callable[[Sequence[Example]], dict[str, Any]]
    length: Callable[[Example], int]  # in tokens
    units: Callable[[Example], int]  # what the loss is averaged over, such as target tokens
    save: Callable[[Path], None]  # writes the checkpoint that users load
    epochs: int
    batch_size: int
    learning_rate: float
    order: Callable[[Example], Any] | None = None  # what a batch's examples are alike in, if not in length
    before_step: Callable[[float], None] | None = None  # told the share of the run that is done


@dataclass
class Progress:
    step: int = 0
    seconds: float = 0.0  # spent on training steps
    tokens: int = 0
    completed: float = 0.0  # the share of the budget in steps or minutes, whichever is further
    best_loss: float = math.inf
    validations_since_best: int = 0


def fit(job: Job[Any], out: Path, options: TrainingOptions) -> Progress:
    """Train, keeping in `out` the checkpoint with the best validation loss."""
    if not job.training or not job.validation:
        raise UserError("too few usable rows: training and validation each need at least one")
    job = replace(
        job,
        epochs=options.epochs or job.epochs,
        batch_size=options.batch_size or job.batch_size,
        learning_rate=options.learning_rate or job.learning_rate,
    )
    return _Run(job, out, options).train()


def check_output_folder(out: Path, options: TrainingOptions) -> None:
    """Refuse to overwrite. Called before the slow work of preparing a job."""
    if out.exists() and not out.is_dir():
        raise UserError(f"{out} is a file; give --out a folder")
    if not options.resume and out.exists() and any(out.iterdir()):
        raise UserError(f"{out} is not empty; pass --resume to continue its run, or choose another --out")


def plan_batches(keys: Sequence[Any], batch_size: int, seed: str) -> list[list[int]]:
    """One epoch's batches of example indices, each with similar keys (such as lengths), in random order."""
    shuffler = random.Random(seed)
    order = shuffler.sample(range(len(keys)), len(keys))
    bucket_size = batch_size * BATCHES_PER_BUCKET
    batches = []
    for start in range(0, len(order), bucket_size):
        bucket = sorted(order[start : start + bucket_size], key=keys.__getitem__)
        batches += [bucket[first : first + batch_size] for first in range(0, len(bucket), batch_size)]
    shuffler.shuffle(batches)
    return batches


def training_precision() -> str:
    if chosen := os.environ.get("ACCELERATE_MIXED_PRECISION"):
        return chosen
    if torch.cuda.is_available():
        return "bf16" if torch.cuda.is_bf16_supported() else "fp16"
    # With native instructions bfloat16 trains nearly four times as fast; emulated, it is slower.
    return "bf16" if torch.cpu.get_capabilities().get("avx512_bf16") else "no"


class _Run:
    def __init__(self, job: Job[Any], out: Path, options: TrainingOptions) -> None:
        self.job, self.out, self.options = job, out, options
        self.accelerator = Accelerator(
            cpu=not torch.accelerator.is_available(),  # or processes on a CPU would each train alone
            mixed_precision=training_precision(),
            kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)],
        )
        self.parameters = {name: p for name, p in job.objective.named_parameters() if p.requires_grad}
        optimizer = torch.optim.AdamW(self.parameters.values(), job.learning_rate, fused=True)
        self.objective, self.optimizer = self.accelerator.prepare(job.objective, optimizer)
        self.lengths = [job.length(example) for example in job.training]
        # Batches are sorted by length, so dividing each by its own units would favour short examples.
        self.mean_units = sum(map(job.units, job.training)) / len(job.training)
        self.keys = [job.order(example) for example in job.training] if job.order else self.lengths
        self.validation_batches = plan_batches(
            [(job.order or job.length)(example) for example in job.validation], job.batch_size, ""
        )
        self.steps_per_epoch = math.ceil(len(job.training) / job.batch_size)
        self.total_steps = options.max_steps or job.epochs * self.steps_per_epoch
        plan = (self.lengths, self.total_steps, job.batch_size, job.learning_rate, options.seed)
        self.signature = hashlib.sha256(repr((plan, list(self.parameters))).encode()).hexdigest()
        self.progress = Progress()
        self.clock = time.process_time if options.cpu_time else time.monotonic

    def train(self) -> Progress:
        self.out.mkdir(parents=True, exist_ok=True)
        if self.options.resume and any(path.name != METRICS_FILE for path in self.out.iterdir()):
            self._restore()
        progress, saved_at, losses = self.progress, time.monotonic(), []
        quiet = not self.accelerator.is_main_process
        bar = tqdm(total=self.total_steps, initial=progress.step, unit="step", disable=quiet, mininterval=1)
        batches: list[list[int]] = []
        while progress.completed < 1 and progress.validations_since_best < PATIENCE:
            epoch, position = divmod(progress.step, self.steps_per_epoch)
            if position == 0 or not batches:
                batches = plan_batches(self.keys, self.job.batch_size, f"{self.options.seed} {epoch}")
            validations_before = int(progress.completed * VALIDATIONS_PER_RUN)
            losses.append(self._step(batches[position]))
            bar.update()
            validating = int(progress.completed * VALIDATIONS_PER_RUN) > validations_before
            if validating:
                bar.set_postfix(self._validate(sum(losses) / len(losses)))
                losses = []
            if validating or time.monotonic() - saved_at > SAVE_EVERY_SECONDS:
                self._save_for_resuming()
                saved_at = time.monotonic()
        bar.close()
        self.accelerator.wait_for_everyone()
        return progress

    def _step(self, indices: list[int]) -> float:
        progress, accelerator, started = self.progress, self.accelerator, self.clock()
        # Seeding each step makes dropout repeat after a resume, with no generator state to store.
        torch.manual_seed(hash((self.options.seed, progress.step, accelerator.process_index)))
        warmup = (progress.completed + 1 / self.total_steps) / WARMUP_SHARE
        for group in self.optimizer.param_groups:
            group["lr"] = self.job.learning_rate * min(warmup, 1 - progress.completed)
        if self.job.before_step:
            self.job.before_step(progress.completed)
        examples = [self.job.training[index] for index in indices]
        self.objective.train()
        # Gradients are averaged over processes, so each scales its share of the sum back up.
        loss = self._own_loss(examples) * accelerator.num_processes / (self.mean_units * len(examples))
        accelerator.backward(loss)
        accelerator.clip_grad_norm_(self.parameters.values(), 1.0)
        self.optimizer.step()
        self.optimizer.zero_grad()
        # All processes must agree on the clock, or they would stop at different steps.
        measured = torch.tensor([loss.item(), self.clock() - started], device=accelerator.device)
        mean_loss, seconds = accelerator.reduce(measured, "mean").tolist()
        if not math.isfinite(mean_loss):
            raise UserError(f"the loss became {mean_loss} at step {progress.step}; lower --learning-rate")
        progress.step += 1
        progress.seconds += seconds
        progress.tokens += sum(self.lengths[index] for index in indices)
        time_used = progress.seconds / 60 / (self.options.max_minutes or math.inf)
        progress.completed = min(1.0, max(progress.step / self.total_steps, time_used))
        return mean_loss

    def _own_loss(self, examples: Sequence[Any]) -> torch.Tensor:
        """The summed loss of this process's share of a batch."""
        share = examples[self.accelerator.process_index :: self.accelerator.num_processes]
        # A process with no share still runs a pass, since the others wait for its gradients.
        batch = send_to_device(self.job.collate(share or examples[:1]), self.accelerator.device)
        # On a CPU, fused attention takes twice as long as the plain kernel to go backward in bfloat16.
        plain = self.accelerator.device.type == "cpu" and self.accelerator.mixed_precision == "bf16"
        with sdpa_kernel(SDPBackend.MATH) if plain and self.objective.training else nullcontext():
            return self.objective(**batch) * bool(share)

    def _validate(self, training_loss: float) -> dict[str, float]:
        job, progress = self.job, self.progress
        self.objective.eval()
        total = torch.zeros((), device=self.accelerator.device)
        with torch.no_grad():
            for indices in self.validation_batches:
                total += self._own_loss([job.validation[index] for index in indices])
        loss = self.accelerator.reduce(total, "sum").item() / sum(map(job.units, job.validation))
        improved = loss < progress.best_loss
        progress.best_loss = min(loss, progress.best_loss)
        progress.validations_since_best = 0 if improved else progress.validations_since_best + 1
        losses = {"training_loss": round(training_loss, 4), "validation_loss": round(loss, 4)}
        if self.accelerator.is_main_process:
            if improved:
                job.save(self.out)
            speed = {"seconds": round(progress.seconds, 1), "tokens": progress.tokens}
            with (self.out / METRICS_FILE).open("a", encoding="utf-8") as log:
                print(json.dumps({"step": progress.step} | losses | speed), file=log)
        return losses

    def _save_for_resuming(self) -> None:
        if not self.accelerator.is_main_process:
            return
        tensors = {f"weight/{name}": p.detach().cpu().contiguous() for name, p in self.parameters.items()}
        for index, moments in self.optimizer.state_dict()["state"].items():
            tensors |= {f"optimizer/{index}/{kind}": value for kind, value in moments.items()}
        metadata = {"signature": self.signature, "progress": json.dumps(asdict(self.progress))}
        partial = self.out / f"{RESUME_FILE}.partial"
        save_file(tensors, partial, metadata)
        partial.replace(self.out / RESUME_FILE)

    def _restore(self) -> None:
        path = self.out / RESUME_FILE
        if not path.exists():
            raise UserError(f"{self.out} holds no run to resume; choose another --out")
        with safe_open(path, "pt") as file:
            metadata = file.metadata()
        if metadata["signature"] != self.signature:
            raise UserError(f"{self.out} was trained on other data or settings; repeat them or change --out")
        optimizer_state = self.optimizer.state_dict()
        for key, tensor in load_file(path).items():
            kind, name = key.split("/", 1)
            if kind == "weight":
                self.parameters[name].data.copy_(tensor)
            else:
                index, moment = name.split("/")
                optimizer_state["state"].setdefault(int(index), {})[moment] = tensor
        self.optimizer.load_state_dict(optimizer_state)
        self.progress = Progress(**json.loads(metadata["progress"]))
