import pytest

from pipeline.baselines.training.ngrams import bigram_model, perplexity, unigram_model
from pipeline.evaluation.dialogue_metrics import bleu, distinct, knowledge_f1, mean_f1, unigram_f1


def test_f1_counts_repeats_and_ignores_case_punctuation_and_articles():
    assert unigram_f1("The shark's big!", "shark s BIG") == 1
    assert unigram_f1("no no no", "no way") == pytest.approx(0.4)
    assert mean_f1(["yes", ""], ["yes", "no"]) == knowledge_f1(["yes", "the"], ["yes", "the"]) == 0.5


def test_distinct_pools_the_replies_without_joining_them():
    assert distinct(["i see", "i see you"], 1) == 3 / 5
    assert distinct(["i see", "i see you"], 2) == 2 / 3
    assert distinct([], 2) == 0


def test_bleu():
    assert bleu(["It opens in March."], ["it opens in march."]) == pytest.approx(100)
    assert bleu(["a b c d e"], ["a b c d x"]) == pytest.approx(100 * (1 / 5) ** 0.25)


def test_counting_models_are_distributions_and_the_bigram_uses_order():
    replies = [[3, 4, 5, 2], [3, 4, 2], [5, 2]]
    unigram, bigram = unigram_model(replies, 8), bigram_model(replies, 8)
    for before in range(8):
        assert [sum(m(before, token) for token in range(8)) for m in (unigram, bigram)] == pytest.approx(
            [1, 1]
        )
    assert perplexity(bigram, replies) < perplexity(unigram, replies) < 8
    assert perplexity(lambda *_: 1 / 8, replies) == pytest.approx(8)
