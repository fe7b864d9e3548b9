"""Build the rows for the selector, and train it from the public base models.

    python -m training_data.build DATA_FOLDER OUT [--rows-only]

OUT gets training.jsonl, validation.jsonl and selector/. A run that was cut short goes on where it stopped.
"""

import json
import sys
import zlib
from pathlib import Path

from training_data import long_answers, manuals, policies, public_rows
from training_data.public_rows import Record

HELD_OUT_PERCENT = 12
SOURCES = (*public_rows.SOURCES, manuals.manual_rows, policies.policy_rows, *long_answers.SOURCES)
MANUAL_TITLES = {title for title, _ in manuals.MANUALS.values()}


def is_held_out(row: Record) -> bool:
    """By title, as `groundchat train` does. The manuals are too few for that, so they go by section."""
    title = row.get("title")
    group = title if title and title not in MANUAL_TITLES else row["knowledge"][0]
    return zlib.crc32(group.encode()) % 100 < HELD_OUT_PERCENT


def main(folder: Path, out: Path, rows_only: bool) -> None:
    out.mkdir(parents=True, exist_ok=True)
    rows = [row for source in SOURCES for row in source(folder) if row.get("knowledge")]
    training, validation = out / "training.jsonl", out / "validation.jsonl"
    for path, side in ((training, False), (validation, True)):
        path.write_text("".join(json.dumps(row) + "\n" for row in rows if is_held_out(row) == side), "utf-8")
    if not rows_only:
        from pipeline.training import recipes
        from pipeline.training.options import TrainingOptions

        recipes.train(
            "selector", training, out / "selector", TrainingOptions(validation=validation, resume=True)
        )


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]), "--rows-only" in sys.argv[3:])
