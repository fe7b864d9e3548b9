"""Plain int8 ruins GPT-2 without any error, so the shipped generator is held to its fp32 self."""

import numpy as np
import pytest

from pipeline.runtime.decoding import DecodingOptions, decode
from pipeline.runtime.language_models import load_language_model
from pipeline.settings import GENERATOR_BASE, SHIPPED_WEIGHTS

# Plain prose: on a reply that copies its evidence, perplexity is near 1 and tells little.
TEXTS = [
    "The council voted on Monday to keep the old library open for another year, after more than two thousand "
    "people signed a petition. The building needs a new roof, and nobody has said who will pay for it.",
    "Sea otters live along the coasts of the northern Pacific. They have no layer of fat, and rely on "
    "the densest fur of any animal. To open a shell, an otter strikes it against a stone held on its chest.",
    "To claim travel expenses, fill in the form within thirty days and attach every receipt. Taxi fares are "
    "repaid only when no train or bus was available, or when you had to carry heavy equipment.",
    "The company reported a loss of 12 million dollars for the third quarter, blaming high fuel prices and a "
    "strike at its largest plant. Its shares fell by 4 percent in early trading.",
    "She was born in a small village in 1921 and left school at fourteen. Her first novel, written at night "
    "while she worked as a nurse, was turned down by nine publishers before it won a national prize.",
    "If the program stops with an error, check that the file exists and that you are allowed to read it. "
    "Paths with spaces must be put in quotes, and names are case sensitive on most systems.",
]


def perplexity(model, restricted):
    texts = [model.tokenizer.encode(text).ids for text in TEXTS]
    total = 0.0
    for text in texts:
        options = DecodingOptions(max_new_tokens=len(text) - 1)
        allowed = [range(2000) if restricted else None]
        (scored,) = decode(model, [text[:1]], options, prefixes=[text[1:]], allowed_tokens=allowed)
        total += scored.log_probability
    return np.exp(-total / sum(len(text) - 1 for text in texts))


@pytest.mark.real_weights
def test_8_bit_perplexity_is_within_2_percent_of_fp32(in_torch, capsys):
    shipped = SHIPPED_WEIGHTS / "generator"
    name = str(shipped) if (shipped / "adapter_config.json").exists() else GENERATOR_BASE
    fast, reference = load_language_model(name), in_torch(load_language_model, name)
    assert "in torch" not in capsys.readouterr().err
    for restricted in (False, True):
        assert perplexity(fast, restricted) == pytest.approx(perplexity(reference, restricted), rel=0.02)
