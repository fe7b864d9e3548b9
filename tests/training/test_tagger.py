"""Messages labelled with an intent and tags train the history stage's tagger."""

import json

import pytest

from knowledge import UserError
from pipeline.runtime.formats import HISTORY, TAGGER
from pipeline.stages.history import checkpoint
from pipeline.training.options import TrainingOptions
from pipeline.training.recipes import train
from pipeline.training.rows import parse_row
from training_data.intents import parse


def row(marked, act):
    text, tags = parse(marked)
    messages = [{"role": "user", "content": text}, {"role": "assistant", "content": ""}]
    return {"messages": messages, "act": act, "tags": tags}


def test_marks_become_offsets():
    text, tags = parse("<In> {a.md}, who won ~in 2020~ <and> |what ^else^ did he do?")
    words = {tag: [text[start:end] for start, end in spans] for tag, spans in tags.items() if spans}
    assert words == {
        "filler": ["In", "and"],
        "source": ["a.md"],
        "period": ["in 2020"],
        "opening": ["w"],
        "novelty": ["else"],
        "pronoun": ["he"],
    }


@pytest.mark.parametrize("tags", [[], {"colour": []}, {"subject": [[0, 99]]}, {"subject": [3]}])
def test_bad_tags_are_refused(tags):
    with pytest.raises(UserError, match='"tags" must'):
        parse_row(row("jazz", "topic") | {"tags": tags})


@pytest.mark.real_weights
def test_messages_alone_train_the_tagger_and_keep_the_encoder(tmp_path):
    rows = [row(f"zap [file {number}]", "summary") for number in range(30)]
    rows += [row(f"who has locker {number}?", "question") for number in range(30)]
    data, out = tmp_path / "rows.jsonl", tmp_path / "history"
    data.write_text("".join(json.dumps(each) + "\n" for each in rows))
    train("history", data, out, TrainingOptions(max_steps=8, batch_size=8))
    log = (out / "tagger/metrics.jsonl").read_text().splitlines()
    assert json.loads(log[-1])["validation_loss"] < json.loads(log[0])["validation_loss"]
    trained, shipped = (
        [
            checkpoint.weights_file(kind, folder).read_bytes()
            for kind, folder in ((HISTORY, each), (TAGGER, checkpoint.tagger_folder(each)))
        ]
        for each in (out, checkpoint.SHIPPED)
    )
    assert trained[0] == shipped[0] and trained[1] != shipped[1]
