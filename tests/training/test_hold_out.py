import pytest

from pipeline.conversation import Turn
from pipeline.training.rows import Row, hold_out


@pytest.mark.parametrize("title", ["", "The one handbook"])
def test_dialogues_that_all_open_alike_are_still_divided_and_stay_whole(title):
    rows = []
    for town in range(60):
        turns = [Turn("Hello.", "Hi."), Turn(f"Where is town {town}?", "North."), Turn("Is it big?", "Yes.")]
        rows += [
            Row(tuple(turns[:number]), turn.message, turn.reply, (str(town),), title)
            for number, turn in enumerate(turns)
        ]
    training, validation = ({row.knowledge for row in side if row.turns} for side in hold_out(rows))
    assert len(training) > 40 and validation and not training & validation
