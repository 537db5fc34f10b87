"""Pre-train the span model on a mixture of corpora."""

from collections.abc import Callable, Iterator
from functools import partial
from random import Random

import numpy as np
import torch

from medshot.training.batches import Batch, group_examples, make_batch
from medshot.training.loop import Checkpoint, Schedule, Step, train
from medshot.training.recipe.mixture import TOKENISED, Mixture
from medshot.training.recipe.objective import Objective


def pretrain(
    objective: Objective, mixture: Mixture, *, epochs: int, seed: int, checkpoint: Checkpoint
) -> Iterator[Step]:
    def batches_of(epoch: int) -> list[Callable[[], Batch]]:
        random = Random(f"{seed} {epoch}")
        groups = group_examples(
            mixture.epoch(random), objective.weights.featuriser, random, TOKENISED
        )
        return [
            partial(make_batch, *group, mixture.kinds, np.random.default_rng([seed, epoch, index]))
            for index, group in enumerate(groups)
        ]

    spans = objective.spans
    heads = [spans.traits, spans.widths, *spans.roles.parameters()]
    optimiser = torch.optim.AdamW(
        [
            {"params": spans.encoder.parameters(), "lr": 1.5e-4},
            {"params": [*heads, *objective.names.head.parameters()], "lr": 7e-4},
            {"params": [objective.defaults, objective.offsets], "lr": 2e-3},
        ],
        betas=(0.9, 0.98),
        weight_decay=0.03,
        fused=True,
    )
    clip = partial(torch.nn.utils.clip_grad_norm_, max_norm=1.0, foreach=True)
    schedule = Schedule(epochs, warm_up=0.03, decay=True, clip=clip)
    return train(objective, optimiser, batches_of, schedule, seed=seed, checkpoint=checkpoint)
