"""The trainer, on a small regression. Run as a script, this file is one process of a run."""

import json
import os
import socket
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file, save_file
from torch import nn

from knowledge.errors import UserError
from pipeline.training.options import TrainingOptions
from pipeline.training.trainer import PATIENCE, Job, check_output_folder, fit, plan_batches

OPTIONS = TrainingOptions(max_steps=24)


class Regression(nn.Module):
    def __init__(self, dropout, interrupt_at):
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(3, 8), nn.Tanh(), nn.Dropout(dropout), nn.Linear(8, 1))
        self.steps, self.interrupt_at = 0, interrupt_at

    def forward(self, points, sign):
        self.steps += self.training
        if self.steps == self.interrupt_at:
            raise KeyboardInterrupt
        with torch.autocast(points.device.type, enabled=False):  # so that sums agree closely
            return (self.layers(points)[:, 0] - sign * points.sum(dim=1)).square().sum()


def make_job(dropout=0.0, interrupt_at=None, validation_sign=1.0):
    """Examples have unlike sizes, and an epoch's last batch is smaller than the number of processes."""
    torch.manual_seed(0)
    model, examples = Regression(dropout, interrupt_at), [torch.randn(1 + n % 4, 3) for n in range(26)]
    return Job(
        model,
        [(points, 1.0) for points in examples[:21]],
        [(points, validation_sign) for points in examples[21:]],
        lambda batch: {"points": torch.cat([points for points, _ in batch]), "sign": batch[0][1]},
        length=lambda example: len(example[0]),
        units=lambda example: len(example[0]),
        save=lambda folder: save_file(model.state_dict(), folder / "model.safetensors"),
        epochs=1,
        batch_size=5,
        learning_rate=0.03,
    )


def weights(folder):
    return load_file(folder / "model.safetensors")


def log(folder):
    return [json.loads(line) for line in (folder / "metrics.jsonl").read_text().splitlines()]


def losses(folder):
    return [line[kind] for line in log(folder) for kind in ("training_loss", "validation_loss")]


def test_a_resumed_run_ends_exactly_as_an_unbroken_one(tmp_path):
    fit(make_job(dropout=0.3), tmp_path / "whole", OPTIONS)
    with pytest.raises(KeyboardInterrupt):
        fit(make_job(dropout=0.3, interrupt_at=14), tmp_path / "broken", OPTIONS)
    job = make_job(dropout=0.3)
    fit(job, tmp_path / "broken", replace(OPTIONS, resume=True))
    assert job.objective.steps == 12  # from the validation at step 12, in the middle of an epoch
    torch.testing.assert_close(weights(tmp_path / "broken"), weights(tmp_path / "whole"), atol=0, rtol=0)
    assert losses(tmp_path / "broken") == losses(tmp_path / "whole")


def test_resuming_with_other_settings_is_refused(tmp_path):
    fit(make_job(), tmp_path, OPTIONS)
    with pytest.raises(UserError, match="other data or settings"):
        fit(make_job(), tmp_path, replace(OPTIONS, resume=True, batch_size=4))


def test_training_stops_early_and_keeps_the_best_weights(tmp_path):
    job = make_job(validation_sign=-1.0)  # whatever helps in training hurts in validation
    progress = fit(job, tmp_path, OPTIONS)
    assert len(log(tmp_path)) == 1 + PATIENCE
    assert progress.step < OPTIONS.max_steps
    job.objective.load_state_dict(weights(tmp_path))
    batch = job.collate(job.validation)
    kept = job.objective.cpu()(**batch).item() / len(batch["points"])
    assert kept == pytest.approx(log(tmp_path)[0]["validation_loss"], abs=1e-3)


def test_the_clock_ends_a_run_and_leaves_a_checkpoint(tmp_path):
    assert fit(make_job(), tmp_path, replace(OPTIONS, max_minutes=1e-9)).step == 1
    assert weights(tmp_path)


def test_a_folder_in_use_is_not_overwritten(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(UserError, match="not empty"):
        check_output_folder(tmp_path, OPTIONS)
    with pytest.raises(UserError, match="is a file"):
        check_output_folder(tmp_path / "notes.txt", OPTIONS)
    with pytest.raises(UserError, match="no run to resume"):
        fit(make_job(), tmp_path, replace(OPTIONS, resume=True))
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_an_epoch_holds_each_example_once_beside_its_like():
    batches = plan_batches([n % 5 for n in range(20)], 4, "seed")
    assert sorted(sum(batches, [])) == list(range(20))
    assert all(len({n % 5 for n in batch}) == 1 for batch in batches)


def test_two_processes_match_one(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    shared = {
        "MASTER_ADDR": "127.0.0.1",
        "MASTER_PORT": str(port),
        "WORLD_SIZE": "2",
        "LOCAL_WORLD_SIZE": "2",
    }
    environment = os.environ | shared | {"OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""}
    command = [sys.executable, __file__, str(tmp_path / "two")]
    processes = [subprocess.Popen(command, env=environment | {"RANK": n, "LOCAL_RANK": n}) for n in "01"]
    try:
        fit(make_job(), tmp_path / "one", OPTIONS)
        assert [process.wait(timeout=180) for process in processes] == [0, 0]
    finally:
        for process in processes:
            process.kill()
    torch.testing.assert_close(weights(tmp_path / "two"), weights(tmp_path / "one"), atol=1e-5, rtol=1e-4)
    assert losses(tmp_path / "two") == pytest.approx(losses(tmp_path / "one"), abs=2e-4)


if __name__ == "__main__":
    fit(make_job(), Path(sys.argv[1]), OPTIONS)
    assert torch.distributed.get_world_size() == 2
    torch.distributed.destroy_process_group()
