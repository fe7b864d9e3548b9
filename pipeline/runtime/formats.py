"""The JSON file that says what a checkpoint is, and in which version of its format."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from knowledge.errors import UserError


@dataclass(frozen=True)
class Format:
    """Later releases must open every version. A new field needs a default; a new meaning, a new version."""

    file: str
    version: int

    def describes(self, folder: str | Path) -> bool:
        return (Path(folder) / self.file).is_file()

    def read(self, folder: str | Path) -> dict[str, Any]:
        path = Path(folder) / self.file
        try:
            config = json.loads(path.read_bytes())
            is_newer = config["format"] > self.version
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise UserError(
                f"{path} is missing or damaged; name a folder made by `groundchat train`"
            ) from error
        if is_newer:
            raise UserError(f"{folder} was made by a newer groundchat; upgrade to use it")
        return config

    def write(self, folder: Path, config: Mapping[str, Any]) -> None:
        text = json.dumps({"format": self.version, **config}, indent=1)
        write_whole(folder / self.file, f"{text}\n".encode())


GENERATOR = Format("generator.json", 1)  # the version of `build_prompt` that it was trained on
SELECTOR = Format("calibration.json", 2)
HISTORY = Format("history.json", 2)  # version 1 had a head for ten intents, and no tagger
TAGGER = Format("tagger.json", 1)
VERIFIER = Format("verifier.json", 1)
BASELINE = Format("baseline.json", 1)


def write_whole(path: Path, content: bytes) -> None:
    """An interruption leaves the old file, never half of the new one."""
    partial = path.with_suffix(".partial")
    partial.write_bytes(content)
    partial.replace(path)
