"""Answering one row, in this process or in a worker."""

import os
import platform
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from knowledge import UserError
from pipeline import loading
from pipeline.api import Groundchat
from pipeline.apps.batch.output import Record
from pipeline.apps.batch.rows import Row
from pipeline.apps.output import explain
from pipeline.settings import Settings

Answered = tuple[Record, str]  # with its question


def answer_row(groundchat: Groundchat, row: Row) -> Answered:
    """The reply record of a row, or its error record."""
    try:
        if row.error:
            raise UserError(row.error)
        record = groundchat.chat(row.conversation).send(row.message, row.knowledge, row.filters).to_json()
    except Exception as error:  # whatever one row sets off must not cost the others
        record = {"line": row.line, "error": explain(error)}
    return {"id": row.id} | record, row.message


def origin_of(groundchat: Groundchat, *, uses_knowledge: bool) -> dict[str, str]:
    """What the replies depend on, besides the rows."""
    return {
        "knowledge base": groundchat.knowledge_base.fingerprint if uses_knowledge else "",
        "models or settings": loading.fingerprint(groundchat.settings),
    }


@dataclass(frozen=True)
class Recipe:
    """All that a worker needs in order to answer as the command itself would."""

    directory: Path
    settings: Settings
    origin: Mapping[str, str]
    working_folder: Path = field(default_factory=Path.cwd)  # the settings' paths may be relative to it

    @property
    def uses_knowledge(self) -> bool:
        return bool(self.origin["knowledge base"])

    def prepare(self) -> Groundchat:
        """Load the models on one core, once sure that this process sees the same documents and weights."""
        os.environ["GROUNDCHAT_THREADS"] = "1"
        with suppress(OSError):
            os.chdir(self.working_folder)
        groundchat = Groundchat(self.directory, self.settings)
        for part, fingerprint in origin_of(groundchat, uses_knowledge=self.uses_knowledge).items():
            if fingerprint != self.origin[part]:
                raise UserError(
                    f"The {part} on {platform.node()} and at the start of this run differ. "
                    "Keep them unchanged, and the same on every machine."
                )
        groundchat.warm_up().result()
        return groundchat
