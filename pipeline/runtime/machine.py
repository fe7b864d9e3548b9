"""What this machine offers, and what the environment asks for. Nothing here imports torch needlessly."""

import os
import threading
from functools import cache
from pathlib import Path

import platformdirs

from knowledge.errors import UserError

# Our matrices are small: past this many threads, handing out the work costs more than it saves.
MOST_USEFUL_THREADS = 8
# Importing transformers, loading a model and exporting one all change state that threads share.
TORCH_LOADING = threading.RLock()


def cache_folder() -> Path:
    return Path(os.environ.get("GROUNDCHAT_CACHE") or platformdirs.user_cache_dir("groundchat")).expanduser()


def thread_count() -> int:
    if asked := os.environ.get("GROUNDCHAT_THREADS"):
        if not asked.isdecimal() or int(asked) < 1:
            raise UserError(f"GROUNDCHAT_THREADS is {asked!r}. Set it to a whole number, 1 or more.")
        return int(asked)
    # OpenMP allows a list, one count for each level of nesting. It ignores a malformed value, and so do we.
    shared = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if shared.isdecimal() and int(shared):
        return int(shared)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, MOST_USEFUL_THREADS)


def runtime_name() -> str:
    """ "onnx" (8-bit, on the CPU), "torch" (fp32, the reference) or "cuda" (torch in half precision)."""
    asked = os.environ.get("GROUNDCHAT_RUNTIME") or "onnx"
    if asked not in {"onnx", "torch", "cuda"}:
        raise UserError(f"GROUNDCHAT_RUNTIME is {asked!r}. Set it to onnx, torch or cuda, or leave it unset.")
    if asked == "cuda" and not _has_cuda():
        raise UserError("GROUNDCHAT_RUNTIME is cuda, but torch finds no CUDA device here. Unset it.")
    return asked


@cache
def _has_cuda() -> bool:
    import torch

    return torch.cuda.is_available()
