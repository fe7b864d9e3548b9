"""Each block against its written equations."""

import math

import pytest
import torch
from torch.testing import assert_close

from pipeline.baselines.networks.base import Sizes
from pipeline.baselines.networks.recurrent import BidirectionalEncoder
from pipeline.baselines.networks.transformer import FeedForward
from pipeline.baselines.networks.two_level import TwoLevelAttention
from pipeline.models.attention import AdditiveAttention, Encoded, MultiHeadAttention
from pipeline.models.cells import RecurrentLayer, SurveyGRUCell
from pipeline.models.positions import sinusoids

D = 8


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def rnn(wx, uh, h, memory):
    return torch.tanh(wx + uh), memory


def lstm(wx, uh, h, memory):
    i, f, candidate, o = (wx + uh).chunk(4, dim=-1)
    memory = f.sigmoid() * memory + i.sigmoid() * candidate.tanh()
    return o.sigmoid() * memory.tanh(), memory


def gru(wx, uh, h, memory):
    r, z, _ = (wx + uh).sigmoid().chunk(3, dim=-1)
    return z * h + (1 - z) * torch.tanh(wx[:, -D:] + r * uh[:, -D:]), memory


@pytest.mark.parametrize("equations", [rnn, lstm, gru])
def test_fused_cells(equations):
    block, inputs, h = RecurrentLayer(equations.__name__, 5, D), torch.randn(2, 4, 5), torch.randn(2, D)
    fused, _ = block(inputs, block.start(h))
    w, u, b, b_prime = block.parameters()
    memory = torch.zeros(2, D)
    for t in range(4):
        h, memory = equations(inputs[:, t] @ w.T + b, h @ u.T + b_prime, h, memory)
        assert_close(fused[:, t], h)


def test_the_surveys_gru_resets_before_the_product():
    cell, x, h = SurveyGRUCell(5, D), torch.randn(5), torch.randn(D)
    (w_z, w_r, w_h), (b_z, b_r, b_h) = cell.input.weight.chunk(3), cell.input.bias.chunk(3)
    (u_z, u_r), u_h = cell.gates.weight.chunk(2), cell.candidate.weight
    z, r = torch.sigmoid(w_z @ x + u_z @ h + b_z), torch.sigmoid(w_r @ x + u_r @ h + b_r)
    assert_close(cell(x[None], h[None])[0], (1 - z) * h + z * torch.tanh(w_h @ x + u_h @ (h * r) + b_h))


def test_bidirectional_encoder_equals_torchs_on_the_real_tokens():
    encoder, text = BidirectionalEncoder("gru", 5, D), torch.randn(1, 6, 5)
    reference = torch.nn.GRU(5, D // 2, batch_first=True, bidirectional=True)
    reference.load_state_dict(dict(zip(reference.state_dict(), encoder.parameters(), strict=True)))
    encoded = encoder(Encoded(text, torch.arange(6)[None] < 4))
    assert_close(encoded.vectors[:, :4], reference(text[:, :4])[0])


def written_additive(block, s, states):
    energies = torch.stack(
        [block.energy.weight[0] @ torch.tanh(block.query(s) + block.key(h)) for h in states]
    )
    return sum(alpha * h for alpha, h in zip(energies.exp() / energies.exp().sum(), states, strict=True))


def test_additive_attention():
    block, s, states = AdditiveAttention(5, D, 3), torch.randn(5), torch.randn(6, D)
    memory = block.memorise(Encoded(states[None], torch.arange(6)[None] < 4))
    assert_close(block(s[None], memory)[0], written_additive(block, s, states[:4]))


def test_two_level_attention():
    block, s, states, lengths = TwoLevelAttention(D), torch.randn(D), torch.randn(2, 6, D), [6, 3]
    memory = block.memorise(Encoded(states[None], torch.arange(6) < torch.tensor(lengths)[None, :, None]))
    summaries = [written_additive(block.words, s, each[:n]) for each, n in zip(states, lengths, strict=True)]
    assert_close(block(s[None], memory)[0], written_additive(block.sentences, s, summaries))


def test_multi_head_scaled_dot_product_attention():
    block, x, source = MultiHeadAttention(D, heads=2), torch.randn(3, D), torch.randn(6, D)
    projections = (block.query(x), *block.key_value(source[:4]).chunk(2, dim=-1))
    heads = [
        torch.softmax(q @ k.T / math.sqrt(D / 2), dim=-1) @ v
        for q, k, v in zip(*(each.chunk(2, dim=-1) for each in projections), strict=True)
    ]
    fused = block(x[None], source[None], torch.arange(6)[None] < 4)
    assert_close(fused[0], block.output(torch.cat(heads, dim=-1)))


def test_sinusoids():
    written = [
        [f(pos / 10000 ** (2 * i / D)) for i in range(D // 2) for f in (math.sin, math.cos)]
        for pos in range(9)
    ]
    assert_close(sinusoids(torch.arange(9), D), torch.tensor(written))


def test_post_norm_normalises_the_sum():
    block, x = FeedForward(Sizes(10, D, 1, 2, 0.0, pre_norm=False)), torch.randn(2, 3, D)
    assert_close(block(x), torch.layer_norm(x + block.contract(block.expand(x).relu()), [D]))
