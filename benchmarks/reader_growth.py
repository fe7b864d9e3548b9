"""How each reader's processor time and memory grow with its input, and its memory at its size limit.

python benchmarks/reader_growth.py [--megabytes 0.4] [--limit] [EXTENSION ...]
"""

import argparse
import multiprocessing
import re
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from reader_samples import SAMPLES, make_sections, read_blocks

from knowledge.errors import UserError
from knowledge.readers import MAX_FILE_BYTES, MAX_MARKUP_BYTES, reader_for

MAX_GROWTH = 12  # for ten times the bytes
MAX_MEGABYTES = 2000
_NOISE_SECONDS, _NOISE_MEGABYTES = 0.01, 2  # smaller readings count as these
_ARCHIVED_MARKUP = (".epub", ".docx", ".pptx", ".odt", ".odp")
SHAPES = {
    "sections": lambda size: make_sections(0, size),
    "one table": lambda size: make_sections(0, 1, rows=size * 10),
}


def write_sample(path: Path, shape: str, most_bytes: float) -> int:
    """Write a file of just under so many bytes, and return its size."""
    size = 100
    for _ in range(4):  # words get longer as there are more of them
        written = path.write_bytes(SAMPLES[path.suffix].write(SHAPES[shape](size)))
        if 0.9 * most_bytes < written <= most_bytes:
            break
        size = max(1, int(size * most_bytes / written * (0.95 if most_bytes < 50 * written else 0.78)))
    return written


def cost(path: Path, repeats: int) -> tuple[float, float, float, str]:
    """The least processor seconds, the megabytes added and in all, and the message if it was refused."""
    small = path.with_stem("small")
    small.write_bytes(SAMPLES[path.suffix].write(make_sections(0, 3)))
    list(read_blocks(small))  # loads the libraries
    before, seconds, refusal = _megabytes("VmRSS"), [], ""
    for _ in range(repeats):
        start = time.process_time()
        try:
            sum(1 for _ in read_blocks(path))
        except UserError as error:
            refusal = f"refused: {error}"
        seconds.append(time.process_time() - start)
    return min(seconds), _megabytes("VmHWM") - before, _megabytes("VmHWM"), refusal


def _megabytes(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 / 1e6


def measure(path: Path, shape: str, most_bytes: float, repeats: int) -> tuple[int, float, float, float, str]:
    size = write_sample(path, shape, most_bytes)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        return size, *fresh.submit(cost, path, repeats).result()


def report_growth(path: Path, shape: str, megabytes: float) -> bool:
    size, seconds, memory, _, _ = measure(path, shape, megabytes * 1e6, 3)
    large_size, large_seconds, large_memory, _, refusal = measure(path, shape, megabytes * 1e7, 1)
    scale = 10 * size / large_size
    time_growth = large_seconds / max(seconds, _NOISE_SECONDS) * scale
    memory_growth = large_memory / max(memory, _NOISE_MEGABYTES) * scale
    print(
        f"{path.suffix:7}{shape:10}{large_size / 1e6:5.1f} MB {large_seconds:6.2f} s {large_memory:5.0f} MB"
        f"  time x{time_growth:4.1f}  memory x{memory_growth:4.1f}  {refusal}",
        flush=True,
    )
    return max(time_growth, memory_growth) <= MAX_GROWTH and not refusal


def report_limit(path: Path, shape: str) -> bool:
    limit = min(reader_for(path).max_bytes, MAX_FILE_BYTES)  # streamed formats hold a record at a time
    size, seconds, _, memory, refusal = measure(
        path, shape, MAX_MARKUP_BYTES if path.suffix in _ARCHIVED_MARKUP else limit, 1
    )
    print(
        f"{path.suffix:7}{shape:10}{size / 1e6:5.0f} MB {seconds:6.1f} s {memory:5.0f} MB  {refusal}",
        flush=True,
    )
    return memory <= MAX_MEGABYTES


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("extensions", nargs="*", default=list(SAMPLES))
    parser.add_argument("--megabytes", type=float, default=0.4, help="of the smaller file")
    parser.add_argument("--limit", action="store_true", help="read a file at each format's limit instead")
    parser.add_argument("--shape", choices=SHAPES, action="append")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"sample{extension}") for extension in options.extensions]
        passed = [
            report_limit(path, shape) if options.limit else report_growth(path, shape, options.megabytes)
            for path in paths
            for shape in options.shape or SHAPES
        ]
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())
