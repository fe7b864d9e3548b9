"""The loop against tables of probabilities, where the right answer can be worked out by hand."""

from collections import Counter
from math import log

import numpy as np
import pytest

from pipeline.runtime.decoding import Decoded, DecodingOptions, decode
from pipeline.runtime.drafting import Drafter

END, A, B, C, START = range(5)
GREEDY = DecodingOptions(max_new_tokens=8)
# Greedy takes A and then has only poor choices; B is the better reply.
GARDEN_PATH = {START: {A: 0.6, B: 0.4}, A: {C: 0.4, B: 0.3, END: 0.3}, B: {END: 1}, C: {END: 0.6, A: 0.4}}
CYCLE = {START: {A: 1}, A: {B: 0.9, END: 0.1}, B: {C: 0.9, END: 0.1}, C: {A: 0.9, END: 0.1}}


class TableModel:
    """The next token depends on the last. Like a recurrent decoder, it takes one token a step."""

    end_token = END

    def __init__(self, table, max_tokens=100):
        self.max_tokens, self.steps = max_tokens, 0
        self.logits = np.full((5, 5), -30.0)
        for token, following in table.items():
            self.logits[token, list(following)] = np.log(list(following.values()))

    def start(self, prompts, vocabularies):
        return list(vocabularies), [prompt[-1] for prompt in prompts]

    def step(self, state, tokens):
        self.steps += 1
        assert hasattr(self, "rewind") or all(len(row) == 1 for row in tokens)
        logits = [self.logits[row] for row in tokens]
        return [each if ids is None else each[:, ids] for each, ids in zip(logits, state, strict=True)], state

    def select(self, state, rows):
        return [state[row] for row in rows]


class RewindableTableModel(TableModel):
    def rewind(self, state, counts):
        return state


@pytest.fixture(params=[TableModel, RewindableTableModel])
def model_of(request):
    return request.param


def test_greedy_takes_the_likeliest_token_each_time(model_of):
    (reply,) = decode(model_of(GARDEN_PATH), [[START]], GREEDY)
    assert reply == Decoded([A, C], pytest.approx(log(0.6 * 0.4 * 0.6)), ended=True)


def test_beam_search_finds_the_reply_that_greedy_misses(model_of):
    replies = decode(model_of(GARDEN_PATH), [[START], [C]], DecodingOptions(beam_width=2, length_penalty=0))
    assert replies == [
        Decoded([B], pytest.approx(log(0.4)), True),
        Decoded([], pytest.approx(log(0.6)), True),
    ]


def test_a_beam_that_has_one_choice_to_make_is_greedy(model_of):
    model = model_of({START: {A: 1}, A: {C: 1}, C: {END: 1}})
    assert decode(model, [[START]], DecodingOptions(beam_width=9)) == decode(model, [[START]], GREEDY)


def test_sampling_follows_the_probabilities():
    model = TableModel(GARDEN_PATH)
    options = [DecodingOptions(max_new_tokens=1, temperature=1, seed=seed) for seed in range(500)]
    counts = Counter(decode(model, [[START]], each)[0].tokens[0] for each in options)
    assert counts[A] / 500 == pytest.approx(0.6, abs=0.06)
    assert counts[A] + counts[B] == 500


@pytest.mark.parametrize("narrowing", [{"top_k": 1}, {"top_p": 0.3}])
def test_sampling_from_one_token_is_greedy(narrowing):
    model = TableModel(GARDEN_PATH)
    for seed in range(10):
        options = DecodingOptions(temperature=1, seed=seed, **narrowing)
        assert decode(model, [[START]], options) == decode(model, [[START]], GREEDY)


def test_a_seeded_sample_is_the_same_in_any_batch_and_with_any_draft():
    model, options = RewindableTableModel(CYCLE), DecodingOptions(temperature=1, seed=3)
    (alone,) = decode(model, [[START]], options)
    assert decode(model, [[B], [START]], options, [[], [[A, B, C, A, C]]])[1] == alone


def test_limits_cut_a_reply_and_say_so(model_of):
    replies = decode(model_of(CYCLE, max_tokens=10), [[START], [START] * 7, [START] * 10], GREEDY)
    assert [(len(each.tokens), each.ended) for each in replies] == [(8, False), (3, False), (0, False)]


@pytest.mark.parametrize("prompt", [[], [START] * 11])
def test_a_prompt_that_cannot_fit_is_refused(prompt):
    with pytest.raises(ValueError, match="1 to 10 tokens"):
        decode(TableModel(CYCLE, max_tokens=10), [prompt], GREEDY)


@pytest.mark.parametrize(
    ("guard", "expected"),
    [
        ({"no_repeat_ngram_size": 1}, [A, B, C]),
        ({"no_repeat_ngram_size": 2}, [A, B, C, A]),
        ({"repetition_penalty": 10}, [A, B, C]),
    ],
)
def test_loop_guards_stop_a_loop_but_let_the_prompt_be_copied(model_of, guard, expected):
    (reply,) = decode(model_of(CYCLE), [[A, B, C, A, B, C, START]], DecodingOptions(**guard))
    assert (reply.tokens, reply.ended) == (expected, True)


def test_a_reply_ends_when_every_token_is_banned():
    options = DecodingOptions(no_repeat_ngram_size=1, min_new_tokens=5)
    (reply,) = decode(TableModel(CYCLE), [[START]], options, allowed_tokens=[{A}])
    assert (reply.tokens, reply.ended) == ([A], True)


def test_stop_tokens_and_a_least_length():
    assert decode(TableModel(CYCLE), [[START]], DecodingOptions(stop_tokens=(C,)))[0].tokens == [A, B]
    assert decode(TableModel(GARDEN_PATH), [[C]], DecodingOptions(min_new_tokens=1))[0].tokens == [A, C]


def test_each_prompt_has_its_own_allowed_tokens(model_of):
    replies = decode(model_of(GARDEN_PATH), [[START]] * 2, GREEDY, allowed_tokens=[{B, C}, None])
    assert [each.tokens for each in replies] == [[B], [A, C]]


@pytest.mark.parametrize("beam_width", [1, 3])
def test_a_prefix_is_forced_and_scored(model_of, beam_width):
    options = DecodingOptions(beam_width=beam_width)
    (reply,) = decode(model_of(GARDEN_PATH), [[START]], options, prefixes=[[A, B]])
    assert reply == Decoded([A, B], pytest.approx(log(0.6 * 0.3)), ended=True)


@pytest.mark.parametrize(("source", "steps"), [([A, B, C] * 3, 1), ([A, B, B], 5), ([START], 8)])
def test_drafting_saves_steps_and_changes_nothing(source, steps):
    model = RewindableTableModel(CYCLE)
    assert decode(model, [[START]], GREEDY, [[source]]) == decode(
        TableModel(CYCLE), [[START]], GREEDY, [[source]]
    )
    assert model.steps == steps


def test_the_longest_match_gives_the_draft():
    drafter = Drafter([[7, 2, 8], [1, 2, 3, 4, 5]])
    assert drafter.guess([1, 2], limit=2) == [3, 4]
    assert drafter.guess([9], limit=2) == []
