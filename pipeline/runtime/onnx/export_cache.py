"""Keep exported models on disk: written once and atomically, checked before use, and cleared when stale."""

import hashlib
import json
import os
import shutil
import time
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from pipeline.runtime.hub import fingerprint_files
from pipeline.runtime.machine import cache_folder

# Raise this whenever a change to export, quantization or the graphs alters what is written.
EXPORTER_VERSION = 2
MANIFEST = "manifest.json"
STALE_AFTER_SECONDS = 30 * 24 * 3600
MOST_BYTES = 2 * 2**30  # Of older exports. The default models need about a quarter of this.


def export_folder(kind: str, key_files: Sequence[Path]) -> Path:
    """Where the export of these files belongs. `kind` tells apart different graphs of the same files."""
    import onnxruntime

    key = f"{kind} {fingerprint_files(key_files)} {EXPORTER_VERSION} {onnxruntime.__version__}"
    return cache_folder() / "exports" / hashlib.sha256(key.encode()).hexdigest()[:20]


def is_intact(folder: Path) -> bool:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        return bool(manifest) and all(
            _is_unchanged(folder / name, **facts) for name, facts in manifest.items()
        )
    except (OSError, ValueError, TypeError, AttributeError):
        return False


def ensure_written(folder: Path, write: Callable[[Path], None]) -> None:
    """Have `write` fill the folder, unless it is intact. One process writes, and any others wait."""
    if not is_intact(folder):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with _lock(folder):
            if not is_intact(folder):
                _write_atomically(folder, write)
                _remove_stale(keep=folder)
    with suppress(OSError):  # A read-only cache still serves.
        os.utime(folder)


def _lock(folder: Path, timeout: float = -1) -> FileLock:
    return FileLock(folder.with_suffix(".lock"), timeout=timeout)


def _write_atomically(folder: Path, write: Callable[[Path], None]) -> None:
    partial = folder.with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir()
    try:
        write(partial)
        manifest = {file.name: _describe(file) for file in partial.iterdir()}
        (partial / MANIFEST).write_text(json.dumps(manifest))
        shutil.rmtree(folder, ignore_errors=True)
        partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _describe(file: Path) -> dict[str, int]:
    with file.open("rb+") as stream:
        os.fsync(stream.fileno())  # After a power cut, the manifest mustn't vouch for unwritten blocks.
    return {"size": file.stat().st_size, "modified": file.stat().st_mtime_ns, "checksum": _checksum(file)}


def _is_unchanged(file: Path, size: int, modified: int, checksum: int) -> bool:
    # Only a file that was touched or copied is read through, which keeps the usual start quick.
    status = file.stat()
    return status.st_size == size and (status.st_mtime_ns == modified or _checksum(file) == checksum)


def _checksum(file: Path) -> int:
    checksum = 0
    with file.open("rb") as stream:
        while block := stream.read(2**20):
            checksum = zlib.crc32(block, checksum)
    return checksum


def _remove_stale(keep: Path) -> None:
    """Remove leftovers of killed exports, and the exports that have gone unused longest."""
    with suppress(FileNotFoundError):  # Another process is clearing up too.
        others = [folder for folder in keep.parent.iterdir() if folder.is_dir() and folder != keep]
        total_bytes = 0
        for folder in sorted(others, key=lambda folder: -folder.stat().st_mtime):
            total_bytes += sum(file.stat().st_size for file in folder.iterdir())
            is_old = time.time() - folder.stat().st_mtime > STALE_AFTER_SECONDS
            if folder.suffix == ".partial" or is_old or total_bytes > MOST_BYTES:
                with suppress(Timeout), _lock(folder, timeout=0):  # Held while a live process writes it.
                    shutil.rmtree(folder, ignore_errors=True)
