"""The span model's loss: binary cross-entropy over spans and labels."""

import torch
from torch import Tensor
from torch.nn import functional

from medshot.span.terms import N_FLAGS
from medshot.training.batches import Batch
from medshot.training.network import SpanNetwork, span_logits
from medshot.training.pretrained import bfloat16_if_native

_WINDOWS_WITHOUT_FLAGS = 0.2


def span_loss(
    network: SpanNetwork, table: Tensor, labels: Tensor, batch: Batch, masked_share: float
) -> Tensor:
    """Some pieces and some windows' term flags are hidden, so that context has to count."""
    masked = (torch.rand(batch.pieces.shape) < masked_share) & (batch.word_of_piece > 0)
    traits = batch.traits.clone()
    traits[torch.rand(len(traits)) < _WINDOWS_WITHOUT_FLAGS, :, :N_FLAGS] = 0
    inputs = batch.word_of_piece, traits, batch.first, batch.last, batch.word_of_piece >= 0
    device = table.device
    with bfloat16_if_native(device):
        embeddings = table[batch.pieces.to(device)] * ~masked[:, :, None].to(device)
        spans = network(embeddings, *(tensor.to(device) for tensor in inputs))
    targets, weights = batch.targets.to(device), batch.weights.to(device)
    logits = span_logits(spans, labels)
    loss = functional.binary_cross_entropy_with_logits(logits, targets, weights, reduction="sum")
    return loss / (targets.sum() + 40)
