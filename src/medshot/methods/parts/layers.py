"""Small layers that several methods use."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from medshot.methods.parts.tags import Words


def run_packed(recurrent: nn.Module, inputs: Tensor, sentences: Sequence[Words]) -> Tensor:
    """Packed, so that a backward pass starts at each sentence's last word and not in padding."""
    lengths = torch.tensor(list(map(len, sentences)))
    packed = pack_padded_sequence(inputs, lengths, batch_first=True, enforce_sorted=False)
    return pad_packed_sequence(recurrent(packed)[0], batch_first=True)[0]


def sinusoids(positions: Tensor, width: int) -> Tensor:
    rates = 10_000 ** (-torch.arange(0, width, 2, device=positions.device) / width)
    angles = positions[:, None] * rates
    return torch.stack([angles.sin(), angles.cos()], 2).flatten(1)[:, :width]
