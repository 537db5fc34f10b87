"""Compare the word vectors of two span networks."""

import torch
from torch import Tensor
from torch.nn import functional

from medshot.training.network import SpanNetwork
from medshot.training.pretrained import bfloat16_if_native


def word_vectors(
    network: SpanNetwork, embeddings: Tensor, word_of_piece: Tensor, traits: Tensor
) -> Tensor:
    with bfloat16_if_native(embeddings.device):
        words = network.words(embeddings, word_of_piece, traits, word_of_piece >= 0)
    return real_words(words, word_of_piece)


def real_words(words: Tensor, word_of_piece: Tensor) -> Tensor:
    """A row for each word of all the windows, without their padding."""
    return words[torch.arange(words.shape[1]) <= word_of_piece.amax(1, keepdim=True)].float()


def unexplained(given: Tensor, wanted: Tensor) -> Tensor:
    """The error, as a share of the variance."""
    return functional.mse_loss(given.float(), wanted.float()) / wanted.float().var(0).mean()
