"""Sinusoidal positions (Vaswani et al. 2017, §3.5)."""

import torch
from torch import Tensor

from pipeline.models.attention import Encoded


def sinusoids(positions: Tensor, width: int) -> Tensor:
    """(T, D), where PE(pos, 2i) = sin(pos / 10000^(2i/D)) and PE(pos, 2i + 1) is the cosine."""
    two_i = torch.arange(0, width, 2, device=positions.device)
    angles = positions[:, None] / 10000 ** (two_i / width)  # (T, D / 2)
    return torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)


def add_positions(text: Encoded, first: int = 0) -> Encoded:
    length, width = text.vectors.shape[-2:]
    positions = torch.arange(first, first + length, device=text.vectors.device)
    return Encoded(text.vectors + sinusoids(positions, width), text.mask)
