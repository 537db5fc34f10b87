"""Pre-train the span model on a mixture of corpora."""

from collections.abc import Iterable, Iterator
from functools import partial

import torch
from torch import nn

from medshot.training.loop import Checkpoint, Schedule, Step, train
from medshot.training.recipe.mixture import Mixture
from medshot.training.recipe.objective import Objective
from medshot.training.weights import Weights

_PUBLISHED_SHARE = 0.25  # Chosen on development data.


def pretrain(
    objective: Objective, mixture: Mixture, epochs: int, seed: int, checkpoint: Checkpoint
) -> Iterator[Step]:
    spans = objective.spans
    heads = [spans.traits, spans.widths, *spans.roles.parameters()]
    optimiser, schedule = plan(
        epochs,
        (spans.encoder.parameters(), 1.5e-4),
        ([*heads, *objective.names.head.parameters()], 7e-4),
        ([objective.defaults, objective.offsets], 2e-3),
    )
    batches_of = partial(mixture.batches, objective.weights.featuriser, seed)
    return train(objective, optimiser, batches_of, schedule, seed=seed, checkpoint=checkpoint)


def plan(
    epochs: int, *rates: tuple[Iterable[nn.Parameter], float]
) -> tuple[torch.optim.Optimizer, Schedule]:
    groups = [{"params": parameters, "lr": rate} for parameters, rate in rates]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.03, fused=True)
    clip = partial(nn.utils.clip_grad_norm_, max_norm=1.0, foreach=True)
    return optimiser, Schedule(epochs, warm_up=0.03, decay=True, clip=clip)


def draw_back(weights: Weights) -> None:
    """Move the span encoder part of the way back to the published one, which the names still use.

    It then does better on text unlike the corpora (Wortsman et al. 2022).
    """
    pairs = zip(weights.spans.encoder.parameters(), weights.names.encoder.parameters(), strict=True)
    for trained, published in pairs:
        trained.data.lerp_(published.data, _PUBLISHED_SHARE)
