"""What a user can choose about a turn, and the models that serve by default."""

import datetime
from dataclasses import dataclass, field
from pathlib import Path

from knowledge import Filters

SHIPPED_WEIGHTS = Path(__file__).parent / "weights"

GENERATOR_BASE = "openai-community/gpt2"
RANKER_BASE = "cross-encoder/ms-marco-MiniLM-L6-v2"
READER_BASE = "deepset/tinyroberta-squad2"
HISTORY_BASE = "sentence-transformers/all-MiniLM-L6-v2"
ENTAILMENT_MODEL = "cross-encoder/nli-deberta-v3-xsmall"
MULTILINGUAL_RANKER = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"


@dataclass(frozen=True)
class Settings:
    """A model is a Hugging Face name or a folder; None is the shipped one."""

    generator: str | None = None
    selector: str | None = None
    history: str | None = None
    verify: bool = True
    use_knowledge: bool = True
    filters: Filters = field(default_factory=Filters)
    today: datetime.date | None = None  # what "last week" is counted from; None is the clock's date
    verifier: str | None = None
