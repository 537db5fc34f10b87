"""Train the whole span model on a user's notes."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from random import Random
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor, nn

from medshot.core.document import Document
from medshot.core.progress import Progress
from medshot.span.model import SpanModel, tempered
from medshot.training.augment import mention_pools, with_swaps
from medshot.training.batches import Batch, Kind, group_examples, make_batch
from medshot.training.export import exported_encoder
from medshot.training.loop import Schedule, train
from medshot.training.loss import span_loss
from medshot.training.network import blank_labels
from medshot.training.pretrained import find_device
from medshot.training.weights import Weights

if TYPE_CHECKING:
    from medshot.learner import Settings

_FEWEST_EPOCHS, _EPOCHS = 3, 8
_FEWEST_STEPS, _FULL_RATE_STEPS, _MOST_STEPS = 40, 400, 3000
_RATE, _FRESH_RATE, _HEAD_RATE = 1.5e-4, 5e-5, 1e-3  # A fresh encoder is likely a larger one.
_MASKED, _SWAPPED = 0.1, 0.2
_CORPUS = "user"


class _Tuned(nn.Module):
    table: Tensor

    def __init__(self, weights: Weights, labels: Tensor) -> None:
        super().__init__()
        self.spans, self.labels = weights.spans, nn.Parameter(labels)
        self.register_buffer("table", weights.table)

    def forward(self, make: Callable[[], Batch]) -> Tensor:
        batch = make()
        return span_loss(self.spans, self.table, self.labels[batch.kinds], batch, _MASKED)


def tune_encoder(
    model: SpanModel,
    documents: Sequence[Document],
    settings: "Settings",
    device: str,
    seed: int,
    progress: Progress,
) -> SpanModel:
    """Start from `model`, or from a fresh encoder with its labels."""
    torch.manual_seed(seed)
    if settings.encoder:
        weights = Weights.from_encoder(settings.encoder, model.encoder.featuriser.terms)
        network = _Tuned(weights, blank_labels(len(model.labels)))
    else:
        weights = Weights.from_model(model)
        network = _Tuned(weights, torch.from_numpy(tempered(model.vectors, undo=True)))
    notes = [document for document in documents if document.spans is not None]
    pools = mention_pools(notes)
    # A label that comes from a term list alone is not marked, so the notes say nothing of it.
    kinds = [
        Kind("named", (label,), _CORPUS if model.mentions[label] else "", frozenset([label]))
        for label in model.labels
    ]

    def batches_of(epoch: int) -> list[Callable[[], Batch]]:
        random = Random(f"{seed} {epoch}")
        varied = ((_CORPUS, with_swaps(note, pools, _SWAPPED, random)) for note in notes)
        groups = group_examples(varied, weights.featuriser, random)
        draws = (np.random.default_rng([seed, epoch, index]) for index in range(len(groups)))
        width = model.manifest.max_width
        return [partial(make_batch, *group, kinds, next(draws), width) for group in groups]

    in_epoch = len(batches_of(0))
    fewest = _FULL_RATE_STEPS if settings.encoder else _FEWEST_STEPS
    usual = max(_FEWEST_EPOCHS, min(_EPOCHS, _MOST_STEPS // in_epoch))
    epochs = settings.epochs or max(usual, math.ceil(fewest / in_epoch))
    # A few notes get a gentler rate, so that the encoder keeps what it knew.
    gentleness = min(1, epochs * in_epoch / _FULL_RATE_STEPS) ** 0.5
    rate = settings.learning_rate or (_FRESH_RATE if settings.encoder else _RATE * gentleness)
    spans = network.to(find_device(device)).spans
    heads = [spans.traits, spans.widths, *spans.roles.parameters(), network.labels]
    optimiser = torch.optim.AdamW(
        [{"params": spans.encoder.parameters()}, {"params": heads, "lr": _HEAD_RATE * gentleness}],
        rate,
        fused=True,
    )
    clip = partial(nn.utils.clip_grad_norm_, max_norm=1.0, foreach=True)
    for _ in train(network, optimiser, batches_of, Schedule(epochs, 0.1, True, clip), seed=seed):
        progress(f"of about {epochs * in_epoch:,} training steps", 1)
    network.cpu()
    return replace(
        model,
        encoder=exported_encoder(weights, None if settings.encoder else model.encoder),
        vectors=tempered(network.labels.detach().numpy()),
        manifest=replace(model.manifest, depth="encoder"),
    )
