"""Public dialogue data sets as they come, read into training rows and recognised by their layout."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from knowledge.errors import UserError
from pipeline.conversation import Citation, Turn
from pipeline.training.rows import Row, hold_out, read_rows

Record = dict[str, Any]

# The files of each split in Wizard of Wikipedia (ParlAI's names, then the Few-Shot Bot's) and DuConv.
SPLIT_FILES = (
    ("train.json", "train.txt"),
    ("valid_random_split.json", "valid.json", "dev.txt"),
    ("test_random_split.json", "test.json"),
)
_SPACE_BY_CHINESE = re.compile(r"(?<=[\u3000-\u9fff\uff00-\uffef]) | (?=[\u3000-\u9fff\uff00-\uffef])")


class Splits(NamedTuple):
    training: list[Row]
    validation: list[Row]
    test: list[Row]


def read_dataset(path: Path) -> Splits:
    """A data set's folder, or one file of training rows or of a data set. A missing split is empty."""
    if not path.is_dir():
        return Splits(read_file(path), [], [])
    try:
        splits = _read_folder(path)
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise UserError(f"{path} is not laid out as its makers publish it: {error!r}") from error
    if not splits.training and not splits.validation:
        raise UserError(
            f"{path} holds no data set to train on; give the folder of CMU_DoG, Wizard of Wikipedia, "
            "SGD or DuConv, or a JSON Lines file of training rows"
        )
    # Some copies lack the training split. The test split is never trained on.
    return splits if splits.training else Splits(splits.validation, [], splits.test)


def training_and_validation(data: Path, validation: Path | None) -> tuple[list[Row], list[Row]]:
    splits = read_dataset(data)
    if validation:
        return splits.training, read_file(validation)
    return (splits.training, splits.validation) if splits.validation else hold_out(splits.training)


def read_file(path: Path) -> list[Row]:
    """Training rows, or one file of Wizard of Wikipedia, SGD or DuConv."""
    records = _dataset_records(path)
    if not records:
        return read_rows(path)
    rows: list[Row] = []
    for number, record in enumerate(records, start=1):
        try:
            rows += _READERS[_format_of(records[0])](record)
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise UserError(f"{path}, dialogue {number} lacks the data set's fields: {error!r}") from error
    return rows


def _format_of(record: Any) -> str:
    keys = record if isinstance(record, dict) and "messages" not in record else ()
    return next((key for key in _READERS if key in keys), "")


def _dataset_records(path: Path) -> list[Record]:
    """The file's dialogues, or none if it isn't a data set's."""
    try:
        text = path.read_text(encoding="utf-8-sig").strip()
        records = json.loads(text if text.startswith("[") else f"[{text.partition(chr(10))[0]}]")
    except (OSError, ValueError):
        return []  # `read_rows` says what is wrong with it
    if not records or not _format_of(records[0]):
        return []
    try:
        return records if text.startswith("[") else [json.loads(line) for line in text.split("\n") if line]
    except ValueError as error:
        raise UserError(f"{path} has a line that is not JSON: {error}") from error


def _read_folder(folder: Path) -> Splits:
    if (folder / "WikiData").is_dir():
        return _cmu_dog(folder)
    if any(folder.glob("*/dialogues_*.json")):
        files = [sorted(folder.glob(f"{split}/dialogues_*.json")) for split in ("train", "dev", "test")]
    else:
        files = [[file for name in names for file in sorted(folder.rglob(name))] for names in SPLIT_FILES]
    return Splits(*([row for file in split for row in read_file(file)] for split in files))


def _rows(
    utterances: Sequence[str], knowledge: Sequence[Sequence[str]], targets: Iterable[int], **labels: Any
) -> Iterator[Row]:
    """A row for each target utterance but an opening one. `knowledge` has an entry for each utterance."""
    exchanges = [
        Turn(message, reply, tuple(Citation("", "", "", "", None, text) for text in texts))
        for message, reply, texts in zip(["", *utterances], utterances, knowledge, strict=False)
    ]
    for target in targets:
        if target > 0 and utterances[target].strip():
            turns = tuple(exchanges[target % 2 : target - 1 : 2])
            yield Row(turns, utterances[target - 1], utterances[target], tuple(knowledge[target]), **labels)


def _cmu_dog(folder: Path) -> Splits:
    """Upstream, some conversations stand in two splits. Each is kept in the later split alone."""
    films = [json.loads(file.read_bytes()) for file in (folder / "WikiData").glob("*.json")]
    sections = {
        film["wikiDocumentIdx"]: [_film_overview(film["0"]), film["1"], film["2"], film["3"]]
        for film in films
    }
    titles = {film["wikiDocumentIdx"]: film["0"]["movieName"] for film in films}
    splits, taken = Splits([], [], []), set()
    for name, rows in zip(("test", "valid", "train"), reversed(splits), strict=True):
        for file in sorted((folder / "Conversations" / name).glob("*.json")):
            if file.name not in taken:
                taken.add(file.name)
                conversation = json.loads(file.read_bytes())
                film = conversation["wikiDocumentIdx"]
                rows += _cmu_dog_rows(conversation["history"], sections[film], titles[film])
    return splits


def _film_overview(section: Record) -> str:
    """The short facts come first, since a model reads only so far."""
    fields = ("movieName", "year", "genre", "director", "cast", "rating", "introduction", "critical_response")
    values = (section[field] for field in fields)
    return ". ".join(", ".join(value) if isinstance(value, list) else str(value) for value in values)


def _cmu_dog_rows(history: list[Record], sections: list[str], title: str) -> Iterator[Row]:
    """Both speakers are targets. A speaker's messages in a row make one utterance."""
    runs = [list(run) for _, run in groupby(history, key=lambda message: message["uid"])]
    utterances = [" ".join(message["text"].strip() for message in run) for run in runs]
    knowledge = [[sections[run[-1]["docIdx"]]] for run in runs]
    return _rows(utterances, knowledge, range(len(runs)), title=title)


def _wizard(record: Record) -> Iterator[Row]:
    """ParlAI's format. A wizard's knowledge is the sentence that they ticked."""
    turns = record["dialog"]
    ticked = [turn.get("checked_sentence", {}).values() for turn in turns]
    knowledge = [[text for text in texts if text != "no_passages_used"] for texts in ticked]
    targets = [index for index, turn in enumerate(turns) if turn["speaker"].endswith("Wizard")]
    return _rows([turn["text"] for turn in turns], knowledge, targets, title=record["chosen_topic"])


def _wizard_pairs(record: Record) -> Iterator[Row]:
    """The Few-Shot Bot's copy: pairs of apprentice and wizard, and the ticked sentence of each pair."""
    utterances = [text for pair in record["dialogue"] for text in pair]
    knowledge: list[list[str]] = [
        record["meta"][index // 2] if index % 2 else [] for index in range(len(utterances))
    ]
    return _rows(utterances, knowledge, range(1, len(utterances), 2))


def _sgd(record: Record) -> Iterator[Row]:
    """Words only: the annotated intents and service results would give the reply away."""
    turns = record["turns"]
    targets = [index for index, turn in enumerate(turns) if turn["speaker"] == "SYSTEM"]
    return _rows([turn["utterance"] for turn in turns], [()] * len(turns), targets)


def _duconv(record: Record) -> Iterator[Row]:
    """The speaker with the goal opens. The text comes cut into words, which no user types, so it's joined."""
    utterances = [_SPACE_BY_CHINESE.sub("", text) for text in record["conversation"]]
    goal, facts = (
        [" ".join(_SPACE_BY_CHINESE.sub("", part) for part in triple) for triple in record[key]]
        for key in ("goal", "knowledge")
    )
    targets = range(0, len(utterances), 2)
    return _rows(utterances, [facts] * len(utterances), targets, goal="; ".join(goal), title=goal[0])


# By a key that only this format's dialogues have.
_READERS: dict[str, Callable[[Record], Iterator[Row]]] = {
    "dialog": _wizard,
    "meta": _wizard_pairs,
    "dialogue_id": _sgd,
    "conversation": _duconv,
}
