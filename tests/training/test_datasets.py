"""The readers, on invented dialogues in each data set's layout."""

import json

import pytest

from knowledge.errors import UserError
from pipeline.training.datasets import read_dataset, training_and_validation


def write(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in records), encoding="utf-8"
    )
    return path


def exchanges(rows):
    return [(row.message, row.reply) for row in rows]


@pytest.fixture
def cmu_dog(tmp_path):
    facts = {
        "movieName": "Tide",
        "year": "1999",
        "genre": "drama",
        "director": "Ann Lee",
        "cast": ["Bo", "Cy"],
    }
    overview = facts | {"rating": ["7/10"], "introduction": "A film.", "critical_response": ["damp"]}
    film = {"wikiDocumentIdx": 4, "0": overview, "1": "It rains.", "2": "It floods.", "3": "It dries."}
    write(tmp_path / "WikiData/Tide.json", film)
    for split, names in {"train": "abc", "valid": "bcd", "test": "c"}.items():
        for name in names:
            said = [(1, 0, "hi"), (1, 0, name), (2, 0, "hello"), (1, 1, "wet?"), (2, 2, "very")]
            history = [{"uid": f"user{uid}", "docIdx": section, "text": text} for uid, section, text in said]
            write(tmp_path / f"Conversations/{split}/{name}.json", {"wikiDocumentIdx": 4, "history": history})
    return tmp_path


def test_cmu_dog_keeps_a_conversation_in_one_split(cmu_dog):
    openings = [[row.message for row in rows if row.reply == "hello"] for rows in read_dataset(cmu_dog)]
    assert openings == [["hi a"], ["hi b", "hi d"], ["hi c"]]


def test_cmu_dog_gives_each_turn_its_section(cmu_dog):
    first, second, third = read_dataset(cmu_dog).training
    assert exchanges([first, second, third]) == [("hi a", "hello"), ("hello", "wet?"), ("wet?", "very")]
    assert first.knowledge == ("Tide. 1999. drama. Ann Lee. Bo, Cy. 7/10. A film.. damp",)
    assert (second.knowledge, third.knowledge) == (("It rains.",), ("It floods.",))
    assert exchanges(second.turns) == [("", "hi a")]
    assert exchanges(third.turns) == [("hi a", "hello")]
    assert third.turns[0].citations[0].quote == first.knowledge[0]


def test_wizard_of_wikipedia_as_parlai_has_it(tmp_path):
    dialog = [
        {"speaker": "0_Wizard", "text": "Tea!", "checked_sentence": {}},
        {"speaker": "1_Apprentice", "text": "From?"},
        {"speaker": "0_Wizard", "text": "China.", "checked_sentence": {"chosen_Tea_1": "Tea is from China."}},
        {"speaker": "1_Apprentice", "text": "Nice."},
        {"speaker": "0_Wizard", "text": "Yes.", "checked_sentence": {"no_passages_used": "no_passages_used"}},
    ]
    write(tmp_path / "train.json", [{"chosen_topic": "Tea", "dialog": dialog}])
    rows = read_dataset(tmp_path).training
    assert [(row.reply, row.knowledge) for row in rows] == [("China.", ("Tea is from China.",)), ("Yes.", ())]


def test_a_copy_without_a_training_split_trains_on_validation_and_never_on_test(tmp_path):
    for split in ("valid", "test"):
        dialogues = [{"meta": [["Fact."]], "dialogue": [[f"topic {n}", split]]} for n in range(20)]
        write(tmp_path / f"data/wow/{split}.json", dialogues)
    training, validation = training_and_validation(tmp_path, None)
    assert training and validation
    assert {(row.reply, row.knowledge) for row in training + validation} == {("valid", ("Fact.",))}


def test_sgd_targets_the_system(tmp_path):
    for split in ("train", "dev", "test"):
        said = [("USER", "A table?"), ("SYSTEM", split), ("USER", "Thanks."), ("SYSTEM", "Bye.")]
        turns = [{"speaker": speaker, "utterance": text} for speaker, text in said]
        write(tmp_path / split / "dialogues_001.json", [{"dialogue_id": "1", "turns": turns}])
    splits = read_dataset(tmp_path)
    assert [rows[0].reply for rows in splits] == ["train", "dev", "test"]
    assert exchanges(splits.test) == [("A table?", "test"), ("Thanks.", "Bye.")]


def test_duconv_has_a_goal_and_its_words_joined(tmp_path):
    record = {
        "goal": [["START", "潮", "安"]],
        "knowledge": [["潮", "上映 时间", "1999"]],
        "conversation": ["你 好", "你 也 好 ！", "看 过 Big Tide 吗", "没有"],
    }
    row, _ = read_dataset(write(tmp_path / "dev.txt", record, record)).training
    assert (row.message, row.reply) == ("你也好！", "看过Big Tide吗")
    assert (row.goal, row.knowledge) == ("START 潮 安", ("潮 上映时间 1999",))


def test_training_rows_may_have_keys_that_a_data_set_uses(tmp_path):
    messages = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    path = write(tmp_path / "rows.jsonl", {"messages": messages, "meta": {}})
    assert exchanges(read_dataset(path).training) == [("Hi", "Hello")]


def test_bad_data_is_named(tmp_path):
    with pytest.raises(UserError, match="holds no data set"):
        read_dataset(tmp_path)
    with pytest.raises(UserError, match="not a file"):
        read_dataset(tmp_path / "missing.jsonl")
    with pytest.raises(UserError, match="dialogue 1 lacks"):
        read_dataset(write(tmp_path / "sgd.json", [{"dialogue_id": "1"}]))
