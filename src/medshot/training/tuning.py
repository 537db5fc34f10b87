"""Train the whole span model on a user's notes."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import cycle
from random import Random
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from medshot.core.document import Document
from medshot.core.progress import Progress
from medshot.span.manifest import Manifest
from medshot.span.model import TEMPER, SpanModel, sloped
from medshot.training.augment import mention_pools, with_swaps
from medshot.training.batches import Batch, Kind, group_examples, make_batch
from medshot.training.export import new_encoder, tuned_encoder
from medshot.training.loop import Schedule, train
from medshot.training.loss import span_loss
from medshot.training.network import blank_labels
from medshot.training.pretrained import find_device
from medshot.training.weights import Weights

if TYPE_CHECKING:
    from medshot.learner import Settings

_FEWEST_EPOCHS, _EPOCHS = 3, 8
_FEWEST_STEPS, _LONG_RUN, _MOST_STEPS = 40, 400, 3000
_FRESH_RATE = 5e-5  # A fresh encoder is likely a larger one.
_MASKED, _SWAPPED = 0.1, 0.25
_CORPUS = "user"


class _Dose(NamedTuple):
    """How hard the encoder is trained. Both ends were chosen on development data."""

    rate: float
    head_rate: float
    sharpness: float  # What the logits are multiplied by while it trains.
    kept: float  # The share of each weight's change that stays.
    threshold: float  # The best one is half the F1, which rises with the data.


# A few examples are soon learned by heart, at the cost of all other mentions. Half of the change
# has their conventions without that cost (Wortsman et al. 2022).
_GENTLE = _Dose(8e-5, 3e-4, sharpness=1, kept=0.5, threshold=Manifest.threshold)
_FULL = _Dose(1.5e-4, 1e-3, sharpness=1 / TEMPER, kept=1, threshold=0.4)
_KEPT_WITH_GUESSES = 0.8  # Unannotated notes hold the model in place too.


class _Tuned(nn.Module):
    table: Tensor

    def __init__(self, weights: Weights, labels: Tensor) -> None:
        super().__init__()
        self.spans, self.labels = weights.spans, nn.Parameter(labels)
        self.register_buffer("table", weights.table)

    def forward(self, makers: Sequence[Callable[[], Batch]]) -> Tensor:
        batches = (make() for make in makers)
        losses = [
            span_loss(self.spans, self.table, self.labels[b.kinds], b, _MASKED) for b in batches
        ]
        return torch.stack(losses).sum()


def tune_encoder(
    model: SpanModel,
    documents: Sequence[Document],
    settings: "Settings",
    device: str,
    seed: int,
    progress: Progress,
    guessed: Sequence[Document],
) -> SpanModel:
    """Start from `model`, or from a fresh encoder with its labels.

    Each step reads a batch of `documents`, and one of any `guessed` notes, which a model tagged.
    """
    torch.manual_seed(seed)
    if settings.encoder:
        weights = Weights.from_encoder(settings.encoder, model.encoder.featuriser.terms)
    else:
        weights = Weights.from_model(model)
    notes = [document for document in documents if document.spans is not None]
    pools = mention_pools(notes)
    # A label that comes from a term list alone is not marked, so the notes say nothing of it.
    kinds = [
        Kind("named", (label,), _CORPUS if model.mentions[label] else "", frozenset([label]))
        for label in model.labels
    ]

    def makers(texts: Iterable[Document], random: Random) -> list[Callable[[], Batch]]:
        groups = group_examples(((_CORPUS, text) for text in texts), weights.featuriser, random)
        draws = np.random.default_rng(random.getrandbits(64))
        width = model.manifest.max_width
        return [partial(make_batch, *group, kinds, draws, width) for group in groups]

    others = [cycle(found)] if (found := makers(guessed, Random(seed))) else []

    def batches_of(epoch: int) -> list[tuple[Callable[[], Batch], ...]]:
        random = Random(f"{seed} {epoch}")
        varied = (with_swaps(note, pools, _SWAPPED, random) for note in notes)
        return list(zip(makers(varied, random), *others, strict=False))

    in_epoch = len(batches_of(0))
    fewest = _LONG_RUN if settings.encoder else _FEWEST_STEPS
    usual = max(_FEWEST_EPOCHS, min(_EPOCHS, _MOST_STEPS // in_epoch))
    epochs = settings.epochs or max(usual, math.ceil(fewest / in_epoch))
    dose = _dose(epochs * in_epoch, settings, bool(guessed))
    fitted = torch.from_numpy(sloped(model.vectors, dose.sharpness))
    network = _Tuned(weights, blank_labels(len(fitted)) if settings.encoder else fitted)
    before = {n: p.detach().clone() for n, p in network.named_parameters() if dose.kept < 1}
    optimiser = _optimiser(network.to(find_device(device)), dose)
    clip = partial(nn.utils.clip_grad_norm_, max_norm=1.0, foreach=True)
    for _ in train(network, optimiser, batches_of, Schedule(epochs, 0.1, True, clip), seed=seed):
        progress(f"of about {epochs * in_epoch:,} training steps", 1)
    network.cpu()
    for name, start in before.items():
        network.get_parameter(name).data.lerp_(start, 1 - dose.kept)
    return replace(
        model,
        encoder=new_encoder(weights) if settings.encoder else tuned_encoder(weights, model.encoder),
        vectors=sloped(network.labels.detach().numpy(), 1 / dose.sharpness),
        manifest=replace(model.manifest, depth="encoder", threshold=round(dose.threshold, 2)),
    )


def _dose(steps: int, settings: "Settings", has_guesses: bool) -> _Dose:
    if settings.encoder:
        return _FULL._replace(rate=settings.learning_rate or _FRESH_RATE)
    ends = zip(_GENTLE, _FULL, strict=True)
    dose = _Dose(*(float(np.interp(steps, (_FEWEST_STEPS, _LONG_RUN), pair)) for pair in ends))
    kept = max(dose.kept, _KEPT_WITH_GUESSES) if has_guesses else dose.kept
    return dose._replace(rate=settings.learning_rate or dose.rate, kept=kept)


def _optimiser(network: _Tuned, dose: _Dose) -> torch.optim.Optimizer:
    spans = network.spans
    heads = [spans.traits, spans.widths, *spans.roles.parameters(), network.labels]
    optimiser = torch.optim.AdamW(spans.encoder.parameters(), dose.rate, fused=True)
    optimiser.add_param_group({"params": heads, "lr": dose.head_rate})
    return optimiser
